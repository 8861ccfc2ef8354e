import pickle
import threading
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

from framestep import Client, Config, Session, v1
from framestep.gym import EnvOptions, GameBoyEnv, GameBoyVectorEnv
from kit import GAME, Daemon, Relay, address_of, eventually, refused

WAIT, WALK, JUMP = range(3)


@pytest.fixture
def walk(config: Config) -> EnvOptions:
    """Walking right ends in the thorns."""
    return {
        "actions": ["none", "right", "right+a:8 right:16"],
        "start": "start:2 none:10",
        "score": "player_x",
        "done": "lives < 3",
        "variables": ["player_x", "lives"],
        "daemon": config,
    }


@pytest.fixture
def env(walk: EnvOptions) -> Iterator[GameBoyEnv]:
    with closing(GameBoyEnv(GAME, **walk)) as env:
        yield env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options",
    [
        {"idle_frames": 30, "render_mode": "rgb_array"},
        {"observation": "grey", "downscale": 2, "hold": 8},
        {"observation": "memory", "memory": [range(0xC000, 0xC100), range(0xFF80, 0xFFFF)]},
    ],
)
def test_gymnasiums_checker_passes(walk: EnvOptions, options: dict[str, Any]) -> None:
    with gymnasium.make("framestep.gym:GameBoy-v0", rom=GAME, **{**walk, **options}) as env:
        check_env(env.unwrapped)


def test_an_episode_is_what_a_session_plays(env: GameBoyEnv, game: Session) -> None:
    env.reset()
    rewards, terminated = 0.0, False
    while not terminated:
        screen, reward, terminated, _, info = env.step(WALK)
        rewards += reward

    game.step("start:2 none:10")
    end = game.step("right:600", until="lives < 3", image="rgb", variables="player_x")
    assert np.array_equal(screen, end.screen.array)
    assert (info["frame"], rewards) == (end.frame, end.variables["player_x"] - 40)
    with pytest.raises(ResetNeeded):
        env.step(WALK)


def test_functions_over_memory_pickle_and_cost_no_call(relay: Relay, relayed: Client) -> None:
    x = address_of("player_x")
    original = GameBoyEnv(
        GAME, actions=["right"], start="start:2 none:10", memory=range(x, x + 2),
        reward=lambda before, after: after.memory[x] - before.memory[x],
        done=lambda after: after.memory[x] > 80, daemon=relayed.config,
    )  # fmt: skip
    with closing(pickle.loads(pickle.dumps(original))) as env:
        assert relay.requests == []
        env.reset()
        relay.requests.clear()
        first, second = env.step(0), env.step(0)

        assert (first[1:3], second[1:3]) == ((36, False), (36, True))
        assert [rpc for rpc, _ in relay.requests] == ["StepStream"] * 2


def test_a_copy_of_a_running_environment_has_its_own_session(env: GameBoyEnv) -> None:
    env.reset()
    with closing(pickle.loads(pickle.dumps(env))) as copy:
        with pytest.raises(ResetNeeded):
            copy.step(WALK)
        copy.reset()
        assert copy.session.id != env.session.id
    assert env.step(WALK)[4]["frame"] == 156


def test_the_seed_decides_the_idle_frames(config: Config) -> None:
    with closing(GameBoyEnv(GAME, idle_frames=40, daemon=config)) as env:
        frames = [[env.reset(seed=seed)[1]["frame"] for seed in range(12)] for _ in range(2)]
    assert frames[0] == frames[1] and len(set(frames[0])) > 5
    assert min(frames[0]) >= 120 and max(frames[0]) <= 160


def test_episodes_can_begin_from_a_checkpoint_file(client: Client, config: Config) -> None:
    game = client.run(GAME, model="dmg")
    there = game.step("start:2 right:50", image="rgb")
    file = client.export_checkpoint(game.save_checkpoint()).data

    with closing(GameBoyEnv(GAME, checkpoint=file, daemon=config)) as env:
        assert np.array_equal(env.reset()[0], there.screen.array)


def test_an_opening_may_be_longer_than_one_step(config: Config) -> None:
    with closing(GameBoyEnv(GAME, start="a:1 none:1 " * 600, daemon=config)) as env:
        assert env.reset()[1]["frame"] == 1_320


@pytest.mark.filterwarnings("ignore:the global checksum")
def test_a_crashed_game_ends_its_episode(config: Config) -> None:
    rom = bytearray(GAME.read_bytes())
    rom[0x100] = 0xDD
    with closing(GameBoyEnv(rom, initial_frames=0, daemon=config)) as env:
        env.reset()
        assert env.step(0)[2] is True
        assert env.reset()[1]["frame"] == 0


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_equals_gymnasiums_own(walk: EnvOptions, mode: AutoresetMode) -> None:
    walk["variables"] = ["player_x", "beetle", "on_ground"]
    walk |= {"idle_frames": 5, "max_episode_steps": 5, "observation": "grey", "downscale": 4}
    ours = GameBoyVectorEnv(GAME, 4, autoreset_mode=mode, **walk)
    theirs = SyncVectorEnv([partial(GameBoyEnv, GAME, **walk)] * 4, autoreset_mode=mode)
    ends = np.zeros(2, int)

    with closing(ours), closing(theirs):
        assert ours.metadata["autoreset_mode"] == mode
        assert data_equivalence(ours.reset(seed=3), theirs.reset(seed=3), exact=True)
        for actions in np.random.default_rng(1).choice(3, (16, 4), p=[0.25, 0.65, 0.1]):
            step = ours.step(actions)
            assert data_equivalence(step, theirs.step(actions), exact=True)
            ends += step[2].sum(), step[3].sum()
            if mode == AutoresetMode.DISABLED and (mask := step[2] | step[3]).any():
                with pytest.raises(ResetNeeded):
                    ours.step(actions)
                resets = [envs.reset(options={"reset_mask": mask}) for envs in (ours, theirs)]
                assert data_equivalence(resets[0], resets[1], exact=True)
    assert ends.all()


def test_an_ended_episode_gives_its_last_observation_and_drops_no_action(
    walk: EnvOptions, env: GameBoyEnv
) -> None:
    first, _ = env.reset()
    alone = [env.step(WALK)]
    while not alone[-1][2]:
        alone.append(env.step(WALK))

    with closing(gymnasium.make_vec("framestep.gym:GameBoy-v0", 2, rom=GAME, **walk)) as envs:
        assert envs.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP
        envs.reset()
        steps = [envs.step(np.array([WALK, WAIT])) for _ in range(len(alone) + 1)]

    (screens, _, terminated, _, info), following = steps[-2:]
    assert terminated.tolist() == [True, False]
    assert np.array_equal(info["final_obs"][0], alone[-1][0])
    assert info["final_info"]["variables"]["lives"][0] == 2
    assert np.array_equal(screens[0], first)
    assert np.array_equal(following[0][0], alone[0][0])


def test_next_step_resets_travel_with_the_steps(
    walk: EnvOptions, relay: Relay, relayed: Client
) -> None:
    walk["daemon"] = relayed.config
    with closing(GameBoyVectorEnv(GAME, 2, autoreset_mode="NextStep", **walk)) as envs:
        envs.reset()
        while not envs.step([WALK, WAIT])[2][0]:
            pass
        relay.requests.clear()
        envs.step([WALK, WAIT])
        [(_, sent)] = relay.requests

    items = v1.StepStreamRequest.FromString(sent).items
    assert {item.WhichOneof("command") for item in items} == {"restore", "step"}


def test_a_restart_of_the_daemon_cuts_no_action_short(daemon: Daemon) -> None:
    def restart() -> None:
        eventually(lambda: session.status().busy)
        daemon.stop()
        daemon.start()

    action = " ".join(["none:3600"] * 10)
    with closing(GameBoyEnv(GAME, actions=[action], reward="1", daemon=daemon.address)) as env:
        env.reset()
        session, operator = env.session, threading.Thread(target=restart)
        operator.start()
        _, reward, _, _, info = env.step(0)
        operator.join()

    assert (info["frame"], reward) == (36_120, 36_000)


def test_reset_recovers_from_a_lost_session(env: GameBoyEnv) -> None:
    env.reset()
    env.session.close()
    with refused("SESSION_CLOSED"):
        env.step(WALK)
    assert env.reset()[1]["frame"] == 132


def test_environments_of_one_process_share_one_private_daemon() -> None:
    with closing(GameBoyEnv(GAME)) as one, closing(GameBoyEnv(GAME)) as other:
        one.reset()
        other.reset()
        assert one.client.config.address == other.client.config.address
        one.close()
        assert other.step(0)[4]["frame"] == 144


def test_environments_run_in_worker_processes(walk: EnvOptions) -> None:
    with closing(AsyncVectorEnv([partial(GameBoyEnv, GAME, **walk)] * 2, context="spawn")) as envs:
        envs.reset()
        rewards = envs.step(np.array([WALK, WAIT]))[1]
    assert rewards[0] > rewards[1] == 0


def test_mistakes_are_named(walk: EnvOptions, env: GameBoyEnv) -> None:
    mistakes: list[tuple[dict[str, Any], str]] = [
        ({"actions": ["jump"]}, "'jump'"),
        ({"actions": "right"}, "list"),
        ({"hold": 25}, "hold"),
        ({"observation": "memory"}, "needs ranges"),
        ({"downscale": 3}, "1, 2, 4 or 8"),
        ({"done": "lives == 3", "idle_frames": 99}, "before the first action"),
    ]
    for options, words in mistakes:
        with refused("INVALID_ARGUMENT", words):
            GameBoyEnv(GAME, **{**walk, **options}).reset(seed=0)
    env.reset()
    with refused("INVALID_ARGUMENT", "0 to 2"):
        env.step(-1)
    assert env.step(WAIT)[4]["frame"] == 156


def test_a_reset_begins_one_episode_at_a_given_checkpoint(env: GameBoyEnv, tmp_path: Path) -> None:
    usual = env.reset()
    there = env.step(WALK)
    saved, file = env.session.save_checkpoint(), tmp_path / "there.fsstate"
    env.client.export_checkpoint(saved, file)
    following = env.step(WALK)

    for start in (saved, file, str(file), file.read_bytes()):
        assert data_equivalence(env.reset(options={"checkpoint": start}), (there[0], there[4]))
        assert data_equivalence(env.step(WALK), following)
    assert data_equivalence(env.reset(), usual)


def test_each_copy_may_be_reset_to_its_own_checkpoint(walk: EnvOptions, client: Client) -> None:
    game, files = client.run(GAME), []
    for _ in range(5):
        game.step("start:2 none:98")
        files.append(client.export_checkpoint(game.save_checkpoint()).data)

    walk["max_episode_steps"] = 1
    with closing(GameBoyVectorEnv(GAME, 3, **walk)) as envs:

        def frames(**options: object) -> list[int]:
            return list(envs.reset(options=options)[1]["frame"])

        assert frames(checkpoint=[files[0], None, files[1]]) == [220, 132, 320]
        assert frames(checkpoint=files[2], reset_mask=np.array([False, True, False])) == [0, 420, 0]
        info = envs.step([WAIT] * 3)[4]
        assert list(info["final_info"]["frame"]) == [244, 444, 344]
        assert list(info["frame"]) == [132] * 3
        assert [frames(checkpoint=file)[2] for file in files] == [220, 320, 420, 520, 620]
        assert sorted(kept.frame for kept in envs.client.checkpoints(mine=True)) == [132, 620]
        owner = envs.client.config
    with Client(owner) as again:
        assert again.checkpoints(mine=True) == []


def test_a_bad_reset_is_refused_by_name_and_the_episode_goes_on(
    walk: EnvOptions, env: GameBoyEnv, client: Client
) -> None:
    other_model = client.run(GAME, model="dmg").save_checkpoint()
    other_rom = client.run(GAME.with_name("slow.gb")).save_checkpoint()
    mistakes: list[tuple[dict[str, Any], str, str]] = [
        ({"chekpoint": b""}, "INVALID_ARGUMENT", "'chekpoint'; did you mean checkpoint"),
        ({"checkpoint": 3}, "INVALID_ARGUMENT", "not int"),
        ({"checkpoint": b"no state"}, "INVALID_FILE", "checkpoint"),
        ({"checkpoint": other_model}, "INVALID_ARGUMENT", "other model"),
        ({"checkpoint": other_rom}, "INVALID_ARGUMENT", "another ROM"),
    ]
    with closing(GameBoyVectorEnv(GAME, 2, **walk)) as envs:
        for each in (env, envs):
            each.reset()
            for options, reason, words in mistakes:
                with refused(reason, words):
                    each.reset(options=options)
        with refused("INVALID_ARGUMENT", "list of 2"):
            envs.reset(options={"checkpoint": [None]})
        assert env.step(WAIT)[4]["frame"] == envs.step([WAIT] * 2)[4]["frame"][1] == 156


def test_a_vector_gives_arrays_of_variables_as_numbers(walk: EnvOptions) -> None:
    walk |= {"variables": ["status_bar", "leaves"], "max_episode_steps": 1}
    with closing(GameBoyVectorEnv(GAME, 2, **walk)) as envs:
        infos = [envs.reset()[1], envs.step([WALK, WAIT])[4]]
        listed = envs.sessions[1].variables("status_bar", "leaves")

    for info in (*infos, infos[1]["final_info"]):
        bar, leaves = info["variables"]["status_bar"], info["variables"]["leaves"]
        assert (bar.shape, bar.dtype.kind, leaves.shape) == ((2, 20), "i", (2, 4))
        assert not leaves.dtype.hasobject
    assert list(infos[1]["variables"]["status_bar"][1]) == listed["status_bar"]
    assert list(infos[1]["variables"]["leaves"]["x"][1]) == [leaf["x"] for leaf in listed["leaves"]]
