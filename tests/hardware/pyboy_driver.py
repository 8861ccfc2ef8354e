"""Plays a benchmark script on PyBoy and prints its timings as one JSON object.

The steps come on standard input, one a line, such as `a+right` or `none`.
"""

import argparse
import io
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from pyboy import PyBoy  # type: ignore[import-untyped]

STEP_FRAMES = 24
BUTTON_FRAMES = 8
PAD = frozenset({"up", "down", "left", "right"})


class Player:
    """PyBoy in its fastest form, with a set of held buttons."""

    def __init__(self, rom: Path) -> None:
        # Given bytes and no path, PyBoy neither reads nor writes a save beside the ROM.
        self.pyboy = PyBoy(
            io.BytesIO(rom.read_bytes()), window="null", sound_emulated=False, log_level="ERROR"
        )
        self.pyboy.set_emulation_speed(0)
        self.held: frozenset[str] = frozenset()

    def leave_boot_rom(self) -> None:
        """Runs to the frame in which the cartridge's first byte replaces the boot ROM's."""
        for _ in range(600):
            if all(self.pyboy.memory[a] == self.pyboy.memory[0, a] for a in range(0x100)):
                return
            self.pyboy.tick(1, False, False)
        sys.exit("PyBoy did not leave its boot ROM")

    def hold(self, buttons: frozenset[str]) -> None:
        for button in self.held - buttons:
            self.pyboy.button_release(button)
        for button in buttons - self.held:
            self.pyboy.button_press(button)
        self.held = buttons

    def play(self, steps: list[frozenset[str]], every_frame: bool) -> None:
        for step in steps:
            for buttons, frames, draw in (
                (step, BUTTON_FRAMES, False),
                (step & PAD, STEP_FRAMES - BUTTON_FRAMES, True),
            ):
                self.hold(buttons)
                if every_frame:
                    for _ in range(frames):
                        self.pyboy.tick(1, True, False)
                else:
                    self.pyboy.tick(frames, draw, False)


def cpu_seconds(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start


def time_states(pyboy: PyBoy, repeats: int) -> dict[str, float]:
    saved = io.BytesIO()
    pyboy.save_state(saved)
    state = saved.getvalue()
    saves = [cpu_seconds(lambda: pyboy.save_state(io.BytesIO())) for _ in range(repeats)]
    loads = [cpu_seconds(lambda: pyboy.load_state(io.BytesIO(state))) for _ in range(repeats)]
    return {
        "save_state_seconds": statistics.median(saves),
        "load_state_seconds": statistics.median(loads),
        "state_bytes": len(state),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rom", type=Path)
    parser.add_argument("--warm-up", type=int, default=100, help="steps that are not timed")
    parser.add_argument("--every-frame", action="store_true", help="draw all frames of a step")
    parser.add_argument("--states", type=int, default=0, help="time this many saves and loads")
    parser.add_argument("--screen", type=Path, help="write the last screen here, as raw RGBA")
    arguments = parser.parse_args()
    steps = [frozenset(word.split("+")) - {"none"} for word in sys.stdin.read().lower().split()]

    player = Player(arguments.rom)
    player.leave_boot_rom()
    player.play(steps[: arguments.warm_up], every_frame=False)
    timed = steps[arguments.warm_up :]
    result: dict[str, float] = {
        "frames": len(timed) * STEP_FRAMES,
        "cpu_seconds": cpu_seconds(lambda: player.play(timed, arguments.every_frame)),
    }
    if arguments.screen:
        arguments.screen.write_bytes(player.pyboy.screen.ndarray.tobytes())
    if arguments.states:
        result |= time_states(player.pyboy, arguments.states)
    player.pyboy.stop(save=False)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
