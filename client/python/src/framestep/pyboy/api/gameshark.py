import re

from ..._native import Console
from ..utils import PyBoyInvalidInputException

RAM = (range(0x8000, 0xFEA0), range(0xFF80, 0xFFFF))


class GameShark:
    """Codes of the form `01VVLLHH`, which hold the value VV at HHLL from the next tick on."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._codes: dict[str, tuple[int, int, bytes]] = {}
        """Each with its address, its value, and what was there before."""
        self._has_changed = False

    def add(self, code: str) -> None:
        if not re.fullmatch("01[0-9a-fA-F]{6}", code):
            raise ValueError(f"{code!r} is no GameShark code; write 01 and six more hex digits")
        _, value, low, high = bytes.fromhex(code)
        address = high << 8 | low
        if not any(address in span for span in RAM):
            raise ValueError(f"{code} is for {address:#06x}, which is not in RAM")
        if code in self._codes:
            raise PyBoyInvalidInputException(f"{code} is in use already")
        self._codes[code] = (address, value, self._console.read(address, 1))
        self._has_changed = True

    def remove(self, code: str, restore_value: bool = True) -> None:
        if code not in self._codes:
            raise ValueError(f"{code} is not in use")
        address, _, before = self._codes.pop(code)
        self._apply()
        if restore_value:
            self._console.store(None, address, before)

    def clear_all(self, restore_value: bool = True) -> None:
        for code in reversed(list(self._codes)):
            self.remove(code, restore_value)

    def _apply(self) -> None:
        self._console.freeze([(address, value) for address, value, _ in self._codes.values()])
        self._has_changed = False
