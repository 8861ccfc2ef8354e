import operator
from typing import Any, SupportsIndex, Unpack

import gymnasium
from gymnasium.error import ResetNeeded

from .._blocking import Client, Session
from .._files import Rom, Source
from .._options import refuse_unknown
from .._results import Pixels
from ._episodes import Episodes
from ._rules import EnvOptions, Rules


class GameBoyEnv(gymnasium.Env[Pixels, Any]):
    """One game. It connects at the first `reset`, and pickles at any time, without its episode."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, rom: Rom | Source, **options: Unpack[EnvOptions]) -> None:
        rules = Rules(rom, **options)
        self.observation_space, self.action_space = rules.spaces()
        self.metadata = dict(rules.metadata)
        self.render_mode = rules.render_mode
        self._episodes = Episodes(rules, 1)

    @property
    def client(self) -> Client:
        """The owner of `session`."""
        return self._episodes.client

    @property
    def session(self) -> Session:
        """For what Gymnasium has no word for, such as recording."""
        return self._episodes.sessions[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Pixels, dict[str, Any]]:
        """`options["checkpoint"]` begins this episode at a `.fsstate` file or a `v1.Checkpoint`."""
        options = options or {}
        refuse_unknown(options, ["checkpoint"])
        start = options.get("checkpoint")
        super().reset(seed=seed)
        self._episodes.connect()
        self._episodes.advance({}, {0: self.np_random}, None if start is None else {0: start})
        return self._episodes.observation(0), self._episodes.info(0)

    def step(self, action: SupportsIndex) -> tuple[Pixels, float, bool, bool, dict[str, Any]]:
        episodes = self._episodes
        if episodes.seen and episodes.seen[0].done:
            raise ResetNeeded("the episode has ended; call reset()")
        reward, terminated, truncated = episodes.advance({0: operator.index(action)}, {})[0]
        return episodes.observation(0), reward, terminated, truncated, episodes.info(0)

    def render(self) -> Any:
        """The whole screen in colour, whatever the observation is."""
        return self._episodes.render(0) if self.render_mode else None

    def close(self) -> None:
        self._episodes.close()
