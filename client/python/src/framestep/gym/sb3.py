"""A batch as a Stable-Baselines3 `VecEnv`. That package is needed only for this module.

model = PPO("CnnPolicy", VecEnv(GameBoyVectorEnv("game.gb", 16, in_process=True)))
"""

from typing import Any

from gymnasium.vector import VectorEnv
from stable_baselines3.common import vec_env

from ._vec_env import VecEnvMethods


class VecEnv(VecEnvMethods, vec_env.VecEnv):  # type: ignore[misc]
    """Takes any Gymnasium vector environment whose `autoreset_mode` is `"SameStep"`."""

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        VecEnvMethods.__init__(self, envs)
        spaces = envs.single_observation_space, envs.single_action_space
        vec_env.VecEnv.__init__(self, envs.num_envs, *spaces)
