import os
import struct
from pathlib import Path

import pytest

from framestep import Client, Session
from framestep.gym import GameBoyEnv
from kit import GAME, refused

DAY_259_AT_04_05_06 = ((259 * 24 + 4) * 60 + 5) * 60 + 6


@pytest.fixture
def rom(tmp_path: Path) -> Path:
    """The demo game on a cartridge with a clock, with PyBoy 2.8's files beside it."""
    image = bytearray(GAME.read_bytes())
    image[0x147] = 0x10
    (tmp_path / "game.gb").write_bytes(image)
    (tmp_path / "game.gb.ram").write_bytes(bytes(8192))
    clock = struct.pack("<d9BQd", 1.8e9, 0, 1, 6, 5, 4, 3, 1, 0, 1, 0, 1.8e9)
    (tmp_path / "game.gb.rtc").write_bytes(clock)
    return tmp_path / "game.gb"


def clock_of(game: Session) -> tuple[int, ...]:
    return struct.unpack("<5I", game.export_save()[-48:-28])


def test_pyboys_clock_loads_when_named_and_is_pointed_out_when_not(
    client: Client, rom: Path
) -> None:
    save, rtc = Path(f"{rom}.ram"), Path(f"{rom}.rtc")

    named = client.run(rom, save=save, rtc_file=rtc, initial_frames=0)
    unnamed = client.run(rom, save=save, initial_frames=0)

    assert (clock_of(named), clock_of(unnamed)) == ((6, 5, 4, 3, 0x81), (0,) * 5)
    assert "game.gb.rtc" in unnamed.created.warnings[-1]
    assert not any("game.gb.rtc" in warning for warning in named.created.warnings)
    with pytest.warns(UserWarning, match="rtc_file"):
        GameBoyEnv(rom, save=save)


@pytest.mark.parametrize("form", ["<d2B", "<f2B"])
def test_an_older_clock_file_is_read_by_its_date(client: Client, rom: Path, form: str) -> None:
    rtc = Path(f"{rom}.rtc")
    rtc.write_bytes(struct.pack(form, 1.6e9, 0, 0))
    os.utime(rtc, (0, 1.6e9 + DAY_259_AT_04_05_06))

    assert clock_of(client.run(rom, rtc_file=rtc, initial_frames=0)) == (6, 5, 4, 3, 1)


def test_a_bad_clock_file_is_refused(client: Client, rom: Path) -> None:
    rtc = Path(f"{rom}.rtc")
    with refused("INVALID_ARGUMENT", "not both"):
        client.run(rom, rtc_file=rtc, clock_seconds=1)
    halted = struct.pack("<d2B", 1.6e9, 1, 0)
    for data, words in [(b"", "0 bytes"), (b"not clocks", "not PyBoy's"), (halted, "halted")]:
        rtc.write_bytes(data)
        with refused("INVALID_SAVE", words):
            client.run(rom, rtc_file=rtc)


def test_an_empty_save_is_refused(client: Client, tmp_path: Path) -> None:
    empty = tmp_path / "empty.sav"
    empty.touch()
    with refused("INVALID_SAVE", r"empty\.sav is empty"):
        client.run(GAME, save=empty)
    with refused("INVALID_SAVE", "the save is empty"):
        GameBoyEnv(GAME, save=b"")
