"""Environments in process, and the options that training code asks for."""

import io
import pickle
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pyboy
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers

import framestep.pyboy
from framestep import Client, Config, InvalidError, v1
from framestep.gym import GameBoyEnv, GameBoyVectorEnv, ThreadedVectorEnv
from framestep.gym._vec_env import VecEnvMethods
from kit import GAME, address_of, command, ips, refused, state_of

WAIT, WALK, JUMP = range(3)
WALKING: dict[str, Any] = {
    "actions": ["none", "right", "right+a:8 right:16"],
    "start": "start:2 none:10",
    "score": "player_x",
    "done": "lives < 3",
    "variables": ["player_x", "lives"],
}


def local(**options: Any) -> GameBoyEnv:
    return GameBoyEnv(GAME, in_process=True, **WALKING | options)


def play(envs: Any, steps: int = 12) -> list[Any]:
    actions = np.random.default_rng(1).integers(3, size=(steps, envs.num_envs))
    with closing(envs):
        return [envs.reset(seed=3), *map(envs.step, actions)]


def pyboy_playing(module: Any = pyboy) -> Any:
    emulator = module.PyBoy(io.BytesIO(GAME.read_bytes()), window="null", sound_emulated=False)
    emulator.tick(120)
    emulator.button("start", 2)
    emulator.tick(30)
    return emulator


@pytest.mark.parametrize(
    "options",
    [
        {"idle_frames": 20, "sticky_actions": 0.3, "max_episode_steps": 5, "ram_seed": 4},
        {"observation": "grey", "downscale": 2, "frame_stack": 3, "channel_axis": "first"},
        {"model": "dmg", "palette": [0xE0F8D0, 0x88C070, 0x346856, 0], "reward": "coins"},
        {"palette": "pyboy", "freeze": "lives=3", "patches": ips(0x7FF0, b"hi")},
        {
            "observation": ["rgb", "memory", "variables"],
            "memory": [range(0xC100, 0xC200), range(0xFF80, 0xFF90)],
            "info": ["memory", "events"],
            "watches": [
                v1.Watch(changes="coins"),
                v1.Watch(reaches="add_score", capture=["score"]),
            ],
            "reward": lambda before, after: after.frame - before.frame + len(after.events),
        },
    ],
)
def test_a_daemon_and_any_number_of_threads_give_the_same(
    config: Config, options: dict[str, Any]
) -> None:
    remote = GameBoyVectorEnv(GAME, 4, daemon=config, **WALKING | options)
    expected = play(remote)
    assert all(remote.observation_space.contains(step[0]) for step in expected)
    for threads in 1, 3:
        envs = GameBoyVectorEnv(GAME, 4, in_process=True, threads=threads, **WALKING | options)
        assert data_equivalence(play(envs), expected, exact=True)


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes_in_process() -> None:
    options: dict[str, Any] = {
        "observation": ["grey", "variables"],
        "frame_stack": 2,
        "render_mode": "rgb_array",
    }
    with gymnasium.make("framestep.gym:LocalGameBoy-v0", rom=GAME, **WALKING | options) as env:
        check_env(env.unwrapped)
        check_env(pickle.loads(pickle.dumps(env.unwrapped)), skip_render_check=True)


def test_gymnasiums_vector_wrappers_take_the_local_id() -> None:
    envs: Any = gymnasium.make_vec("framestep.gym:LocalGameBoy-v0", 3, rom=GAME, **WALKING)
    envs = wrappers.FlattenObservation(wrappers.GrayscaleObservation(envs))
    envs = wrappers.RecordEpisodeStatistics(wrappers.NormalizeObservation(envs))
    steps = play(envs, 40)[1:]
    assert steps[0][0].shape == (3, 144 * 160)
    assert any("episode" in info for *_, info in steps)


def test_a_stack_holds_the_last_pictures_and_begins_full() -> None:
    plain, stacked = (
        local(observation="grey", **more)
        for more in ({}, {"frame_stack": 3, "channel_axis": "last"})
    )
    first, _ = plain.reset(), stacked.reset()
    second, stack = plain.step(WALK)[0], stacked.step(WALK)[0]
    assert np.array_equal(stack, np.dstack([first[0], first[0], second]))
    assert not np.array_equal(first[0], second)


def test_a_sticky_action_repeats_the_one_before() -> None:
    env = local(sticky_actions=1)
    env.reset()
    assert env.step(WALK)[1] > 0 and env.step(WAIT)[1] > 0
    env.reset()
    assert env.step(WAIT)[1] == env.step(WALK)[1] == 0


@pytest.mark.parametrize("in_process", [True, False])
def test_episodes_begin_at_states_that_pyboy_saved(config: Config, in_process: bool) -> None:
    emulator, states, places = pyboy_playing(), [], []
    for _ in range(2):
        emulator.button("right", 10)
        emulator.tick(20)
        states.append(state_of(emulator))
        places.append(emulator.memory[address_of("player_x")])
    where: Any = {"in_process": True} if in_process else {"daemon": config}
    env = GameBoyEnv(GAME, checkpoint=states, palette="pyboy", variables="player_x", **where)
    with closing(env):
        infos = [env.reset(seed=seed)[1] for seed in range(8)]
        screen, _ = env.reset(options={"start": 1})
        with pytest.raises(InvalidError, match="start 2 is not one of 0 to 1"):
            env.reset(options={"start": 2})
    assert {(it["start"], it["variables"]["player_x"]) for it in infos} == {*enumerate(places)}
    assert np.array_equal(screen, emulator.screen.ndarray[..., :3])


def test_a_refusal_in_process_has_the_daemons_reason(client: Client, tmp_path: Path) -> None:
    rom, tama5 = GAME.read_bytes(), tmp_path / "tama5.gb"
    tama5.write_bytes(rom[:0x147] + b"\xfd" + rom[0x148:])
    pair = client.run(GAME, link=framestep.Link(GAME))
    linked = client.export_checkpoint(pair.save_checkpoint()).data
    newer = linked[:8] + b"\xff" + linked[9:]

    with refused("UNSUPPORTED_MAPPER"):
        GameBoyEnv(tama5, in_process=True).reset()
    with refused("CHECKPOINT_MISMATCH", "two linked consoles"):
        local(checkpoint=[linked]).reset()
    with refused("NEWER_FORMAT"):
        local(checkpoint=[newer]).reset()


def test_a_state_from_training_goes_on_in_a_daemon(client: Client) -> None:
    env = local()
    env.reset()
    env.step(WALK)
    game = client.run(GAME)
    game.restore(client.import_checkpoint(env.save_state()))
    assert np.array_equal(game.step("right:24", image="rgb").screen.array, env.step(WALK)[0])


@pytest.mark.parametrize("in_process", [True, False])
def test_chosen_episodes_leave_archives_that_verify(
    config: Config, in_process: bool, tmp_path: Path
) -> None:
    where: Any = {"in_process": True} if in_process else {"daemon": config}
    where |= {"record_to": tmp_path, "record_when": lambda it: it.terminated, "idle_frames": 9}
    with closing(GameBoyVectorEnv(GAME, 2, **WALKING | where)) as envs:
        envs.reset(seed=0)
        while not (step := envs.step([WAIT, WALK]))[2].any():
            pass
    (archive,) = tmp_path.iterdir()

    report = command("verify", archive, "--rom", GAME)

    assert archive.name.startswith("episode-000000-copy-1-")
    assert report["result"] == "verified"
    assert report["task"]["score"] == step[4]["final_info"]["score"][1]


class Explorer(gymnasium.Env[Any, Any]):
    """As users write one: it has an emulator, and remembers where it has been."""

    def __init__(self) -> None:
        self.observation_space = gymnasium.spaces.Box(0, 255, (144, 160, 4), np.uint8)
        self.action_space = gymnasium.spaces.Discrete(3)
        self.pyboy = pyboy_playing(framestep.pyboy)
        self.start, self.seen = state_of(self.pyboy), set[int]()

    def reset(self, **options: Any) -> Any:
        super().reset(**options)
        self.pyboy.load_state(io.BytesIO(self.start))
        self.seen.clear()
        return self.pyboy.screen.ndarray.copy(), {}

    def step(self, action: int) -> Any:
        self.pyboy.button(["left", "right", "a"][action], int(self.np_random.integers(4, 12)))
        self.pyboy.tick(24)
        is_new = (place := self.pyboy.memory[address_of("player_x")]) not in self.seen
        self.seen.add(place)
        return self.pyboy.screen.ndarray.copy(), float(is_new), len(self.seen) > 3, False, {}


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_users_own_class_steps_on_threads_as_it_would_in_turn(mode: AutoresetMode) -> None:
    expected = play(SyncVectorEnv([Explorer] * 5, autoreset_mode=mode))
    found = play(ThreadedVectorEnv([Explorer] * 5, threads=3, autoreset_mode=mode))
    assert any(step[2].any() for step in expected[1:])
    assert data_equivalence(found, expected, exact=True)


def test_a_vec_env_reports_an_end_as_stable_baselines3_expects() -> None:
    envs = VecEnvMethods(GameBoyVectorEnv(GAME, 2, in_process=True, max_episode_steps=1, **WALKING))
    first = envs.reset()
    envs.step_async(np.array([WAIT, WALK]))
    screens, rewards, dones, infos = envs.step_wait()
    assert np.array_equal(screens, first) and dones.all() and rewards[1] > rewards[0]
    assert infos[1]["TimeLimit.truncated"] and infos[1]["score"] > envs.reset_infos[1]["score"]
    assert not np.array_equal(infos[1]["terminal_observation"], first[1])

    own = VecEnvMethods(ThreadedVectorEnv([Explorer] * 2, autoreset_mode="SameStep"))
    own.set_attr("seen", {1}, indices=1)
    assert own.get_attr("seen") == [set(), {1}]
    with pytest.raises(InvalidError, match="SameStep"):
        VecEnvMethods(ThreadedVectorEnv([Explorer]))
