"""What of a game has run, and what never has."""

import gzip
from dataclasses import dataclass

from . import v1
from ._config import FilePath
from ._errors import InvalidError
from ._files import open_sink

FORMAT = b"framestep coverage 1\n"


@dataclass(frozen=True, repr=False)
class Coverage:
    """Each mapping has all that the symbols know of, with whether it ran. `a | b` merges two."""

    ran: v1.Coverage
    outline: v1.Outline

    @property
    def instructions(self) -> int:
        """How many of the ROM's ran. How many it holds cannot be known."""
        return self.ran.instructions

    @property
    def functions(self) -> dict[str, bool]:
        """Of several that share a name, the later ones are `name@OFFSET`, in hex."""
        executed = self.ran.executed
        functions: dict[str, bool] = {}
        for label in self.outline.labels:
            offsets = [label.offset, *label.locals.values(), *label.instructions]
            ran = any(has_bit(executed, offset) for offset in offsets)
            if ran or label.instructions:
                name = label.name
                functions[f"{name}@{label.offset:X}" if name in functions else name] = ran
        return functions

    @property
    def lines(self) -> dict[tuple[str, int], bool]:
        """By file name and line, as a .cdb has them."""
        executed = self.ran.executed
        lines: dict[tuple[str, int], bool] = {}
        for line in self.outline.lines:
            key = (line.file, line.line)
            lines[key] = lines.get(key, False) or has_bit(executed, line.offset)
        return dict(sorted(lines.items()))

    @property
    def scenes(self) -> dict[str, bool]:
        entered = set(self.ran.scenes)
        return {scene: scene in entered for scene in self.outline.scenes}

    @property
    def scripts(self) -> dict[str, bool]:
        started = set(self.ran.scripts)
        return {script: script in started for script in self.outline.scripts}

    def __or__(self, other: "Coverage | v1.Coverage") -> "Coverage":
        """Also takes a bare message, such as an exploration's."""
        outline = self.outline
        if isinstance(other, Coverage):
            outline = max(outline, other.outline, key=v1.Outline.ByteSize)
            other = other.ran
        if other.rom_sha256 != self.ran.rom_sha256:
            roms = f"{self.ran.rom_sha256[:8]} and {other.rom_sha256[:8]}"
            raise InvalidError(f"these are of the ROMs {roms}; only runs of one build merge")
        bitmaps = (self.ran.executed, other.executed)
        bits = int.from_bytes(bitmaps[0], "little") | int.from_bytes(bitmaps[1], "little")
        ran = v1.Coverage(
            rom_sha256=other.rom_sha256,
            instructions=bits.bit_count(),
            executed=bits.to_bytes(max(map(len, bitmaps)), "little"),
            scenes=sorted({*self.ran.scenes, *other.scenes}),
            scripts=sorted({*self.ran.scripts, *other.scripts}),
        )
        return Coverage(ran, outline)

    def save(self, to: FilePath) -> None:
        """Writes a .fscov file, of which `framestep coverage` makes lcov and a page."""
        message = v1.MeasureCoverageResponse(coverage=self.ran, outline=self.outline)
        with open_sink(to) as file:
            file.write(gzip.compress(FORMAT + message.SerializeToString(), mtime=0))

    def __repr__(self) -> str:
        return f"<Coverage of {self.outline.title!r}: {self.instructions} instructions>"


def has_bit(bitmap: bytes, offset: int) -> bool:
    return offset // 8 < len(bitmap) and bool(bitmap[offset // 8] >> offset % 8 & 1)
