"""`pyboy.memory` and `pyboy.register_file`."""

import operator
from collections.abc import Iterable
from typing import Any, NoReturn

from .._native import Console, Game, Memory
from ._inputs import Inputs
from .utils import (
    PyBoyInvalidInputException,
    PyBoyInvalidOperationException,
    PyBoyNotImplementedException,
    PyBoyOutOfBoundsException,
)

JOYPAD = 0xFF00
# A console has nothing here. PyBoy has RAM, which only the caller sees in Framestep.
GAP = range(0xFEA0, 0xFF00)
ROM_BANK = 0x4000


def addresses_of(key: Any) -> range:
    if not isinstance(key, slice):
        address = operator.index(key)
        return range(address, address + 1)
    if key.start is None or key.stop is None:
        raise PyBoyInvalidInputException("a slice of memory needs its start and its end")
    step = 1 if key.step is None else key.step
    if not 0 <= key.start < key.stop or step < 1:
        raise PyBoyInvalidInputException("a slice of memory must run upwards, from 0 or more")
    return range(key.start, key.stop, step)


def as_bytes(values: Iterable[Any]) -> bytes:
    numbers = [int(value) for value in values]
    if not 0 <= min(numbers) <= max(numbers) <= 0xFF:
        raise OverflowError("a byte is 0 to 255")
    return bytes(numbers)


class PyBoyMemoryView(Memory):
    """`memory[address]`, `memory[start:stop]`, and either after a bank: `memory[2, 0xA000]`.

    A write to ROM changes it if it names a bank, and otherwise goes to the mapper.
    """

    def __init__(
        self, console: Console, game: Game, inputs: Inputs, rom_size: int, has_colour: bool
    ) -> None:
        self._console, self._inputs = console, inputs
        self._gap = bytearray(len(GAP))
        self._has_colour = has_colour
        self._rom_banks = max(2, rom_size // ROM_BANK)
        self._ram_size = game.ram_size
        self._overrides: dict[tuple[int, int], int] = {}

    def __len__(self) -> NoReturn:
        raise PyBoyInvalidOperationException("banks overlap, so take a slice of memory first")

    __iter__ = __len__

    def _locate(self, key: Any) -> tuple[int | None, range]:
        """The bank, if one is named, and the addresses at which the CPU would see those bytes."""
        if not isinstance(key, tuple):
            span = addresses_of(key)
            if span.start < 0 or span.stop > 0x10000:
                raise PyBoyOutOfBoundsException("addresses are 0 to 0xFFFF")
            return None, span
        bank, where = key
        if not hasattr(bank, "__index__"):
            raise PyBoyInvalidInputException(f"a bank is a whole number, and not {bank!r}")
        bank, span = operator.index(bank), addresses_of(where)
        name, base, size, banks = self._region(bank, span.start)
        offset = span.start % size
        if not 0 <= bank < banks:
            raise PyBoyOutOfBoundsException(f"{name} has {banks} banks, and no bank {bank}")
        if offset + span.stop - span.start > size:
            raise PyBoyOutOfBoundsException(f"the slice runs past the end of its bank of {name}")
        return bank, range(base + offset, base + offset + span.stop - span.start, span.step)

    def _region(self, bank: int, address: int) -> tuple[str, int, int, int]:
        """Its name, where that bank of it lies, and the size and number of its banks."""
        if not 0 <= address < 0xE000:
            raise PyBoyInvalidInputException(f"{address:#06x} is in no bank; leave the bank out")
        if address < 0x8000:
            if bank == -1:
                raise PyBoyNotImplementedException("Framestep has no boot ROM, which is bank -1")
            return "ROM", ROM_BANK if bank else 0, ROM_BANK, self._rom_banks
        if 0xA000 <= address < 0xC000:
            return "cartridge RAM", 0xA000, 0x2000, max(1, self._ram_size // 0x2000)
        if bank and not self._has_colour:
            raise PyBoyInvalidInputException("only a colour game has more banks of VRAM and WRAM")
        if address < 0xA000:
            return "VRAM", 0x8000, 0x2000, 2
        return "WRAM", 0xD000 if bank else 0xC000, 0x1000, 8

    def _read(self, key: Any) -> int | list[int]:
        bank, span = self._locate(key)
        length = span.stop - span.start
        if bank is not None:
            data = self._console.read_bank(bank, span.start, length)
        elif span.stop <= GAP.start or span.start > JOYPAD:
            data = self._console.read(span.start, length)
        else:
            whole = self._console.read(0, 0x10000)
            whole = (
                whole[: GAP.start] + self._gap + self._joypad(whole[JOYPAD]) + whole[JOYPAD + 1 :]
            )
            data = whole[span.start : span.stop]
        is_slice = isinstance(key[-1] if isinstance(key, tuple) else key, slice)
        return list(data[:: span.step]) if is_slice else data[0]

    def _joypad(self, register: int) -> bytes:
        """As PyBoy gives it, without the two bits that select."""
        held = self._inputs.held
        low = (0 if register & 0x10 else held >> 4) | (0 if register & 0x20 else held & 15)
        return bytes([0xCF & ~low])

    def __setitem__(self, key: Any, value: Any) -> None:
        bank, span = self._locate(key)
        if isinstance(key[-1] if isinstance(key, tuple) else key, slice) and hasattr(
            value, "__len__"
        ):
            if len(value) != len(span):
                wanted = f"the slice has {len(span)} bytes, and {len(value)} were given"
                raise PyBoyInvalidInputException(wanted)
            data = as_bytes(value)
        else:
            data = as_bytes([value]) * len(span)
        if bank is not None and span.start < 0x8000:
            self._overrides.update(zip(((bank, at) for at in span), data, strict=True))
        elif bank is not None and 0xA000 <= span.start < 0xC000 and not self._ram_size:
            return
        elif span.start < GAP.stop and span.stop > GAP.start:
            for address, byte in zip(span, data, strict=True):
                if address in GAP:
                    self._gap[address - GAP.start] = byte
        if span.step == 1:
            return self._console.store(bank, span.start, data)
        for address, byte in zip(span, data, strict=True):
            self._console.store(bank, address, bytes([byte]))

    def _override_again(self) -> None:
        """Changes to the ROM outlast the loading of a state."""
        for (bank, address), byte in self._overrides.items():
            if self._console.read_bank(bank, address, 1)[0] != byte:
                self._console.store(bank, address, bytes([byte]))


class Register:
    def __init__(self, index: int, mask: int) -> None:
        self._index, self._mask = index, mask

    def __get__(self, file: "PyBoyRegisterFile", _: object = None) -> int:
        return file._console.registers[self._index]

    def __set__(self, file: "PyBoyRegisterFile", value: int) -> None:
        registers = list(file._console.registers)
        registers[self._index] = int(value) & self._mask
        file._console.registers = tuple(registers)


class ProgramCounter(Register):
    def __get__(self, file: "PyBoyRegisterFile", _: object = None) -> int:
        """PyBoy's stays on a HALT."""
        return (super().__get__(file) - file._console.halted) & 0xFFFF


class PyBoyRegisterFile:
    """The CPU's registers. A value that is too wide is masked."""

    __slots__ = ("_console",)
    A, F = Register(0, 0xFF), Register(1, 0xF0)
    B, C, D, E = (Register(index, 0xFF) for index in range(2, 6))
    HL, SP, PC = Register(6, 0xFFFF), Register(7, 0xFFFF), ProgramCounter(8, 0xFFFF)

    def __init__(self, console: Console) -> None:
        self._console = console
