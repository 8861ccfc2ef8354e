"""Two consoles on a cable, from Python."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import framestep
from framestep import v1
from framestep.gym.pettingzoo import LinkedGameBoyEnv
from kit import GAME, ROOT, refused

DUEL = GAME.with_name("duel.gb")
OPENING = "start:2 none:10"


def test_each_console_is_stepped_read_and_granted(client: framestep.Client) -> None:
    link = framestep.Link(DUEL, model="dmg", task=v1.Task(score="rival_x"))
    game = client.run(DUEL, link=link, task=v1.Task(score="player_x"))

    seen = game.step(
        f"{OPENING} right:40 none:9", partner="none:1", partner_capture={"image": "rgb"}
    )

    assert seen.partner.score == int(seen.score) & ~1 > 40
    assert seen.partner.screen.array.shape == (144, 160, 3)
    assert game.console(2).status().model == v1.MODEL_DMG
    player = client.with_grant(game.console(2).grant("watch").token).session()
    assert player.observe().score == seen.partner.score
    with refused("PERMISSION_DENIED"):
        player.console(1).observe()
    with pytest.raises(framestep.InvalidError, match="first console"):
        framestep.Batch().step(game.console(2), "a:1")


def race(config: framestep.Config, max_episode_steps: int = 12) -> LinkedGameBoyEnv:
    return LinkedGameBoyEnv(
        DUEL,
        daemon=config,
        start=OPENING,
        actions=["none", "right", "right+a"],
        observation=["grey", "variables"],
        variables="rival_x",
        frame_stack=2,
        score="player_x",
        done="player_x > 100",
        idle_frames=5,
        max_episode_steps=max_episode_steps,
        render_mode="rgb_array",
    )


def test_the_parallel_environment_passes_pettingzoos_tests(config: framestep.Config) -> None:
    env = race(config, max_episode_steps=3)
    parallel_api_test(env, num_cycles=20)
    env.close()
    parallel_seed_test(lambda: race(config), num_cycles=5)


def test_each_player_has_its_own_reward_and_the_episode_ends_for_both(
    config: framestep.Config,
) -> None:
    env = race(config)
    env.reset(seed=1)
    while env.agents:
        seen, rewards, terminated, truncated, _ = env.step({"player_1": 0, "player_2": 1})
        assert rewards["player_1"] == 0 < rewards["player_2"]

    assert all(terminated.values()) and not any(truncated.values())
    assert seen["player_1"]["variables"][-1, 0] > 90 > seen["player_2"]["variables"][-1, 0]
    assert env.observation_space("player_1").contains(seen["player_1"])
    assert np.asarray(env.render()).shape == (144, 320, 3)
    env.close()


def test_a_long_idle_and_a_palette_hold_for_both_players(config: framestep.Config) -> None:
    red = [0xFF0000] * 4
    env = LinkedGameBoyEnv(
        DUEL, daemon=config, model="dmg", palette=red, idle_frames=5_000, render_mode="rgb_array"
    )
    _, infos = env.reset(seed=0)

    assert all(info["frame"] > 120 + 3_600 for info in infos.values())
    assert (np.asarray(env.render()) == (255, 0, 0)).all()
    env.close()


def test_the_example_agents_play_a_match(tmp_path: Path) -> None:
    programs = os.environ["FRAMESTEP_PROGRAMS"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    examples = ROOT / "client/python/examples"
    command = [f"{programs}/framestep", "eval", f"{examples}/duel.toml", "--seeds", "1..1"]
    command += ["--agent", "lookout", "--agent", "hopper"]
    variables = os.environ | {"PATH": path, "PYTHONPATH": str(examples.with_name("src"))}

    ran = subprocess.run([*command, "--out", tmp_path], env=variables, capture_output=True)

    assert ran.returncode == 0, ran.stderr
    runs = json.loads((tmp_path / "leaderboard.json").read_text())["runs"]
    ends = [(run["points"], run["status"]) for run in runs if run["agent"] == "lookout"]
    assert ends == [(1, "done"), (1, "done")]
