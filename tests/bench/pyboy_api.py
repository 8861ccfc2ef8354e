"""The CPU time of one script on PyBoy and on `framestep.pyboy`, as PyBoy's over ours.

Both load one state that PyBoy saved, and take turns at the same steps. PyBoy is at its fastest,
with no window and no sound. Ours has the same options.
"""

import argparse
import io
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyboy

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "client/python/src"))

import framestep.pyboy  # noqa: E402

BUTTONS = ("up", "down", "left", "right", "a", "b", "start", "a", "right")
ADDRESSES = random.Random(0).sample(range(0xC000, 0xE000), 300)
WARM_UP_STEPS, TURNS, STEPS_IN_A_TURN = 100, 10, 20


def typical(emulator: Any, button: str) -> None:
    emulator.button(button, 8)
    emulator.tick(24)
    emulator.screen.ndarray.copy()
    reads(emulator, button)


def single_frames(emulator: Any, button: str) -> None:
    emulator.button(button, 8)
    for _ in range(24):
        emulator.tick(1)


def undrawn_frames(emulator: Any, button: str) -> None:
    emulator.button(button, 8)
    for _ in range(24):
        emulator.tick(1, False)


def reads(emulator: Any, _: str) -> None:
    memory = emulator.memory
    for address in ADDRESSES:
        memory[address]


LOOPS: dict[str, Callable[[Any, str], None]] = {
    "Typical loop": typical,
    "tick(1)": single_frames,
    "tick(1, False)": undrawn_frames,
    "memory[address]": reads,
}


def measure(rom: bytes, sound: bool) -> list[float]:
    options = {"window": "null", "sound_emulated": sound, "log_level": "ERROR"}
    emulators = [each.PyBoy(io.BytesIO(rom), **options) for each in (pyboy, framestep.pyboy)]
    buttons = random.Random(1).choices(BUTTONS, k=WARM_UP_STEPS + TURNS * STEPS_IN_A_TURN)
    for button in buttons[:WARM_UP_STEPS]:
        typical(emulators[0], button)
    state = io.BytesIO()
    emulators[0].save_state(state)
    ratios = []
    for loop in LOOPS.values():
        spent = [0.0, 0.0]
        for emulator in emulators:
            emulator.load_state(io.BytesIO(state.getvalue()))
        for first in range(WARM_UP_STEPS, len(buttons), STEPS_IN_A_TURN):
            for index, emulator in enumerate(emulators):
                began = time.process_time()
                for button in buttons[first : first + STEPS_IN_A_TURN]:
                    loop(emulator, button)
                spent[index] += time.process_time() - began
        ratios.append(spent[0] / spent[1])
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, help="a folder of ROMs")
    parser.add_argument("--sound", action="store_true", help="leave sound on, as PyBoy does")
    options = parser.parse_args()
    roms = [rom for rom in sorted(options.games.glob("*")) if rom.suffix in (".gb", ".gbc")]
    if not roms:
        sys.exit(f"{options.games} holds no .gb or .gbc file")
    print(f"| Game | {' | '.join(LOOPS)} |\n| --- {'| ---: ' * len(LOOPS)}|")
    rows = []
    for rom in roms:
        rows.append(measure(rom.read_bytes(), options.sound))
        print(f"| {rom.stem} | {' | '.join(f'{ratio:.2f}' for ratio in rows[-1])} |", flush=True)
    means = (f"{statistics.geometric_mean(column):.2f}" for column in zip(*rows, strict=True))
    print(f"| Geometric mean | {' | '.join(means)} |")


if __name__ == "__main__":
    main()
