"""Go-Explore on the demo game: return to a promising state, try a move, and keep what is new."""

import argparse
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import framestep

MOVES = ("right", "right", "right+a", "left", "none")
ITEMS = 256


@dataclass
class Cell:
    checkpoint: str
    x: int
    tries: int = 0


def play(
    client: framestep.Client, game: framestep.Session, tries: Iterable[tuple[str, str]], keep: bool
) -> Iterator[framestep.StepResult]:
    """Plays each move on a fork of its checkpoint, all in one call."""
    batch = framestep.Batch().forks(game, tries, keep=keep, variables=["player_x", "player_y"])
    for result in client.batch(batch):
        if not isinstance(result, framestep.StepResult):
            raise RuntimeError(result)
        yield result


def explore(client: framestep.Client, game: framestep.Session, cycles: int, frames: int) -> Cell:
    """Gives the cell that lies farthest right."""
    luck = random.Random(1)
    moves = [f"{buttons}:{frames}" for buttons in MOVES]
    cells = {(0, 0): Cell(game.save_checkpoint().checkpoint_id, 0)}
    for _ in range(cycles // ITEMS):
        known = list(cells.values())
        chosen = luck.choices(known, [(1 + cell.tries) ** -2 for cell in known], k=ITEMS)
        tries = [(cell.checkpoint, luck.choice(moves)) for cell in chosen]
        new: dict[tuple[int, int], tuple[str, str]] = {}
        for origin, tried, result in zip(
            chosen, tries, play(client, game, tries, keep=False), strict=True
        ):
            origin.tries += 1
            x, y = result.variables.values()
            if (x, y // 8) not in cells:
                new.setdefault((x, y // 8), tried)
        # Few tries find anything, and a move always ends alike, so only those are played and kept.
        for place, result in zip(new, play(client, game, new.values(), keep=True), strict=True):
            cells[place] = Cell(result.checkpoint_id, place[0])
    return max(cells.values(), key=lambda cell: cell.x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rom", help="game.gb from `framestep demo`, with its symbols beside it")
    parser.add_argument("--cycles", type=int, default=50_000)
    parser.add_argument("--frames", type=int, default=8, help="the length of a move")
    parser.add_argument("--out", default="route.fsrec")
    arguments = parser.parse_args()
    with framestep.Client() as client, client.run(arguments.rom) as game:
        game.step("start:2 none:30")
        best = explore(client, game, arguments.cycles, arguments.frames)
        route = client.record_route(best.checkpoint)
        client.export_recording(route, arguments.out, with_rom=True)
    print(f"reached x = {best.x}; the route is in {arguments.out}")


if __name__ == "__main__":
    main()
