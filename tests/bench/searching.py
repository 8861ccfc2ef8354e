"""Cycles of a tree search, and single calls, for each CPU-second of Python and the daemon together.

`--plain` uses only what the first release has, so that its daemon and client can be measured too.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import framestep

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "client/python/examples"))

import go_explore  # noqa: E402

CYCLES = 100 * go_explore.ITEMS
CALLS = 5_000


def explore_plainly(client: Any, game: Any, cycles: int, frames: int) -> None:
    """The example's search in a batch of restores, one of steps, and a save of each new cell."""
    luck = random.Random(1)
    moves = [f"{buttons}:{frames}" for buttons in go_explore.MOVES]
    cells = {(0, 0): go_explore.Cell(game.save_checkpoint().checkpoint_id, 0)}
    sessions = client.fork(cells[0, 0].checkpoint, go_explore.ITEMS)
    for _ in range(cycles // len(sessions)):
        known = list(cells.values())
        chosen = luck.choices(known, [(1 + cell.tries) ** -2 for cell in known], k=len(sessions))
        restores, steps = framestep.Batch(), framestep.Batch()
        for session, cell in zip(sessions, chosen, strict=True):
            restores.restore(session, cell.checkpoint)
            steps.step(session, luck.choice(moves), variables=["player_x", "player_y"])
        client.batch(restores)
        for session, origin, result in zip(sessions, chosen, client.batch(steps), strict=True):
            origin.tries += 1
            x, y = result.variables.values()
            if (x, y // 8) not in cells:
                cells[x, y // 8] = go_explore.Cell(session.save_checkpoint().checkpoint_id, x)


def step_on(stream: Any, game: Any) -> None:
    for _ in range(CALLS):
        stream.send(framestep.Batch().step(game, "a:1"))


def cpu_seconds(daemon: int) -> float:
    user, system = Path(f"/proc/{daemon}/stat").read_text().rsplit(") ")[-1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def report(what: str, count: int, daemon: int, work: Callable[[], object]) -> None:
    def clocks() -> tuple[float, float, float]:
        return time.process_time(), cpu_seconds(daemon), time.perf_counter()

    before = clocks()
    work()
    python, served, wall = (1e6 * (b - a) / count for a, b in zip(before, clocks(), strict=True))
    print(
        f"{what}: {1e6 / (python + served):.0f} a CPU-second; {python:.0f} µs in Python, "
        f"{served:.0f} µs in the daemon, {wall:.0f} µs by the clock"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framestepd")
    parser.add_argument("--plain", action="store_true")
    arguments = parser.parse_args()
    explore = explore_plainly if arguments.plain else go_explore.explore
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as data:
        flags = ["--listen", "127.0.0.1:0", "--stop-with-stdin", "--data-dir", data]
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
        with subprocess.Popen([arguments.framestepd, *flags], text=True, **pipes) as daemon:
            assert daemon.stdout
            with framestep.Client(daemon.stdout.readline().split()[-1]) as client:
                game = client.run(ROOT / "crates/demo/builds/healthy.gb")
                game.step("start:2 none:30")
                report("cycles", CYCLES, daemon.pid, lambda: explore(client, game, CYCLES, 1))
                report("steps", CALLS, daemon.pid, lambda: [game.step("a:1") for _ in range(CALLS)])
                with client.step_stream() as stream:
                    report("streamed steps", CALLS, daemon.pid, lambda: step_on(stream, game))


if __name__ == "__main__":
    main()
