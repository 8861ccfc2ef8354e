"""Archives of chosen episodes. Each is played again when it is over, so the choice can wait."""

import hashlib
from pathlib import Path

from .. import v1
from .._files import open_sink
from .._native import Inputs
from .._words import inputs_text
from ._options import Episode
from ._rules import Rules


class Trail:
    """What one episode has played."""

    def __init__(self, start: bytes, number: int) -> None:
        self.start, self.number = start, number
        self.played: list[tuple[list[v1.Input], int]] = []
        """Inputs, and how many of their frames ran."""
        self.reward = 0.0


class Archives:
    def __init__(self, rules: Rules, folder: Path) -> None:
        self._rules, self._folder, self._game = rules, folder, rules.game()
        self._trails: dict[int, Trail] = {}
        self._begun: dict[int, int] = {}

    def begin(self, copy: int, start: bytes) -> None:
        self._trails[copy] = Trail(start, self._begun.get(copy, 0))

    def add(self, copy: int, inputs: list[v1.Input], frames: int, reward: float = 0) -> None:
        self._trails[copy].played.append((inputs, frames))
        self._trails[copy].reward += reward

    def end(self, copy: int, steps: int, terminated: bool) -> Path | None:
        """Gives the archive, if the episode was chosen. One with no step does not count."""
        trail, chooses = self._trails.pop(copy, None), self._rules.functions.record_when
        if trail is None or not steps:
            return None
        self._begun[copy] = trail.number + 1
        if chooses and not chooses(Episode(copy, trail.number, steps, trail.reward, terminated)):
            return None
        name = f"episode-{trail.number:06}-copy-{copy}"
        inputs = Inputs(" ".join(inputs_text(*each) for each in trail.played))
        start = self._game.state(trail.start, [], Inputs(""))
        archive = self._game.record(name, start, self._rules.expressions(), inputs)
        # Environments in other processes count from 0 too.
        path = self._folder / f"{name}-{hashlib.sha256(archive).hexdigest()[:8]}.fsrec"
        with open_sink(path) as sink:
            sink.write(archive)
        return path
