"""Stable-Baselines3's way to step a batch, without importing it or PyTorch."""

from collections.abc import Iterable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.wrappers.vector import DictInfoToList

from ._options import require

Indices = int | Iterable[int] | None


class VecEnvMethods:
    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        mode = envs.metadata.get("autoreset_mode")
        require(mode == AutoresetMode.SAME_STEP, 'make the batch with autoreset_mode="SameStep"')
        self.envs, self._listed = envs, DictInfoToList(envs)
        self.reset_infos: list[dict[str, Any]] = [{} for _ in range(envs.num_envs)]
        self._seeds: Sequence[int | None] = [None] * envs.num_envs
        self._options: list[dict[str, Any]] = [{} for _ in range(envs.num_envs)]

    def reset(self) -> Any:
        options = self._options[0]
        require(all(each == options for each in self._options), "give every copy the same options")
        seeds: Any = list(self._seeds)
        observations, self.reset_infos = self._listed.reset(seed=seeds, options=options or None)
        self._seeds, self._options = [None] * len(seeds), [{} for _ in seeds]
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, infos = self._listed.step(self._actions)
        for index, info in enumerate(infos):
            if "final_obs" in info:
                last = {"terminal_observation": info.pop("final_obs")}
                self.reset_infos[index], infos[index] = info, info.pop("final_info", {}) | last
            infos[index]["TimeLimit.truncated"] = bool(truncated[index] and not terminated[index])
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[Any]:
        return self.envs.render() or [None] * self.envs.num_envs

    def _copies(self, indices: Indices) -> list[Any]:
        """A batch that is one object stands for each of its copies."""
        count = self.envs.num_envs
        copies = getattr(self.envs.unwrapped, "envs", [self.envs.unwrapped] * count)
        chosen = (
            range(count) if indices is None else [indices] if isinstance(indices, int) else indices
        )
        return [copies[index] for index in chosen]

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return [
            copy.get_wrapper_attr(attr_name)
            if isinstance(copy, gymnasium.Env)
            else getattr(copy, attr_name)
            for copy in self._copies(indices)
        ]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        for copy in self._copies(indices):
            if isinstance(copy, gymnasium.Env):
                copy.set_wrapper_attr(attr_name, value)
            else:
                setattr(copy, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Indices = None, **options: Any
    ) -> list[Any]:
        return [method(*args, **options) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        def is_wrapped(env: object) -> bool:
            return isinstance(env, gymnasium.Wrapper) and (
                isinstance(env, wrapper_class) or is_wrapped(env.env)
            )

        return [is_wrapped(copy) for copy in self._copies(indices)]
