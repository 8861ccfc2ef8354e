"""What episodes need of the place where their consoles run."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from .. import v1
from .._files import Source
from .._results import Observation, Pixels

Start = v1.Checkpoint | Source
"""A checkpoint that the daemon holds, or a state's file."""
Order = Any
"""To play some inputs, or to restore a start. Only the backend that made one looks inside."""


class Backend(Protocol):
    restores: Sequence[Sequence[Order]]
    """For each console, to each of the usual starts."""

    def restores_to(self, starts: Mapping[int, Start]) -> dict[int, Order]:
        """Refuses a start that cannot be used before any console has moved."""

    def play(self, inputs: list[v1.Input]) -> Order: ...

    def send(self, orders: Mapping[int, Order]) -> dict[int, Observation]: ...

    def draw(self, seen: Sequence[Observation], pictures: Pixels) -> None: ...

    def render(self, index: int) -> Pixels: ...

    def save_state(self, index: int) -> bytes: ...

    def file_of(self, restore: Order) -> bytes: ...

    def close(self) -> None: ...
