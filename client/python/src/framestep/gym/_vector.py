from collections.abc import Sequence
from itertools import chain
from typing import Any, Unpack

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .._blocking import Client, Session
from .._errors import InvalidError
from .._files import Rom, Source
from .._options import refuse_unknown
from ._episodes import Episodes, chosen_start
from ._infos import with_arrays
from ._options import EnvOptions, require
from ._rules import Rules

Flags = NDArray[np.bool_]


class GameBoyVectorEnv(VectorEnv[Any, Any, Any]):
    """Many copies of one game, stepped on threads in this process or in one message to each node.

    It gives what Gymnasium's `SyncVectorEnv` of `GameBoyEnv`s would, except that a variable which
    is an array is numeric here. The default autoreset mode is `SAME_STEP`, in which every action is
    played and an episode's last observation is `info["final_obs"]`.
    """

    metadata = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }

    def __init__(
        self,
        rom: Rom | Source,
        num_envs: int,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **options: Unpack[EnvOptions],
    ) -> None:
        require(num_envs >= 1, f"num_envs is {num_envs}; use 1 or more")
        rules = Rules(rom, **options)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = rules.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = rules.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = rules.render_mode
        self._episodes = Episodes(rules, num_envs)
        self._generators = [seeding.np_random()[0] for _ in range(num_envs)]
        self._ended: set[int] = set()

    @property
    def client(self) -> Client:
        """The owner of `sessions`."""
        return self._episodes.remote.client

    @property
    def sessions(self) -> list[Session]:
        """On a daemon, for what Gymnasium has no word for."""
        return list(self._episodes.remote.sessions)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Copy `i` is seeded with `seed + i`. `options["reset_mask"]` chooses which to reset.

        `options["checkpoint"]` is where these episodes begin: a state's file or a `v1.Checkpoint`.
        `options["start"]` picks one of the environment's own by its number. Either may be a list,
        with a choice or `None` for each copy.
        """
        count, options = self.num_envs, options or {}
        refuse_unknown(options, ["checkpoint", "start", "reset_mask"])
        given = (self._for_each(options.get(name), name) for name in ("checkpoint", "start"))
        starts = list(map(chosen_start, *given))
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + count)
        require(seed is None or len(seed) == count, f"give one seed, or {count}")
        mask = np.asarray(options.get("reset_mask", [True] * count))
        require(mask.shape == (count,) and mask.dtype == bool, f"reset_mask needs {count} bools")
        self._episodes.connect()
        if not (self._episodes.seen or mask.all()):
            raise ResetNeeded("the first reset must be of every copy")
        chosen = [int(index) for index in np.flatnonzero(mask)]
        for index in chosen:
            if seed is not None and (own := seed[index]) is not None:
                self._generators[index] = seeding.np_random(int(own))[0]
        elsewhere = {index: start for index in chosen if (start := starts[index]) is not None}
        self._episodes.advance(self._generators, {}, chosen, elsewhere)
        self._ended.difference_update(chosen)
        return self._episodes.observations(range(count)), self._infos(
            {index: self._info(index) for index in chosen}
        )

    def step(
        self, actions: ArrayLike
    ) -> tuple[Any, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        episodes, count, chosen = self._episodes, self.num_envs, np.asarray(actions)
        if chosen.shape != (count,) or chosen.dtype.kind not in "iu":
            raise InvalidError(
                f"give {count} whole numbers, not {chosen.dtype} of shape {chosen.shape}"
            )
        if self._ended and self.autoreset_mode == AutoresetMode.DISABLED:
            raise ResetNeeded(f"reset {sorted(self._ended)} with options={{'reset_mask': ...}}")
        playing = {i: action for i, action in enumerate(chosen.tolist()) if i not in self._ended}

        rewards = np.zeros(count)
        terminated, truncated = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
        for index, transition in episodes.advance(self._generators, playing, self._ended).items():
            rewards[index], terminated[index], truncated[index] = transition
        self._ended = set(np.flatnonzero(terminated | truncated).tolist())

        infos: dict[str, Any] = {}
        if self._ended and self.autoreset_mode == AutoresetMode.SAME_STEP:
            for index in self._ended:
                end = {"final_obs": episodes.observation(index), "final_info": self._info(index)}
                infos = self._add_info(infos, end, index)
            episodes.advance(self._generators, {}, self._ended)
            self._ended = set()
        infos |= self._columns([self._info(index) for index in range(count)])
        return episodes.observations(range(count)), rewards, terminated, truncated, infos

    def _for_each(self, given: Any, name: str) -> Sequence[Any]:
        each = (
            list(given) if isinstance(given, list | tuple | np.ndarray) else [given] * self.num_envs
        )
        require(len(each) == self.num_envs, f"give one {name}, or a list of {self.num_envs}")
        return each

    def _info(self, index: int) -> dict[str, Any]:
        return with_arrays(self._episodes.info(index))

    def _infos(self, by_copy: dict[int, dict[str, Any]]) -> dict[str, Any]:
        infos: dict[str, Any] = {}
        for index, info in by_copy.items():
            infos = self._add_info(infos, info, index)
        return infos

    def _columns(self, rows: list[dict[str, Any]]) -> dict[str, Any]:
        """The same for all copies at once, which is faster for numbers."""
        infos: dict[str, Any] = {}
        for key in dict.fromkeys(chain.from_iterable(rows)):
            column = [row[key] for row in rows if key in row]
            first = column[0]
            if len(column) == len(rows) and isinstance(first, int | float | dict | np.ndarray):
                infos[key] = self._columns(column) if isinstance(first, dict) else np.array(column)
                infos[f"_{key}"] = np.ones(len(rows), np.bool_)
            else:
                infos |= self._infos(
                    {i: {key: row[key]} for i, row in enumerate(rows) if key in row}
                )
        return infos

    def render(self) -> Any:
        """Each whole screen in colour, whatever the observation is."""
        if not self.render_mode:
            return None
        return tuple(map(self._episodes.consoles.render, range(self.num_envs)))

    def save_state(self, index: int) -> bytes:
        """A `.fsstate` file of where one copy stands, for `reset` or for a daemon to import."""
        return self._episodes.consoles.save_state(index)

    def close_extras(self, **_: Any) -> None:
        self._episodes.close()
