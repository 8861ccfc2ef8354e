"""Battery saves, and the `.rtc` file in which PyBoy keeps the clock beside one."""

import struct
from pathlib import Path

from ._config import FilePath
from ._errors import InvalidError
from ._files import Source, path_of, read_limited

MAX_SAVE_BYTES = 2 << 20
MAX_RTC_BYTES = 4 << 10
DAY = 86_400
# The day counter wraps here and sets its carry flag, as it does for a start this late.
WRAP = 512 * DAY
# By the file's size: the Unix time at which the clock read zero, two flags, and any registers.
RTC_FORMS = {6: "<fBB", 10: "<dBB", 33: "<dBBBBBH18x"}


class SavedGame:
    """The RAM and the clock with which a cartridge starts."""

    def __init__(
        self, save: Source | None, clock_seconds: int | None, rtc_file: FilePath | None
    ) -> None:
        if rtc_file is not None and clock_seconds is not None:
            raise InvalidError("give clock_seconds or rtc_file, not both")
        self.ram = None if save is None else read_save(save)
        self.clock_seconds = clock_seconds if rtc_file is None else read_rtc(rtc_file)
        self.warnings: list[str] = []
        if self.clock_seconds is None and (clock := rtc_beside(save)):
            self.warnings.append(
                f"{clock} lies beside the save and was not used; pass it as rtc_file to start "
                "the clock where it stood"
            )


def read_save(source: Source) -> bytes:
    """The API would take an empty save for none, and start a new game without a word."""
    if save := read_limited(source, "a battery save", MAX_SAVE_BYTES):
        return save
    name = path_of(source) or "the save"
    raise InvalidError(f"{name} is empty; leave save out to start with blank RAM", "INVALID_SAVE")


def rtc_beside(save: Source | None) -> Path | None:
    path = None if save is None else path_of(save)
    paths = [path.with_suffix(ending) for ending in (".rtc", ".RTC")] if path else []
    return next((each for each in paths if each.is_file()), None)


def read_rtc(file: FilePath) -> int:
    """What the clock read when the file was written, in seconds from day 0."""
    path = Path(file).expanduser()
    return parse_rtc(read_limited(path, "a clock file", MAX_RTC_BYTES), path.stat().st_mtime, path)


def parse_rtc(data: bytes, written: float, path: object) -> int:
    fields = struct.unpack(RTC_FORMS[len(data)], data) if len(data) in RTC_FORMS else None
    if not fields or not 0 <= fields[0] < 1e10 or max(fields[1:3]) > 1:
        cause = f"these {len(data)} bytes are not PyBoy's clock file"
        raise InvalidError(f"{path}: {cause}", "INVALID_SAVE")
    zero, halted, carry, *registers = fields
    if registers:
        second, minute, hour, day = registers
        seconds = int(second + 60 * minute + 3_600 * hour + DAY * (day % 512))
    else:
        # The older forms have no registers, so only the file's date says how long the clock ran.
        seconds = max(int(written - zero), 0)
    if halted:
        cause = "the game had halted this clock, and only a running one loads"
        raise InvalidError(f"{path}: {cause}; start it at {seconds} seconds", "INVALID_SAVE")
    return seconds % WRAP + WRAP if carry else seconds
