"""Gymnasium environments. `sb3` and `pettingzoo` have those of Stable-Baselines3 and PettingZoo.

envs = gymnasium.make_vec("framestep.gym:LocalGameBoy-v0", 64, rom="game.gb", score="score")
"""

from functools import partial

import gymnasium
from gymnasium.vector import AutoresetMode

from ._env import GameBoyEnv
from ._options import DEFAULT_ACTIONS, EnvOptions, Episode
from ._threaded import ThreadedVectorEnv
from ._vector import GameBoyVectorEnv

__all__ = [
    "DEFAULT_ACTIONS",
    "EnvOptions",
    "Episode",
    "GameBoyEnv",
    "GameBoyVectorEnv",
    "ThreadedVectorEnv",
]

gymnasium.register(
    "GameBoy-v0",
    entry_point="framestep.gym:GameBoyEnv",
    vector_entry_point="framestep.gym:GameBoyVectorEnv",
)
# Not GameBoy-v1, which would make Gymnasium warn that v0 is out of date.
gymnasium.register(
    "LocalGameBoy-v0",
    entry_point="framestep.gym:GameBoyEnv",
    vector_entry_point=partial(GameBoyVectorEnv, autoreset_mode=AutoresetMode.NEXT_STEP),
    kwargs={"in_process": True},
)
