"""Episodes on any number of consoles: all that the single and the vector environment share."""

import operator
import os
import weakref
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from .._errors import InvalidError, OptionError
from .._results import Observation, StepResult
from .._words import idle_inputs
from ._backend import Backend, Order, Start
from ._options import require
from ._remote import RemoteConsoles
from ._rules import Rules

if TYPE_CHECKING:
    from ._archives import Archives

Generators = Sequence[np.random.Generator]


class Transition(NamedTuple):
    reward: float
    terminated: bool
    truncated: bool


class Episodes:
    """Connects at the first reset. A pickled or forked copy connects again, at its own."""

    def __init__(self, rules: Rules, count: int) -> None:
        self.rules = rules
        self._count = count
        self._consoles: Backend | None = None
        self._archives: Archives | None = None
        self._pid = os.getpid()
        self._steps = [0] * count
        self._last_actions: dict[int, int] = {}
        self._notes: dict[int, dict[str, Any]] = {}
        """What only the latest info of a console says."""
        self._stacks = (
            rules.layout.empty(count, rules.layout.stack) if rules.layout.stack > 1 else {}
        )
        self.seen: dict[int, Observation] = {}
        """The latest of each console."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Episodes, (self.rules, self._count)

    @property
    def consoles(self) -> Backend:
        if self._consoles is None or self._pid != os.getpid():
            raise ResetNeeded("call reset() first, and again after an error or in a new process")
        return self._consoles

    @property
    def remote(self) -> RemoteConsoles:
        if isinstance(consoles := self.consoles, RemoteConsoles):
            return consoles
        raise InvalidError("an environment in process has no client or sessions")

    def connect(self) -> None:
        rules = self.rules
        if self._consoles is not None and self._pid == os.getpid():
            return
        # These two need the native module, which a client of a daemon can do without.
        if rules.record_to:
            from ._archives import Archives

            self._archives = Archives(rules, rules.record_to)
        consoles: Backend
        if rules.in_process:
            from ._local import LocalConsoles

            consoles = LocalConsoles(rules, self._count)
        else:
            consoles = RemoteConsoles(rules, self._count)
        self._consoles, self.seen, self._pid = consoles, {}, os.getpid()
        self._actions = [consoles.play(inputs) for inputs in rules.actions]
        self._release = weakref.finalize(self, consoles.close)

    def close(self) -> None:
        if self._consoles is not None:
            self._consoles, self.seen = None, {}
            self._release()
            if self._pid == os.getpid():
                self._cut_short(range(self._count))

    def _cut_short(self, indices: Collection[int]) -> None:
        """A wrapper may end an episode that the game has not."""
        for index in indices if self._archives else ():
            assert self._archives
            self._archives.end(index, self._steps[index], terminated=False)

    def advance(
        self,
        generators: Generators,
        actions: Mapping[int, int],
        resets: Collection[int] = (),
        starts: Mapping[int, Start | int] | None = None,
    ) -> dict[int, Transition]:
        """Steps some consoles and resets others in one batch. Idle frames take a second.

        `starts` has the resets that are given a state, or the number of one of the usual starts.
        """
        most = len(self.rules.actions) - 1
        for action in actions.values():
            if not 0 <= action <= most:
                raise InvalidError(f"action {action} is not one of 0 to {most}")
        consoles = self.consoles
        restores, notes = self._restores(generators, resets, starts or {})
        if self.rules.sticky_actions:
            actions = self._stick(generators, actions)
        try:
            self._cut_short(resets)
            orders = {index: self._actions[action] for index, action in actions.items()} | restores
            before, self.seen = self.seen, self.seen | consoles.send(orders)
            self._notes = {i: it for i, it in self._notes.items() if i not in orders} | notes
            self._begin(generators, restores)
            if self._stacks:
                self._push(list(actions), list(resets))
            return {i: self._judge(i, action, before[i]) for i, action in actions.items()}
        except BaseException:
            # Some consoles may have moved, so the next reset starts afresh.
            self._archives = None
            self.close()
            raise

    def _restores(
        self, generators: Generators, resets: Collection[int], starts: Mapping[int, Start | int]
    ) -> tuple[dict[int, Order], dict[int, dict[str, Any]]]:
        consoles, count = self.consoles, len(self.consoles.restores[0])
        numbers = {index: start for index, start in starts.items() if isinstance(start, int)}
        for number in numbers.values():
            require(0 <= number < count, f"start {number} is not one of 0 to {count - 1}")
        states = {index: start for index, start in starts.items() if not isinstance(start, int)}
        orders = consoles.restores_to(states) if states else {}
        for index in resets:
            if index not in starts:
                numbers[index] = int(generators[index].integers(count)) if count > 1 else 0
        orders |= {index: consoles.restores[index][number] for index, number in numbers.items()}
        return orders, {index: {"start": it} for index, it in numbers.items() if count > 1}

    def _stick(self, generators: Generators, actions: Mapping[int, int]) -> dict[int, int]:
        for index, action in actions.items():
            sticks = generators[index].random() < self.rules.sticky_actions
            if not (sticks and self._steps[index]):
                self._last_actions[index] = action
        return {index: self._last_actions[index] for index in actions}

    def _begin(self, generators: Generators, restores: Mapping[int, Order]) -> None:
        consoles, idling = self.consoles, {}
        for index, restore in restores.items():
            self._steps[index] = 0
            most = self.rules.idle_frames
            frames = int(generators[index].integers(most + 1)) if most else 0
            inputs = idle_inputs(frames)
            if frames:
                idling[index] = consoles.play(inputs)
            if self._archives:
                self._archives.begin(index, consoles.file_of(restore))
                self._archives.add(index, inputs, frames)
        if idling:
            self.seen |= consoles.send(idling)
        if any(self.seen[index].done for index in restores):
            raise InvalidError(
                "`done` holds before the first action; check `start`, `checkpoint`, `idle_frames`"
            )

    def _judge(self, index: int, action: int, before: Observation) -> Transition:
        after, functions = self.seen[index], self.rules.functions
        assert isinstance(after, StepResult)
        self._steps[index] += 1
        reward = float(functions.reward(before, after)) if functions.reward else after.reward
        stop = after.stop_reason
        terminated = bool(
            stop == "cpu_locked" or (functions.done(after) if functions.done else after.done)
        )
        limit, steps = self.rules.max_episode_steps, self._steps[index]
        truncated = stop in ("cancelled", "limit") or (limit is not None and steps >= limit)
        if archives := self._archives:
            archives.add(index, self.rules.actions[action], after.advanced_frames, reward)
            if (terminated or truncated) and (path := archives.end(index, steps, terminated)):
                self._notes[index] = {"recording": str(path)}
        return Transition(reward, terminated, truncated)

    def _read(self, indices: Collection[int]) -> dict[str, Any]:
        return self.rules.layout.read([self.seen[index] for index in indices], self.consoles.draw)

    def _push(self, stepped: list[int], begun: list[int]) -> None:
        """A new episode's stack is its first observation throughout."""
        for kind, rows in self._read(stepped + begun).items() if stepped or begun else ():
            stacks = self._stacks[kind]
            stacks[stepped, :-1] = stacks[stepped, 1:]
            stacks[stepped, -1] = rows[: len(stepped)]
            stacks[begun] = rows[len(stepped) :, None]

    def observations(self, indices: Sequence[int]) -> Any:
        if self._stacks:
            stacks = {kind: stacks[list(indices)] for kind, stacks in self._stacks.items()}
        else:
            stacks = {kind: rows[:, None] for kind, rows in self._read(indices).items()}
        return self.rules.layout.batch(stacks)

    def observation(self, index: int) -> Any:
        batch = self.observations([index])
        return (
            {kind: rows[0] for kind, rows in batch.items()} if isinstance(batch, dict) else batch[0]
        )

    def info(self, index: int) -> dict[str, Any]:
        rules, seen = self.rules, self.seen[index]
        info: dict[str, Any] = {"frame": seen.frame}
        if rules.has_score:
            info["score"] = seen.score
        if rules.has_variables:
            info["variables"] = dict(seen.variables)
        if rules.layout.info:
            info |= rules.layout.extras(seen)
        return info | self._notes[index] if index in self._notes else info


def chosen_start(checkpoint: Start | None, number: int | None) -> Start | int | None:
    """From the two options of `reset`."""
    require(checkpoint is None or number is None, "give checkpoint or start, and not both")
    if isinstance(checkpoint, int):
        raise OptionError("option checkpoint takes a state, and not int; for its number, use start")
    return checkpoint if number is None else operator.index(number)
