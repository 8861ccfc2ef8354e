"""PyBoy's colours."""

from collections.abc import Sequence

DMG_PALETTES = {
    "SameBoy DMG": (0xC6DE8C, 0x84A563, 0x396139, 0x081810),
    "Classic Green": (0x9BBC0F, 0x8BAC0F, 0x306230, 0x0F380F),
    "Parchment": (0xE0DBCD, 0xA89F94, 0x706B64, 0x2B2B26),
    "Mossy": (0xC4CFA1, 0x8B956D, 0x4D533C, 0x1F1F1C),
    "Grey": (0xFFFFFF, 0x999999, 0x555555, 0x000000),
}
OBJECTS_ON_CGB = (0xFFFFFF, 0xFF8484, 0x943A3A, 0x000000)
DMG_GAME_ON_CGB = ((0xFFFFFF, 0x7BFF31, 0x0063C5, 0x000000), OBJECTS_ON_CGB, OBJECTS_ON_CGB)
# The 15-bit colours in which the emulator draws such a game's background, and then its objects.
DRAWN_ON_CGB = (0x7FFF, 0x1BEF, 0x6180, 0x0000, 0x7FFF, 0x421F, 0x1CF2, 0x0000)


def rgba(palette: Sequence[int]) -> tuple[int, ...]:
    """Each 0xRRGGBB as a little-endian word of red, green, blue and alpha."""
    if len(palette) != 4:
        raise IndexError(f"a palette has four colours, and not {len(palette)}")
    return tuple(int.from_bytes(int(each).to_bytes(3) + b"\xff", "little") for each in palette)


def replacements(palettes: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    return list(zip(DRAWN_ON_CGB, rgba(palettes[0]) + rgba(palettes[1]), strict=True))
