"""Two linked consoles as a PettingZoo parallel environment. It needs `framestep[pettingzoo]`."""

import operator
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, SupportsIndex, Unpack

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from .. import v1
from .._blocking import Client, Session
from .._boot import Link
from .._daemon import PrivateDaemon
from .._errors import FramestepError
from .._files import Rom, Source
from .._results import Observation, Pixels, StepResult
from .._rpc import node_of
from .._words import Inputs, idle_inputs, inputs_after, parse_inputs
from ._options import EnvOptions, require
from ._remote import CLOSING_PATIENCE, INTERRUPTIONS, connect, whole_screen
from ._rules import Rules

PLAYERS = ("player_1", "player_2")
FOR_ONE_CONSOLE = ("checkpoint", "in_process", "record_to", "sticky_actions", "threads")


class LinkedGameBoyEnv(ParallelEnv[str, Any, Any]):  # type: ignore[misc]
    """One game on two consoles. The options are `GameBoyEnv`'s, and hold for each player.

    `start` is played on the first console and `partner_start` on the second. An episode ends for
    both players at once.
    """

    def __init__(
        self, rom: Rom | Source, *, partner_start: Inputs = "", **options: Unpack[EnvOptions]
    ) -> None:
        for name in FOR_ONE_CONSOLE:
            require(not options.get(name), f"a linked environment takes no {name}")
        self._rules = rules = Rules(rom, **options)
        self._partner_start = parse_inputs(partner_start)
        self.metadata = {"name": "linked_game_boy_v0", **rules.metadata}
        self.render_mode = rules.render_mode
        self.possible_agents = list(PLAYERS)
        self.agents: list[str] = []
        self._spaces = {player: rules.spaces() for player in PLAYERS}
        self._random = np.random.default_rng()
        self._open: tuple[Client, PrivateDaemon | None] | None = None
        self._seen: dict[str, Observation] = {}
        self._stacks = {player: deque[Any](maxlen=rules.layout.stack) for player in PLAYERS}
        self._steps = 0

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces[agent][1]

    def _connect(self) -> None:
        """The opening is played without the task, which could end during it."""
        rules = self._rules
        client, _ = self._open = connect(rules)
        own: Any = {"symbols": rules.symbols, "watches": rules.watches, "freeze": rules.freeze}
        own |= rules.boot
        with client.run(rules.rom, link=Link(rules.rom, **own), **own) as opening:
            play(opening, [rules.start, self._partner_start], v1.Capture())
            self._start = opening.save_checkpoint()
        del own["freeze"]
        own["task"] = rules.task
        # A session restores only what its own node holds.
        node = client.on_node(node_of(self._start.checkpoint_id) or "")
        self.session = node.run(rules.rom, link=Link(rules.rom, **own), **own)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        if not hasattr(self, "session"):
            self.close()
            self._connect()
        self.session.restore(self._start)
        capture = self._rules.capture
        idle = int(self._random.integers(self._rules.idle_frames + 1))
        play(self.session, [idle_inputs(idle), []], capture)
        for number, player in enumerate(PLAYERS, 1):
            request = v1.ObserveRequest(session_id=self.session.id, capture=capture)
            self._stacks[player].clear()
            reply = self._client.on_console(number).call(request, v1.ObserveResponse)
            self._see(player, Observation(reply, capture))
        self.agents, self._steps = list(PLAYERS), 0
        return self._observations(), self._infos()

    @property
    def _client(self) -> Client:
        if self._open is None:
            raise ResetNeeded("call reset() first")
        return self._open[0]

    def step(
        self, actions: Mapping[str, SupportsIndex]
    ) -> tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Any]]:
        if not self.agents:
            raise ResetNeeded("no episode is under way; call reset()")
        rules = self._rules
        require(set(actions) == set(PLAYERS), f"give an action for each of {PLAYERS}")
        chosen = [operator.index(actions[player]) for player in PLAYERS]
        most = len(rules.actions) - 1
        require(all(0 <= it <= most for it in chosen), f"an action is a number from 0 to {most}")
        parts = play(self.session, [rules.actions[action] for action in chosen], rules.capture)
        reward, done = rules.functions.reward, rules.functions.done
        rewards, is_over = {}, False
        for player, results in zip(PLAYERS, (parts, [it.partner for it in parts]), strict=True):
            before, after = self._seen[player], results[-1]
            rewards[player] = reward(before, after) if reward else sum(it.reward for it in results)
            is_over |= after.done or after.moment.HasField("lock") or bool(done and done(after))
            self._see(player, after)
        self._steps += 1
        is_cut = self._steps == rules.max_episode_steps and not is_over
        if is_over or is_cut:
            self.agents = []
        ends = dict.fromkeys(PLAYERS, is_over), dict.fromkeys(PLAYERS, is_cut)
        return self._observations(), rewards, *ends, self._infos()

    def _see(self, player: str, seen: Observation) -> None:
        self._seen[player] = seen
        stack, layout = self._stacks[player], self._rules.layout
        stack.extend([layout.read([seen], draw)] * (1 if stack else layout.stack))

    def _observations(self) -> dict[str, Any]:
        observations = {}
        for player, stack in self._stacks.items():
            parts = {kind: np.stack([each[kind] for each in stack], axis=1) for kind in stack[0]}
            batch = self._rules.layout.batch(parts)
            is_dict = isinstance(batch, dict)
            observations[player] = {k: it[0] for k, it in batch.items()} if is_dict else batch[0]
        return observations

    def _infos(self) -> dict[str, dict[str, Any]]:
        return {
            player: {"frame": seen.frame, "score": seen.score, "variables": seen.variables}
            | self._rules.layout.extras(seen)
            for player, seen in self._seen.items()
        }

    def render(self) -> Pixels | None:
        """Both screens, side by side."""
        if not self.render_mode:
            return None
        consoles = (self._client.on_console(number) for number in (1, 2))
        return np.hstack([whole_screen(each, self.session.id, self._rules) for each in consoles])

    def close(self) -> None:
        if self._open:
            client = self._open[0].with_patience(CLOSING_PATIENCE)
            # Leases and retention see to what a daemon that is gone still holds.
            with suppress(FramestepError):
                if hasattr(self, "session"):
                    client.session(self.session.id).close()
                    client.delete_checkpoint(self._start)
            self.__dict__.pop("session", None)
            self._open[0].close()
        self._open, self.agents = None, []


def play(
    session: Session, inputs: Sequence[list[v1.Input]], capture: v1.Capture
) -> list[StepResult]:
    """One result, unless the daemon cut the step short and it had to go on."""
    results: list[StepResult] = []
    while any(inputs):
        own, partner = inputs
        request = v1.StepRequest(
            inputs=own, partner_inputs=partner, capture=capture, partner_capture=capture
        )
        reply = session.change(request, v1.StepResponse)
        results.append(StepResult(reply, capture, capture))
        if reply.stop_reason not in INTERRUPTIONS:
            break
        inputs = [inputs_after(each, reply.advanced_frames) for each in inputs]
    return results


def draw(seen: Sequence[Observation], pictures: Pixels) -> None:
    pictures[:] = [each.screen.array for each in seen]
