import operator
from typing import Any, SupportsIndex, Unpack

import gymnasium
from gymnasium.error import ResetNeeded

from .._blocking import Client, Session
from .._files import Rom, Source
from .._options import refuse_unknown
from ._episodes import Episodes, chosen_start
from ._options import EnvOptions
from ._rules import Rules


class GameBoyEnv(gymnasium.Env[Any, Any]):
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
        return self._episodes.remote.client

    @property
    def session(self) -> Session:
        """On a daemon, for what Gymnasium has no word for."""
        return self._episodes.remote.sessions[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options["checkpoint"]` begins this episode at a state's file or a `v1.Checkpoint`.

        `options["start"]` picks one of the environment's own checkpoints by its number.
        """
        options = options or {}
        refuse_unknown(options, ["checkpoint", "start"])
        start = chosen_start(options.get("checkpoint"), options.get("start"))
        super().reset(seed=seed)
        self._episodes.connect()
        self._episodes.advance([self.np_random], {}, [0], None if start is None else {0: start})
        return self._episodes.observation(0), self._episodes.info(0)

    def step(self, action: SupportsIndex) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episodes = self._episodes
        if episodes.seen and episodes.seen[0].done:
            raise ResetNeeded("the episode has ended; call reset()")
        reward, terminated, truncated = episodes.advance(
            [self.np_random], {0: operator.index(action)}
        )[0]
        return episodes.observation(0), reward, terminated, truncated, episodes.info(0)

    def render(self) -> Any:
        """The whole screen in colour, whatever the observation is."""
        return self._episodes.consoles.render(0) if self.render_mode else None

    def save_state(self) -> bytes:
        """A `.fsstate` file of where the game stands, for `reset` or for a daemon to import."""
        return self._episodes.consoles.save_state(0)

    def close(self) -> None:
        self._episodes.close()
