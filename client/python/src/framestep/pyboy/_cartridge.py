"""The ROM and the files that PyBoy keeps beside it."""

import os
import struct
import time
import warnings
from pathlib import Path
from typing import Any, BinaryIO

from .._boot import Symbols, symbol_files
from .._errors import InvalidError
from .._files import MAX_ZIP_BYTES, Rom, SymbolFile, left_out, load_readable, open_sink
from .._native import Game
from .._saves import DAY, MAX_RTC_BYTES, MAX_SAVE_BYTES, parse_rtc, read_rtc
from .utils import PyBoyInvalidInputException

RAM_BANK = 0x2000
CLOCK_FOOTER = 48


class Cartridge:
    def __init__(self, gamerom: Any, patches: Any, symbols: Symbols | None) -> None:
        self.path = os.fsdecode(gamerom) if isinstance(gamerom, str | os.PathLike) else None
        if gamerom is None:
            raise FileNotFoundError("no ROM was given")
        if self.path is None and not hasattr(gamerom, "read"):
            given = type(gamerom).__name__
            raise PyBoyInvalidInputException(f"the ROM is a path or an open file, and not {given}")
        self.rom = Rom(self.path or gamerom.read(MAX_ZIP_BYTES + 1), patches)
        if symbols is not None:
            self.game = self._game(symbol_files(symbols))
            return
        beside = (file for file in map(self.beside, (".sym", ".map")) if file and file.is_file())
        found = list(self.rom.symbols)
        try:
            found += map(SymbolFile, beside)
        except InvalidError as error:
            warnings.warn(left_out(error), stacklevel=3)
        self.game = load_readable(self._game, found, stacklevel=3)

    def _game(self, symbols: list[SymbolFile]) -> Game:
        return Game(self.rom.data, [(file.name, file.data) for file in symbols + self.rom.patches])

    @property
    def title(self) -> str:
        letters = self.rom.data[0x134 : 0x142 if self.game.has_colour else 0x143]
        return letters.partition(b"\0")[0].decode("latin-1")

    def beside(self, ending: str) -> Path | None:
        return Path(self.path + ending).expanduser() if self.path else None

    def read_ram(self, file: BinaryIO | None) -> bytes | None:
        if not (self.game.has_battery and self.game.ram_size):
            return None
        if file is None and (path := self.beside(".ram")) and path.is_file():
            with path.open("rb") as opened:
                return self.read_ram(opened)
        return None if file is None else file.read(MAX_SAVE_BYTES) or None

    def read_clock(self, file: BinaryIO | None) -> int | None:
        if not self.game.has_clock:
            return None
        if file is None:
            return read_rtc(path) if (path := self.beside(".rtc")) and path.is_file() else None
        data = file.read(MAX_RTC_BYTES)
        return parse_rtc(data, time.time(), "rtc_file") if data else None

    def write(self, save: bytes, ram_file: BinaryIO | None, rtc_file: BinaryIO | None) -> None:
        """Writes a battery save as PyBoy's two files."""
        # A HuC3's clock has no such file, and stays behind its RAM.
        if len(save) == self.game.ram_size + CLOCK_FOOTER:
            self._put(clock_file(save[-CLOCK_FOOTER:]), rtc_file, ".rtc")
            save = save[:-CLOCK_FOOTER]
        self._put(save.ljust(RAM_BANK, b"\0"), ram_file, ".ram")

    def _put(self, data: bytes, file: BinaryIO | None, ending: str) -> None:
        if file is not None:
            file.write(data)
        elif path := self.beside(ending):
            with open_sink(path) as sink:
                sink.write(data)


def clock_file(footer: bytes) -> bytes:
    second, minute, hour, day, control = footer[:20:4]
    day, halted, carry = day | (control & 1) << 8, control >> 6 & 1, control >> 7
    now = time.time()
    zero = now - (second + 60 * minute + 3_600 * hour + DAY * day)
    registers = (second, minute, hour, day, halted, carry)
    return struct.pack("<dBBBBBHBB8xd", zero, halted, carry, *registers, now)
