"""From what a step read to what the agent is given."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from .. import v1
from .._errors import InvalidError
from .._requests import listed
from .._results import Observation, Pixels, StepResult
from ._options import require

Draw = Callable[[Sequence[Observation], Pixels], None]
KINDS = ("rgb", "grey", "memory", "variables")


class Layout:
    """The parts of an observation and their shapes, and what goes into the info."""

    def __init__(
        self,
        observation: str | Iterable[str],
        reads: v1.Capture,
        downscale: int,
        stack: int,
        channel_axis: str | None,
        info: Iterable[str],
    ) -> None:
        kinds = [kind.replace("gray", "grey") for kind in listed(observation)]
        known = ", ".join(KINDS)
        require(
            {*kinds} <= {*KINDS} and bool(kinds),
            f"unknown observation {observation!r}; use {known}",
        )
        require(not {"rgb", "grey"} <= {*kinds}, 'an observation has "rgb" or "grey", and not both')
        require(stack >= 1, f"frame_stack is {stack}; use 1 or more")
        require(channel_axis in (None, "first", "last"), 'channel_axis is "first" or "last"')
        self.info = set(listed(info))
        require(self.info <= {"memory", "events"}, 'info takes "memory" and "events"')
        size = (144 // downscale, 160 // downscale)
        shapes = {
            "rgb": (*size, 3),
            "grey": size,
            "memory": (sum(wanted.length for wanted in reads.memory),),
            "variables": (len(reads.variables),),
        }
        for kind, option in ("memory", "ranges in `memory`"), ("variables", "names in `variables`"):
            is_wanted = kind in kinds or kind in self.info
            require(not is_wanted or shapes[kind] != (0,), f'"{kind}" needs {option}')
        self.shapes = {kind: shapes[kind] for kind in kinds}
        self.picture: Literal["rgb", "grey"] | None = (
            "rgb" if "rgb" in kinds else "grey" if "grey" in kinds else None
        )
        self.stack, self._channel_axis = stack, channel_axis
        self._is_dict = not isinstance(observation, str)
        self._variables = list(reads.variables)

    def space(self) -> spaces.Space[Any]:
        boxes: dict[str, spaces.Space[Any]] = {}
        for kind, empty in self.empty(1, self.stack).items():
            shape, is_numbers = self._arrange(kind, empty).shape[1:], kind == "variables"
            low, high = (
                (np.finfo(np.float32).min, np.finfo(np.float32).max) if is_numbers else (0, 255)
            )
            boxes[kind] = spaces.Box(low, high, shape, empty.dtype.type)
        return spaces.Dict(boxes) if self._is_dict else boxes.popitem()[1]

    def empty(self, *counts: int) -> dict[str, NDArray[Any]]:
        return {
            kind: np.empty((*counts, *shape), np.float32 if kind == "variables" else np.uint8)
            for kind, shape in self.shapes.items()
        }

    def read(self, seen: Sequence[Observation], draw: Draw) -> dict[str, NDArray[Any]]:
        """Each part, with a row for each of `seen`."""
        parts = self.empty(len(seen))
        for kind, rows in parts.items():
            if kind == "memory":
                rows.reshape(-1).data[:] = b"".join(
                    it for each in seen for it in each.memory.blocks
                )
            elif kind == "variables":
                rows[:] = [[number(each, name) for name in self._variables] for each in seen]
            else:
                draw(seen, rows)
        return parts

    def _arrange(self, kind: str, stacks: NDArray[Any]) -> NDArray[Any]:
        """From (copy, stack, ...) to the shape of the space."""
        if kind != self.picture or self._channel_axis is None:
            return stacks if self.stack > 1 else stacks[:, 0]
        count, _, height, width = stacks.shape[:4]
        pictures = stacks.reshape(count, self.stack, height, width, -1)
        if self._channel_axis == "first":
            return pictures.transpose(0, 1, 4, 2, 3).reshape(count, -1, height, width)
        return pictures.transpose(0, 2, 3, 1, 4).reshape(count, height, width, -1)

    def batch(self, stacks: dict[str, NDArray[Any]]) -> Any:
        parts = {kind: np.ascontiguousarray(self._arrange(kind, it)) for kind, it in stacks.items()}
        return parts if self._is_dict else parts.popitem()[1]

    def extras(self, seen: Observation) -> dict[str, Any]:
        """What `info` asked for."""
        extras: dict[str, Any] = {}
        if "memory" in self.info:
            extras["memory"] = np.frombuffer(bytearray().join(seen.memory.blocks), np.uint8)
        if "events" in self.info:
            events = seen.events if isinstance(seen, StepResult) else ()
            extras["events"] = tuple(map(event_dict, events))
        return extras


def number(seen: Observation, name: str) -> float:
    value = seen.variables[name]
    if isinstance(value, int | float):
        return value
    raise InvalidError(f"{name} is not one number, so it cannot be observed; name its elements")


def event_dict(event: v1.Event) -> dict[str, Any]:
    data = json.loads(event.data_json or "{}")
    return {"frame": event.frame, "name": event.name, "text": event.text, "data": data}
