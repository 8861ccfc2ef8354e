"""An environment's consoles in this process."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .. import v1
from .._memory import Memory
from .._native import Inputs, Outcome, Pool, State
from .._results import Observation, Pixels, StepResult
from .._words import inputs_text, parse_buttons, to_wire, to_word
from ._backend import Start
from ._rules import Rules
from ._starts import check_model, file_of_start

DEFAULT_INITIAL_FRAMES = 120


class LocalResult(StepResult):
    """Reads as a daemon's reply does. The message is made only for code that asks for it."""

    def __init__(self, outcome: Outcome, asked: v1.Capture) -> None:
        self.outcome, self._asked = outcome, asked

    frame = property(lambda self: self.outcome.frame)
    score = property(lambda self: self.outcome.score)
    done = property(lambda self: self.outcome.done)
    reward = property(lambda self: self.outcome.reward)
    stop_reason = property(lambda self: self.outcome.stop_reason)
    advanced_frames = property(lambda self: self.outcome.advanced_frames)

    @cached_property
    def variables(self) -> dict[str, Any]:
        values = json.loads(f"[{','.join(self.outcome.variables)}]")
        return dict(zip(self._asked.variables, values, strict=True))

    @cached_property
    def memory(self) -> Memory:
        return Memory(self._asked.memory, self.outcome.memory)

    @property
    def events(self) -> list[v1.Event]:
        return [wire_event(**event) for event in json.loads(self.outcome.details())["events"]]

    @cached_property
    def reply(self) -> v1.StepResponse:  # type: ignore[override]
        outcome, details, asked = self.outcome, json.loads(self.outcome.details()), self._asked
        buttons, digests = parse_buttons(details["buttons"]), details["digests"]
        shown = {"frame": self.frame, "buttons": buttons, "screen_digest": digests["screen"]}
        values = zip(asked.variables, outcome.variables, strict=True)
        captured = v1.Captured(
            variables=[v1.Variable(name=name, value_json=value) for name, value in values],
            memory=outcome.memory,
        )
        if asked.sample_count:
            width, height = (side // asked.image.downscale for side in (160, 144))
            captured.samples.add(image=outcome.pixels(), width=width, height=height, **shown)
        return v1.StepResponse(
            moment=v1.Moment(state_digest=digests["state"], task=details["task"], **shown),
            advanced_frames=self.advanced_frames,
            stop_reason=to_wire(v1.StopReason, self.stop_reason, "stop reason"),
            captured=captured,
            events=self.events,
            pad_read=details["pad_read"],
            reward=self.reward,
        )


def wire_event(source: str, kind: str, data: object = None, **rest: Any) -> v1.Event:
    return v1.Event(
        source=to_wire(v1.EventSource, source, "source"),
        kind=to_wire(v1.EventKind, kind, "kind"),
        data_json=json.dumps(data, separators=(",", ":"), ensure_ascii=False) if data else "",
        **rest,
    )


def settings(rules: Rules, count: int) -> dict[str, Any]:
    def watch(it: v1.Watch) -> tuple[str, bool, str, list[str]]:
        subject = it.reaches or it.changes
        return it.name or subject, bool(it.reaches), subject, list(it.capture)

    def block(it: v1.MemoryRange) -> tuple[str, int | None, int, int]:
        region = to_word(v1.Region, it.region).replace("_", "-")
        return region, it.bank if it.HasField("bank") else None, it.offset, it.length

    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return {
        "rules": rules.expressions(),
        "watches": [watch(each) for each in rules.watches],
        "variables": list(rules.capture.variables),
        "memory": [block(each) for each in rules.capture.memory],
        "grey": rules.layout.picture == "grey",
        "downscale": rules.capture.image.downscale,
        "pyboy_colours": rules.capture.colours.pyboy,
        "shades": list(rules.capture.colours.shades),
        "threads": min(count, rules.threads or cores),
    }


class LocalConsoles:
    def __init__(self, rules: Rules, count: int) -> None:
        self._rules, self._game = rules, rules.game()
        for warning in rules.rom.warnings + self._game.warnings:
            warnings.warn(warning, stacklevel=1)
        opening = inputs_text(rules.start)
        usual = [self._game.state(it, rules.freeze, Inputs(opening)) for it in rules.checkpoints]
        if not usual:
            frames = rules.boot["initial_frames"]
            frames = DEFAULT_INITIAL_FRAMES if frames is None else frames
            opening = f"none:{frames} {opening}" if frames else opening
            usual = [self._game.boot(rules.boot, rules.freeze, Inputs(opening))]
        self._model = usual[0].model
        for start in usual:
            check_model(start.model, self._model)
        self.restores: Sequence[Sequence[State]] = [usual] * count
        self._pool = Pool(self._game, usual[0], count, settings(rules, count))

    def restores_to(self, starts: Mapping[int, Start]) -> dict[int, State]:
        files = {index: file_of_start(start) for index, start in starts.items()}
        states = {
            it: self._game.state(it, self._rules.freeze, Inputs("")) for it in {*files.values()}
        }
        for state in states.values():
            check_model(state.model, self._model)
        return {index: states[file] for index, file in files.items()}

    def play(self, inputs: list[v1.Input]) -> Inputs:
        return Inputs(inputs_text(inputs))

    def send(self, orders: Mapping[int, Inputs | State]) -> dict[int, Observation]:
        outcomes, asked = self._pool.send(list(orders.items())), self._rules.capture
        return {index: LocalResult(it, asked) for index, it in zip(orders, outcomes, strict=True)}

    def draw(self, seen: Sequence[Any], pictures: Pixels) -> None:
        self._pool.draw([each.outcome for each in seen], pictures)

    def render(self, index: int) -> Pixels:
        return np.frombuffer(bytearray(self._pool.render(index)), np.uint8).reshape(144, 160, 3)

    def save_state(self, index: int) -> bytes:
        return self._pool.save_state(index)

    def file_of(self, restore: State) -> bytes:
        return restore.data

    def close(self) -> None:
        """The threads end with the pool."""
