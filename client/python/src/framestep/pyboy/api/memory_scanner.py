"""Finds a variable by its value, and by how that changes."""

import operator
from enum import Enum

from .._memory import PyBoyMemoryView
from ..utils import ByteOrder, bcd_to_dec


class StandardComparisonType(Enum):
    EXACT = 1
    LESS_THAN = 2
    GREATER_THAN = 3
    LESS_THAN_OR_EQUAL = 4
    GREATER_THAN_OR_EQUAL = 5


class DynamicComparisonType(Enum):
    UNCHANGED = 1
    CHANGED = 2
    INCREASED = 3
    DECREASED = 4
    MATCH = 5


class ScanMode(Enum):
    INT = 1
    BCD = 2


# By the value of each kind of comparison.
STANDARD = {1: operator.eq, 2: operator.lt, 3: operator.gt, 4: operator.le, 5: operator.ge}
DYNAMIC = {1: operator.eq, 2: operator.ne, 3: operator.gt, 4: operator.lt, 5: operator.eq}


class MemoryScanner:
    def __init__(self, memory: PyBoyMemoryView) -> None:
        self._memory = memory
        self._found: dict[int, int] = {}
        self._width, self._mode = 1, ScanMode.INT
        self._order: ByteOrder = "little"

    def _values(self, addresses: range | list[int]) -> dict[int, int]:
        if not addresses:
            return {}
        first, width = addresses[0], self._width
        data = self._memory[first : addresses[-1] + width]
        values = {
            at: int.from_bytes(data[at - first : at - first + width], self._order)
            for at in addresses
        }
        if self._mode == ScanMode.BCD:
            return {at: bcd_to_dec(value, width) for at, value in values.items()}
        return values

    def scan_memory(
        self,
        target_value: int | None = None,
        start_addr: int = 0x0000,
        end_addr: int = 0xFFFF,
        standard_comparison_type: StandardComparisonType = StandardComparisonType.EXACT,
        value_type: ScanMode = ScanMode.INT,
        byte_width: int = 1,
        byteorder: ByteOrder = "little",
    ) -> list[int]:
        """Begins a search. Both ends are included, and with no target every address fits."""
        if byte_width < 1:
            raise ValueError(f"byte_width is {byte_width}; use 1 or more")
        fits = STANDARD[standard_comparison_type.value]
        self._width, self._mode, self._order = byte_width, value_type, byteorder
        values = self._values(range(start_addr, end_addr - byte_width + 2)).items()
        self._found = {
            at: it for at, it in values if target_value is None or fits(it, target_value)
        }
        return list(self._found)

    def rescan_memory(
        self,
        new_value: int | None = None,
        dynamic_comparison_type: DynamicComparisonType = DynamicComparisonType.UNCHANGED,
        byteorder: ByteOrder | None = None,
    ) -> list[int]:
        """Keeps the addresses that fit against their last value, or for `MATCH` the new one."""
        is_match = dynamic_comparison_type == DynamicComparisonType.MATCH
        if is_match and new_value is None:
            raise ValueError("MATCH needs a new_value")
        self._order = byteorder or self._order
        fits, before = DYNAMIC[dynamic_comparison_type.value], self._found
        if is_match and new_value is not None:
            before = dict.fromkeys(before, new_value)
        values = self._values(list(before)).items()
        self._found = {at: it for at, it in values if fits(it, before[at])}
        return list(self._found)
