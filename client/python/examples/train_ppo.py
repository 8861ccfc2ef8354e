"""Trains PPO to run through the demo game from its pictures, and plots that against random play.

pip install stable-baselines3 matplotlib
python train_ppo.py framestep-demo/radish-run.gb curve.png
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import pyplot
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecMonitor

from framestep.gym import GameBoyVectorEnv
from framestep.gym.sb3 import VecEnv

ACTIONS = ["left", "none", "right", "right+a"]
COPIES, STEPS_IN_A_ROUND, ROUNDS = 32, 16_384, 12
# Rewards near 1 suit PPO's defaults.
PIXELS_IN_A_POINT = 100


def make_envs(rom: str, seed: int) -> Any:
    """An episode ends at the first hurt. Idle frames and sticky actions defeat a fixed route."""
    envs = GameBoyVectorEnv(
        rom,
        COPIES,
        in_process=True,
        start="start:2 none:10",
        actions=ACTIONS,
        frames=8,
        observation="grey",
        downscale=4,
        frame_stack=2,
        channel_axis="first",
        score=f"player_x / {PIXELS_IN_A_POINT}",
        done="lives < 3",
        max_episode_steps=150,
        idle_frames=30,
        sticky_actions=0.05,
    )
    monitored = VecMonitor(VecEnv(envs))
    monitored.seed(seed)
    return monitored


def distances(envs: Any, policy: Callable[[Any], Any]) -> list[float]:
    """How many pixels each copy gains in one episode."""
    screens, gained = envs.reset(), dict[int, float]()
    while len(gained) < COPIES:
        screens, _, dones, infos = envs.step(policy(screens))
        for copy in np.flatnonzero(dones):
            gained.setdefault(int(copy), infos[copy]["episode"]["r"] * PIXELS_IN_A_POINT)
    return list(gained.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rom")
    parser.add_argument("picture")
    options = parser.parse_args()
    trial, generator = make_envs(options.rom, seed=1000), np.random.default_rng(0)
    chance = np.mean(distances(trial, lambda _: generator.integers(len(ACTIONS), size=COPIES)))
    print(f"random play: {chance:.0f} pixels")

    envs = make_envs(options.rom, seed=0)
    model = PPO("CnnPolicy", envs, n_steps=64, batch_size=256, n_epochs=4, ent_coef=0.01, seed=0)
    steps, rounds = [], []
    for _ in range(ROUNDS):
        model.learn(STEPS_IN_A_ROUND, reset_num_timesteps=False)
        steps.append(model.num_timesteps)
        rounds.append(distances(trial, lambda screens: model.predict(screens)[0]))
        print(f"{steps[-1]} steps: {np.mean(rounds[-1]):.0f} pixels", flush=True)

    figure, axes = pyplot.subplots(figsize=(7, 3.5), layout="constrained")
    axes.plot(steps, np.mean(rounds, axis=1), label=f"PPO, mean of {COPIES} episodes")
    axes.fill_between(
        steps, *np.quantile(rounds, [0.25, 0.75], axis=1), alpha=0.2, label="Quartiles"
    )
    axes.axhline(chance, color="grey", linestyle="--", label="Random play")
    axes.set(xlabel="Steps of training", ylabel="Pixels gained in an episode", xlim=0, ylim=0)
    axes.legend()
    figure.savefig(options.picture)


if __name__ == "__main__":
    main()
