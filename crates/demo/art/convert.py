"""Turns the art and the level into assets.c and assets.h, in the directory given as argument."""

import sys
from collections.abc import Iterable
from pathlib import Path

import scenery
from scenery import Picture

HERE = Path(__file__).parent

# The line interrupt sets the sky's first colour. On a DMG the sky and the mountains show
# colours 0 and 1 as white, and the rest of the screen has the usual four shades.
BACKGROUND_PALETTES = {
    "sky": "88c8f8 ffffff d0e4f8 b82858",
    "peaks": "a8d8f8 ffffff 88b0e8 6888d0",
    "distance": "d8f4d8 a8dcb8 88b0e8 6888d0",
    "foliage": "d8f4d8 88d858 40a050 205038",
    "wood": "d8f4d8 f0c880 c08048 503030",
    "ground": "b0e860 58b848 b87848 503030",
    "red": "d8f4d8 fff8f0 e04860 502040",
    "status": "fff8e8 f87090 f8c030 302040",
}
SPRITE_PALETTES = {
    "radish": "000000 fff8f0 f04880 481838",
    "leaf": "000000 b0f060 40b048 184030",
    "gold": "000000 fff8c0 f8c020 804010",
    "beetle": "000000 ffffff 9060e0 281840",
    "autumn": "000000 f8d060 f08030 884018",
}
SPRITES = (
    "stand blink walk jump hurt top beetle beetle_step coin coin_turned coin_edge sparkle leaf"
)
# From plank on, a block can be stood on.
BLOCKS = {"air": " ", "thorns": "^", "plank": "=", "solid": "#X"}
BANNERS = {"title": "RADISH RUN", "clear": "HURRAH!", "game_over": "DARN!"}
FIELD_ROW = 7
FIELD_ROWS = 10


def read_pictures() -> dict[str, Picture]:
    pictures = {}
    for group in (HERE / "pictures.txt").read_text().split("\n\n"):
        names, *rows = (line.split() for line in group.splitlines())
        if names[0] == ":":
            for index, name in enumerate(names[1:]):
                pictures[name] = [[".-+#".index(dot) for dot in row[index]] for row in rows]
    return pictures


def tile_bytes(picture: Picture, column: int, row: int) -> bytes:
    lines = [line[column * 8 : column * 8 + 8] for line in picture[row * 8 : row * 8 + 8]]
    return bytes(
        sum((dot >> plane & 1) << (7 - x) for x, dot in enumerate(line))
        for line in lines
        for plane in (0, 1)
    )


class TileSet:
    """Background tiles, each stored once."""

    def __init__(self) -> None:
        self.numbers = {bytes(16): 0}

    def number(self, tile: bytes) -> int:
        number = self.numbers.setdefault(tile, len(self.numbers))
        if number > 255:
            sys.exit("the background needs more than 256 tiles")
        return number


class Map:
    def __init__(self, tile_set: TileSet, columns: int, rows: int, palette: str) -> None:
        self.tile_set = tile_set
        self.tiles = [[0] * columns for _ in range(rows)]
        self.palettes = [[list(BACKGROUND_PALETTES).index(palette)] * columns for _ in range(rows)]

    def stamp(self, picture: Picture, palette: str, column: int, row: int) -> None:
        """Blank tiles of the picture leave what is behind them."""
        for y in range(len(picture) // 8):
            for x in range(len(picture[0]) // 8):
                if tile := self.tile_set.number(tile_bytes(picture, x, y)):
                    self.tiles[row + y][column + x] = tile
                    self.palettes[row + y][column + x] = list(BACKGROUND_PALETTES).index(palette)


def draw_backdrop(tile_set: TileSet, pictures: dict[str, Picture]) -> tuple[Map, dict[str, int]]:
    backdrop = Map(tile_set, 32, 32, "sky")
    large = scenery.cloud(40, [(8, 11, 6), (17, 8, 8), (27, 9, 6), (34, 12, 5)])
    small = scenery.cloud(24, [(6, 12, 4.5), (13, 10, 6), (19, 12, 4)])
    for cloud, column, row in [
        (large, 1, 1),
        (small, 9, 0),
        (large, 14, 2),
        (small, 21, 1),
        (small, 27, 2),
    ]:
        backdrop.stamp(cloud, "sky", column, row)

    mountains = scenery.mountains()
    for row, palette in [(4, "peaks"), (5, "peaks"), (6, "distance")]:
        backdrop.palettes[row] = [list(BACKGROUND_PALETTES).index(palette)] * 32
        for column in range(0, 32, len(mountains[0]) // 8):
            backdrop.stamp(mountains[(row - 4) * 8 : (row - 3) * 8], palette, column, row)

    scrolls = {}
    for index, (name, text) in enumerate(BANNERS.items()):
        row = FIELD_ROW + FIELD_ROWS + 4 * index
        scrolls[f"BANNER_{name}"] = row * 8
        column = (20 - 2 * len(text) + text.count(" ")) // 2
        for letter in text:
            if letter != " ":
                backdrop.stamp(scenery.big_letter(pictures[letter]), "sky", column, row + 1)
            column += 1 if letter == " " else 2
    return backdrop, scrolls


def draw_level(
    tile_set: TileSet, pictures: dict[str, Picture], blocks: list[str], props: str
) -> Map:
    field = Map(tile_set, 2 * len(props), FIELD_ROWS, "distance")
    trunk, crown = (pictures["trunk"], "wood", 1), (scenery.tree(), "foliage", 0)
    # Each is a stack from the ground up: picture, palette, and indent in tiles.
    stacks = {
        "T": [trunk, crown],
        "A": [trunk, (2 * pictures["trunk"][:8], "wood", 1), crown],
        "B": [(scenery.bush(), "foliage", 0)],
        "P": [(scenery.pine(), "distance", 0)],
        "H": [(scenery.hill(), "distance", 0)],
        "f": [(pictures["fence"], "wood", 0)],
        "s": [(pictures["sign"], "wood", 0)],
        "m": [(pictures["mushroom"], "red", 0)],
        "*": [(pictures["flowers"], "red", 0)],
        '"': [(pictures["tufts"], "foliage", 0)],
    }
    for x, prop in enumerate(props):
        row = 2 * [line[x] for line in blocks].index("#") if prop in stacks else 0
        for picture, palette, indent in stacks.get(prop, []):
            row -= len(picture) // 8
            field.stamp(picture, palette, 2 * x + indent, row)

    looks = {
        "X": ("crate", "wood"),
        "=": ("plank", "wood"),
        "^": ("thorns", "red"),
        "~": ("water", "peaks"),
    }
    for y, line in enumerate(blocks):
        for x, block in enumerate(line):
            if block == "#":
                name = "earth" if blocks[y - 1][x] == "#" else "grass"
                field.stamp(pictures[name], "ground", 2 * x, 2 * y)
            elif block == "F":
                field.stamp(pictures["flag"] + 2 * pictures["pole"], "red", 2 * x, 2 * y - 4)
            elif block in looks:
                name, palette = looks[block]
                field.stamp(pictures[name], palette, 2 * x, 2 * y)
    return field


def font_tiles(tile_set: TileSet, pictures: dict[str, Picture]) -> list[int]:
    """The tile of each character from space to Z."""

    def tile(glyph: Picture) -> int:
        def colour(x: int, y: int) -> int:
            return (
                (3, 1, 2, 0)[glyph[y - 2][x - 1]] if 1 <= x < 7 and 0 <= y - 2 < len(glyph) else 3
            )

        return tile_set.number(tile_bytes(scenery.paint(8, 8, colour), 0, 0))

    return [tile(pictures.get(chr(code), [])) for code in range(ord(" "), ord("Z") + 1)]


def colour_bytes(palettes: dict[str, str]) -> bytes:
    def rgb555(text: str) -> int:
        return sum(value >> 3 << 5 * channel for channel, value in enumerate(bytes.fromhex(text)))

    colours = " ".join(palettes.values()).split()
    return b"".join(rgb555(colour).to_bytes(2, "little") for colour in colours).ljust(64, b"\0")


def write_c(directory: Path, constants: dict[str, int], arrays: dict[str, Iterable[int]]) -> None:
    header = [f"#define {name.upper()} {value}" for name, value in constants.items()]
    source = ["#include <stdint.h>"]
    for name, items in arrays.items():
        values = list(items)
        declaration = f"const uint{8 if max(values) < 256 else 16}_t {name}[{len(values)}]"
        header.append(f"extern {declaration};")
        source.append(f"{declaration} = {{{','.join(map(str, values))}}};")
    (directory / "assets.h").write_text("\n".join(header) + "\n")
    (directory / "assets.c").write_text("\n".join(source) + "\n")


def main() -> None:
    pictures, tile_set = read_pictures(), TileSet()
    lines = (HERE / "level.txt").read_text().splitlines()[-6:]
    width = max(map(len, lines))
    *blocks, props = (line.ljust(width) for line in lines)
    columns = ["".join(column) for column in zip(*blocks, strict=True)]

    def middle(mark: str) -> int:
        return next(16 * x + 8 for x, column in enumerate(columns) if mark in column)

    def block_number(block: str) -> int:
        return next((number for number, marks in enumerate(BLOCKS.values()) if block in marks), 0)

    backdrop, constants = draw_backdrop(tile_set, pictures)
    field = draw_level(tile_set, pictures, blocks, props)
    font = font_tiles(tile_set, pictures)
    sprite_tiles = b""
    for name in SPRITES.split():
        constants[f"SPRITE_{name}"] = len(sprite_tiles) // 16
        for column in range(len(pictures[name][0]) // 8):
            sprite_tiles += tile_bytes(pictures[name], column, 0) + tile_bytes(
                pictures[name], column, 1
            )
    constants |= {f"PALETTE_{name}": number for number, name in enumerate(SPRITE_PALETTES)}
    constants |= {f"BLOCK_{name}": number for number, name in enumerate(BLOCKS)}
    constants |= {
        "PALETTE_STATUS": list(BACKGROUND_PALETTES).index("status"),
        "LEVEL_COLUMNS": width,
        "GOAL_X": middle("F") - 8,
        "BEETLE_X": middle("b"),
    }
    arrays: dict[str, Iterable[int]] = {
        "background_colours": colour_bytes(BACKGROUND_PALETTES),
        "sprite_colours": colour_bytes(SPRITE_PALETTES),
        "background_tiles": b"".join(tile_set.numbers),
        "sprite_tiles": sprite_tiles,
        "font_tiles": font,
        "backdrop_tiles": (tile for row in backdrop.tiles for tile in row),
        "backdrop_palettes": (palette for row in backdrop.palettes for palette in row),
        "level_tiles": (
            byte for column in zip(*field.tiles, *field.palettes, strict=True) for byte in column
        ),
        "level_blocks": (block_number(block) for column in columns for block in column.ljust(8)),
        "level_coins": (
            8 * FIELD_ROW + 16 * column.index("o") + 8 if "o" in column else 0 for column in columns
        ),
        "section_starts": map(middle, "123"),
    }
    write_c(Path(sys.argv[1]), constants, arrays)


if __name__ == "__main__":
    main()
