"""Episodes on any number of consoles: all that the single and the vector environment share."""

import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from .. import v1
from .._batch import Command
from .._blocking import Client, Session
from .._errors import InvalidError
from .._results import Observation, Pixels, StepResult
from ._consoles import Consoles
from ._rules import Rules
from ._starts import Start

LONGEST_INPUT = 3_600


class Transition(NamedTuple):
    reward: float
    terminated: bool
    truncated: bool


class Episodes:
    """Connects at the first reset. A pickled or forked copy connects again, at its own."""

    def __init__(self, rules: Rules, count: int) -> None:
        self.rules = rules
        self._count = count
        self._consoles: Consoles | None = None
        self._actions = [self._command(inputs) for inputs in rules.actions]
        self._steps = [0] * count
        self.seen: dict[int, Observation] = {}
        """The latest of each console."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Episodes, (self.rules, self._count)

    def _command(self, inputs: list[v1.Input]) -> Command:
        return Command(v1.StepRequest(inputs=inputs, capture=self.rules.capture))

    def _live(self) -> Consoles:
        if self._consoles is None or self._consoles.is_inherited:
            raise ResetNeeded("call reset() first, and again after an error or in a new process")
        return self._consoles

    @property
    def client(self) -> Client:
        return self._live().client

    @property
    def sessions(self) -> list[Session]:
        return self._live().sessions

    def connect(self) -> None:
        if self._consoles is None or self._consoles.is_inherited:
            self._consoles, self.seen = Consoles(self.rules, self._count), {}
            self._release = weakref.finalize(self, self._consoles.close)

    def close(self) -> None:
        if self._consoles is not None:
            self._consoles, self.seen = None, {}
            self._release()

    def advance(
        self,
        actions: Mapping[int, int],
        resets: Mapping[int, np.random.Generator],
        starts: Mapping[int, Start] | None = None,
    ) -> dict[int, Transition]:
        """Steps some consoles and resets others in one batch. Idle frames take a second.

        `starts` has the resets that go elsewhere than to the usual start.
        """
        for action in actions.values():
            if not 0 <= action < len(self._actions):
                raise InvalidError(f"action {action} is not one of 0 to {len(self._actions) - 1}")
        consoles = self._live()
        elsewhere = consoles.restores_to(starts) if starts else {}
        try:
            commands = {index: self._actions[action] for index, action in actions.items()}
            commands |= {index: consoles.restores[index] for index in resets} | elsewhere
            before, self.seen = self.seen, self.seen | consoles.send(commands)
            self._begin(consoles, resets)
            return {index: self._judge(index, before[index]) for index in actions}
        except BaseException:
            # Some consoles may have moved, so the next reset starts afresh.
            self.close()
            raise

    def _begin(self, consoles: Consoles, resets: Mapping[int, np.random.Generator]) -> None:
        idling = {}
        for index, generator in resets.items():
            self._steps[index] = 0
            if self.rules.idle_frames and (
                frames := int(generator.integers(self.rules.idle_frames + 1))
            ):
                lengths = (min(left, LONGEST_INPUT) for left in range(frames, 0, -LONGEST_INPUT))
                idling[index] = self._command([v1.Input(frames=length) for length in lengths])
        if idling:
            self.seen |= consoles.send(idling)
        if any(self.seen[index].done for index in resets):
            raise InvalidError(
                "`done` holds before the first action; check `start`, `checkpoint`, `idle_frames`"
            )

    def _judge(self, index: int, before: Observation) -> Transition:
        after, functions = self.seen[index], self.rules.functions
        assert isinstance(after, StepResult)
        self._steps[index] += 1
        reward = float(functions.reward(before, after)) if functions.reward else after.reward
        stop = after.reply.stop_reason
        terminated = bool(
            stop == v1.STOP_REASON_CPU_LOCKED
            or (functions.done(after) if functions.done else self.rules.task and after.done)
        )
        limit = self.rules.max_episode_steps
        truncated = stop in (v1.STOP_REASON_CANCELLED, v1.STOP_REASON_LIMIT) or (
            limit is not None and self._steps[index] >= limit
        )
        return Transition(reward, terminated, truncated)

    def observation(self, index: int) -> Pixels:
        data = bytearray(self.rules.observed(self.seen[index]))
        return np.frombuffer(data, np.uint8).reshape(self.rules.shape)

    def observations(self) -> Pixels:
        out = np.empty((self._count, *self.rules.shape), np.uint8)
        flat, size = out.reshape(-1).data, out[0].size
        for index, seen in self.seen.items():
            flat[index * size : (index + 1) * size] = self.rules.observed(seen)
        return out

    def info(self, index: int) -> dict[str, Any]:
        return self.rules.info(self.seen[index])

    def render(self, index: int) -> Pixels:
        return self.sessions[index].observe(image="rgb").screen.array
