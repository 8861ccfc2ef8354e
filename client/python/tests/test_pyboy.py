"""What `framestep.pyboy` has that PyBoy has not, and what it refuses."""

import io
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from framestep import Client
from framestep.pyboy import PyBoy
from framestep.pyboy.utils import PyBoyException, WindowEvent
from kit import GAME, address_of, command, ips, state_of

LIVES, PLAYER_X = address_of("lives"), address_of("player_x")


def playing(**options: Any) -> PyBoy:
    symbols = [GAME.with_suffix(".noi"), GAME.with_suffix(".cdb")]
    pyboy = PyBoy(io.BytesIO(GAME.read_bytes()), symbols=symbols, **options)
    pyboy.tick(120)
    pyboy.button("start", 2)
    pyboy.tick(30)
    return pyboy


def test_a_run_with_every_kind_of_change_verifies_and_lists_them(tmp_path: Path) -> None:
    archive = tmp_path / "run.fsrec"
    pyboy = playing(record=archive, patches=ips(0x7FF0, b"hi"), ram_seed=5)
    state = state_of(pyboy)
    pyboy.hook_register(None, "add_score", lambda _: pyboy.memory.__setitem__(LIVES, 8), None)
    pyboy.button("right", 60)
    pyboy.tick(60)
    pyboy.load_state(io.BytesIO(state))
    pyboy.gameshark.add("0109F0DF")
    pyboy.memory[1, 0x7FF2] = 1
    pyboy.tick(4000, False)
    pyboy.stop()

    report = command("verify", archive, "--rom", GAME)

    assert report["result"] == "verified"
    listed = [(each["op"], each["detail"]) for each in report["interventions"]]
    assert [op for op, _ in listed if op != "edit"] == ["patch", "restore"]
    assert ("edit", "writing to C14B in the next frame") in listed
    assert ("edit", "writing to 01:7FF2, freezing 1 [DFF0]") in listed


def test_why_names_a_write_that_a_hook_made(tmp_path: Path) -> None:
    pyboy = playing(record=tmp_path / "run.fsrec")
    pyboy.hook_register(None, "add_score", lambda _: pyboy.memory.__setitem__(LIVES, 8), None)
    pyboy.button("right", 60)
    pyboy.tick(60)
    pyboy.stop_recording(with_rom=True)

    writes = command("why", tmp_path / "run.fsrec", "lives", "--changed")["writes"]

    assert (writes[0]["from"], writes[0]["to"], writes[0]["by"]) == (3, 8, "poke")


def test_a_state_goes_to_a_daemon_and_back(client: Client) -> None:
    here = playing()
    there = client.run(GAME)
    there.restore(client.import_checkpoint(state_of(here)))
    there.step("right:50")
    here.button("right", 50)
    here.tick(50)
    back = playing()

    back.load_state(io.BytesIO(client.export_checkpoint(there.save_checkpoint()).data))

    assert back.memory[0xC000:0xE000] == here.memory[0xC000:0xE000]
    assert np.array_equal(back.screen.ndarray, here.screen.ndarray)
    assert here.memory[PLAYER_X] > 100


def test_hooks_that_only_look_change_nothing() -> None:
    plain, hooked, calls = playing(), playing(), []
    for name in "walk", "on_vblank", "put_sprite":
        hooked.hook_register(None, name, lambda name: calls.append(name), name)
    for pyboy in plain, hooked:
        pyboy.button("right", 100)
        pyboy.tick(100)
    assert calls.count("on_vblank") == 100
    assert state_of(hooked) == state_of(plain)


def test_play_goes_on_after_a_hook_has_raised() -> None:
    plain, hooked = playing(), playing()
    hooked.hook_register(None, "walk", lambda _: hooked.tick(), None)
    with pytest.raises(PyBoyException, match="inside a hook"):
        hooked.tick()
    hooked.hook_deregister(None, "walk")
    for pyboy in plain, hooked:
        pyboy.tick(3)
    assert state_of(hooked) == state_of(plain)


def test_another_thread_runs_while_frames_are_played() -> None:
    pyboy, has_begun, turns = playing(), threading.Event(), 0

    def play() -> None:
        has_begun.set()
        pyboy.tick(3600)

    thread = threading.Thread(target=play)
    thread.start()
    has_begun.wait()
    while thread.is_alive():
        turns += pyboy.frame_count == 150
        thread.join(0.001)
    assert turns > 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"window": "SDL2"}, "opens no SDL2 window.*framestep open"),
        ({"bootrom": "boot.bin"}, "a boot ROM"),
        ({"rewind": True}, "plugins"),
        ({"patches": b"PATCH\0\0"}, "cut short"),
    ],
)
def test_what_is_lacking_is_named(options: dict[str, Any], words: str) -> None:
    with pytest.raises(PyBoyException, match=words):
        playing(**options)


def test_plugins_and_wrappers_of_particular_games_are_refused() -> None:
    rom = GAME.read_bytes()
    pyboy = PyBoy(io.BytesIO(rom[:0x134] + b"TETRIS".ljust(15, b"\0") + rom[0x143:]))
    with pytest.raises(PyBoyException, match="wrapper for TETRIS"):
        pyboy.game_area()
    with pytest.raises(PyBoyException, match="plugin"):
        pyboy.send_input(WindowEvent.SCREEN_RECORDING_TOGGLE)


def test_a_state_that_is_refused_changes_nothing() -> None:
    pyboy = playing()
    before = state_of(pyboy)
    for file in b"", before[:-1], GAME.read_bytes():
        with pytest.raises(PyBoyException):
            pyboy.load_state(io.BytesIO(file))
    assert state_of(pyboy) == before
