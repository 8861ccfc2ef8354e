"""Agent steps per second: Framestep's vector environment against three arrangements of PyBoy.

All hold the same number of copies, play the same actions from one state that PyBoy saved,
and return the same observation, taking turns on all cores. An action is 24 frames: the d-pad is
held throughout and other buttons for the first 8. Needs PyBoy, and a system that can fork.
"""

import argparse
import io
import multiprocessing
import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "client/python/src"), str(ROOT / "tests/hardware")]

from pyboy_driver import BUTTON_FRAMES, PAD, STEP_FRAMES, Player  # noqa: E402

from framestep.gym import GameBoyVectorEnv  # noqa: E402

WARM_UP_STEPS = 100
ROUNDS = 3
PYBOYS, OURS = ("sync", "async", "chunked"), ("daemon", "framestep")
SHAPES = {"rgb": (144, 160, 3), "grey": (72, 80)}

Buttons = frozenset[str]


class PyBoyEnv(gymnasium.Env[Any, Any]):
    """PyBoy in its fastest form. It is never reset, and computes no reward."""

    def __init__(self, player: Player, actions: list[Buttons], observation: str) -> None:
        self.observation_space = gymnasium.spaces.Box(0, 255, SHAPES[observation], np.uint8)
        self.action_space = gymnasium.spaces.Discrete(len(actions))
        self._player, self._actions, self._grey = player, actions, observation == "grey"

    def _observe(self) -> Any:
        # Pillow drops the alpha channel several times faster than a strided NumPy copy does.
        pixels = self._player.pyboy.screen.ndarray
        screen = Image.frombuffer("RGBX", (160, 144), pixels, "raw", "RGBX", 0, 1)
        if self._grey:
            return np.asarray(screen.convert("L").reduce(2))
        return np.frombuffer(screen.tobytes("raw", "RGB"), np.uint8).reshape(SHAPES["rgb"])

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        return self._observe(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._player.play([self._actions[action]], every_frame=False)
        return self._observe(), 0.0, False, False, {}


class Chunked(VectorEnv[Any, Any, Any]):
    """One process to a core, each with its share of the copies. PyBoy is fastest so."""

    def __init__(self, make: Callable[[], PyBoyEnv], count: int) -> None:
        self._cores = os.cpu_count() or 1
        self._shares = AsyncVectorEnv(
            [partial(Share, make, count // self._cores)] * self._cores, context="fork"
        )

    def reset(self, **_: Any) -> Any:
        return self._shares.reset()

    def step(self, actions: Any) -> Any:
        screens = self._shares.step(actions.reshape(self._cores, -1))[0]
        return (screens.reshape(-1, *screens.shape[2:]),)

    def close_extras(self, **_: Any) -> None:
        self._shares.close()


class Share(gymnasium.Env[Any, Any]):
    def __init__(self, make: Callable[[], PyBoyEnv], count: int) -> None:
        self._envs = SyncVectorEnv([make] * count, copy=False)
        self.observation_space, self.action_space = (
            self._envs.observation_space,
            self._envs.action_space,
        )

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        return self._envs.reset()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        return self._envs.step(action)[0], 0.0, False, False, {}


def read_script(path: Path | None) -> list[Buttons]:
    if path:
        words = path.read_text(encoding="utf-8-sig").lower().split()
    else:
        choose = random.Random(0).choice
        words = [choose(["none", "a", "start"]) for _ in range(WARM_UP_STEPS // 2)]
        words += [choose([*sorted(PAD), "a", "b", "right+a", "none"]) for _ in range(350)]
    if len(words) <= WARM_UP_STEPS:
        sys.exit(f"the script needs more than {WARM_UP_STEPS} steps")
    return [frozenset(word.split("+")) - {"none"} for word in words]


def inputs(buttons: Buttons) -> str:
    first, rest = ("+".join(sorted(held)) or "none" for held in (buttons, buttons & PAD))
    return f"{first}:{BUTTON_FRAMES} {rest}:{STEP_FRAMES - BUTTON_FRAMES}"


def contenders(
    rom: Path, warm_up: list[Buttons], actions: list[Buttons], options: argparse.Namespace
) -> dict[str, VectorEnv[Any, Any, Any]]:
    warmed = Player(rom)
    warmed.leave_boot_rom()
    warmed.play(warm_up, every_frame=False)
    state = io.BytesIO()
    warmed.pyboy.save_state(state)

    def loaded() -> PyBoyEnv:
        player = Player(rom)
        player.pyboy.load_state(io.BytesIO(state.getvalue()))
        player.held = warmed.held
        return PyBoyEnv(player, actions, options.observation)

    # Each worker inherits its own copy of the warmed emulator. They fork before gRPC starts.
    inherited = partial(PyBoyEnv, warmed, actions, options.observation)
    ours = partial(
        GameBoyVectorEnv,
        rom.read_bytes(),
        options.envs,
        actions=[inputs(action) for action in actions],
        checkpoint=state.getvalue(),
        observation=options.observation,
        downscale=144 // SHAPES[options.observation][0],
    )
    return {
        "async": AsyncVectorEnv([inherited] * options.envs, context="fork"),
        "sync": SyncVectorEnv([loaded] * options.envs),
        "chunked": Chunked(loaded, options.envs),
        "daemon": ours(),
        "framestep": ours(in_process=True),
    }


def measure(rom: Path, options: argparse.Namespace) -> dict[str, float]:
    script = read_script(options.script)
    warm_up, timed = script[:WARM_UP_STEPS], script[WARM_UP_STEPS:]
    actions = sorted(set(timed), key=sorted)
    numbers = np.array([actions.index(step) for step in timed])
    # Each copy takes up the script at another line.
    starts = np.arange(options.envs) * len(timed) // options.envs
    screens = {}

    def seconds(name: str, steps: range) -> float:
        began = time.perf_counter()
        for step in steps:
            screens[name] = envs[name].step(numbers[(starts + step) % len(timed)])[0]
        return time.perf_counter() - began

    envs = contenders(rom, warm_up, actions, options)
    with ExitStack() as stack:
        for env in envs.values():
            stack.enter_context(closing(env)).reset()
        first_step = sum(seconds(name, range(1)) for name in envs)
        length = max(1, round(options.seconds / ROUNDS / first_step))
        rates: dict[str, list[float]] = {name: [] for name in envs}
        for first in range(1, 1 + ROUNDS * length, length):
            for name in envs:
                spent = seconds(name, range(first, first + length))
                rates[name].append(options.envs * length / spent)
    if options.screens:
        rows = [np.hstack(list(each[:: max(1, options.envs // 4)])) for each in screens.values()]
        Image.fromarray(np.vstack(rows)).save(options.screens / f"{rom.stem}.png")
    return {name: statistics.median(each) for name, each in rates.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, help="a folder of ROMs, or one ROM")
    parser.add_argument("programs", type=Path, help="the folder that holds a release framestepd")
    parser.add_argument("--script", type=Path, help="one step a line, such as a+right or none")
    parser.add_argument("--observation", choices=SHAPES, default="rgb", help="grey is half size")
    parser.add_argument("--envs", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=3, help="of timed play, for each game")
    parser.add_argument("--screens", type=Path, help="a folder for each game's last pictures")
    options = parser.parse_args()
    roms = [options.games] if options.games.is_file() else sorted(options.games.glob("*"))
    roms = [rom for rom in roms if rom.suffix.lower() in (".gb", ".gbc")]
    if not roms:
        sys.exit(f"{options.games} holds no .gb or .gbc file")
    if options.screens:
        options.screens.mkdir(parents=True, exist_ok=True)
    os.environ.pop("FRAMESTEP_ADDR", None)
    os.environ["FRAMESTEP_PROGRAMS"] = str(options.programs)

    shape = "x".join(map(str, SHAPES[options.observation]))
    print(f"Agent steps per second, {options.envs} copies, {shape}, {os.cpu_count()} cores\n")
    print("| Game | PyBoy, sync | async | chunked | Daemon | Local | Daemon's ratio | Local's |")
    print("| --- " + "| ---: " * 7 + "|")
    ratios = []
    for rom in roms:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as fresh_process:
            rate = fresh_process.submit(measure, rom, options).result()
        best = max(rate[name] for name in PYBOYS)
        ratios.append([rate[name] / best for name in OURS])
        figures = [f"{rate[name]:,.0f}" for name in (*PYBOYS, *OURS)]
        figures += [f"{ratio:.2f}" for ratio in ratios[-1]]
        print(f"| {rom.stem} | {' | '.join(figures)} |", flush=True)
    means = (f"{statistics.geometric_mean(each):.2f}" for each in zip(*ratios, strict=True))
    print(f"| Geometric mean | | | | | | {' | '.join(means)} |")


if __name__ == "__main__":
    main()
