"""Gymnasium environments, also registered as `GameBoy-v0`.

envs = gymnasium.make_vec("framestep.gym:GameBoy-v0", 64, rom="game.gb", score="score")
"""

import gymnasium

from ._env import GameBoyEnv
from ._rules import DEFAULT_ACTIONS, EnvOptions
from ._vector import GameBoyVectorEnv

__all__ = ["DEFAULT_ACTIONS", "EnvOptions", "GameBoyEnv", "GameBoyVectorEnv"]

gymnasium.register(
    "GameBoy-v0",
    entry_point="framestep.gym:GameBoyEnv",
    vector_entry_point="framestep.gym:GameBoyVectorEnv",
)
