"""Memory that comes back with a reply, read by Game Boy address."""

from collections.abc import Sequence
from typing import Literal, overload

from . import v1
from ._errors import InvalidError
from ._words import to_wire

Region = Literal["rom", "vram", "sram", "wram", "oam", "io", "hram", "bg_palettes", "obj_palettes"]
Range = range | v1.MemoryRange
"""Addresses, as in `range(0xC000, 0xE000)`, or what `region` gives."""

# Switchable ROM is left out: no bank of it is a safe guess.
ADDRESSES = {
    v1.REGION_ROM: range(0x0000, 0x4000),
    v1.REGION_VRAM: range(0x8000, 0xA000),
    v1.REGION_SRAM: range(0xA000, 0xC000),
    v1.REGION_WRAM: range(0xC000, 0xE000),
    v1.REGION_OAM: range(0xFE00, 0xFEA0),
    v1.REGION_IO: range(0xFF00, 0xFF80),
    v1.REGION_HRAM: range(0xFF80, 0x10000),
}


def region(name: Region, offset: int, length: int, bank: int | None = None) -> v1.MemoryRange:
    """`offset` counts from the start of `bank`, or of the region when there is none."""
    wire = to_wire(v1.Region, name, "region")
    return v1.MemoryRange(region=wire, offset=offset, length=length, bank=bank)


def wire_range(wanted: Range) -> v1.MemoryRange:
    if isinstance(wanted, v1.MemoryRange):
        return wanted
    if not isinstance(wanted, range) or wanted.step != 1 or not wanted:
        raise InvalidError(f"{wanted!r} is no memory range; write one as range(0xC000, 0xC100)")
    for name, addresses in ADDRESSES.items():
        if wanted[0] in addresses and wanted[-1] in addresses:
            offset = wanted.start - addresses.start
            return v1.MemoryRange(region=name, offset=offset, length=len(wanted))
    known = ", ".join(f"{span[0]:04X}-{span[-1]:04X}" for span in ADDRESSES.values())
    raise InvalidError(
        f"{wanted[0]:04X}-{wanted[-1]:04X} does not lie within one of {known}; split it, or name "
        "a bank with framestep.region()"
    )


class Memory:
    """`memory[0xC0A0]` is a number and `memory[0xC000:0xC010]` is bytes."""

    def __init__(self, asked: Sequence[v1.MemoryRange], blocks: Sequence[bytes]) -> None:
        self.blocks = list(blocks)
        """The bytes of each range, in the order asked. Those of a named bank are here only."""
        self._starts = [
            ADDRESSES[each.region].start + each.offset
            if each.region in ADDRESSES
            and not each.HasField("bank")
            and each.offset + each.length <= len(ADDRESSES[each.region])
            else None
            for each in asked
        ]

    @overload
    def __getitem__(self, at: int) -> int: ...
    @overload
    def __getitem__(self, at: slice) -> bytes: ...
    def __getitem__(self, at: int | slice) -> int | bytes:
        if not isinstance(at, slice):
            return self._read(at, at + 1)[0]
        if at.start is None or at.stop is None:
            raise InvalidError("a slice of memory needs both addresses")
        return self._read(at.start, at.stop)[:: at.step]

    def _read(self, start: int, stop: int) -> bytes:
        for first, block in zip(self._starts, self.blocks, strict=False):
            if first is not None and first <= start <= stop <= first + len(block):
                return block[start - first : stop - first]
        # An IndexError would end a loop over this object without a word.
        raise KeyError(f"that was not asked for; add range({start:#x}, {stop:#x}) to `memory`")
