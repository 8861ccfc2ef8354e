import subprocess
import sys
from pathlib import Path
from typing import Any

import minari
import numpy as np
import pytest

from framestep import Client, OptionError, v1
from framestep.dataset import BUTTONS, export_minari
from kit import GAME, ROOT, refused


@pytest.fixture(autouse=True)
def datasets(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


def record(client: Client, path: Path, inputs: list[str], **options: Any) -> tuple[Any, list[Any]]:
    """Gives the first picture and each step's reply."""
    with client.run(GAME, record=True, **options) as game:
        first = game.observe(image="rgb").screen.array
        steps = [game.step(held, image="rgb") for held in inputs]
        client.export_recording(game.stop_recording().recording_id, to=path)
    return first, steps


def test_minari_loads_what_the_agent_saw_did_and_earned(client: Client, tmp_path: Path) -> None:
    inputs = ["start:2", *["right:3", "a+right:2"] * 20, "right:900"]
    task = v1.Task(score="score", done="frames() >= 150")
    first, steps = record(client, tmp_path / "a.fsrec", inputs, task=task)
    record(client, tmp_path / "b.fsrec", ["left:5"], task=task)

    export_minari("radish/runs-v0", [tmp_path / "a.fsrec", tmp_path / "b.fsrec"], rom=GAME)

    dataset = minari.load_dataset("radish/runs-v0")
    ended, left = dataset.iterate_episodes()
    assert (dataset.total_episodes, dataset.total_steps) == (2, len(inputs) + 1)
    assert np.array_equal(ended.observations, [first, *(step.screen.array for step in steps)])
    assert list(ended.rewards) == [step.reward for step in steps] and ended.rewards.sum() > 0
    assert list(ended.infos["frame"]) == [120, *(step.frame for step in steps)]
    held = ["+".join(np.compress(action, BUTTONS)) for action in ended.actions]
    assert held == [text.split(":")[0] for text in inputs]
    assert dataset.action_space.contains(ended.actions[0])
    assert list(ended.terminations) == [False] * (len(inputs) - 1) + [True]
    assert not ended.truncations.any()
    assert (list(left.terminations), list(left.truncations)) == ([False], [True])
    assert "radish/runs-v0" in minari.list_local_datasets()


def test_the_command_cuts_even_steps_and_rewards_a_score(client: Client, tmp_path: Path) -> None:
    record(client, tmp_path / "a.fsrec", ["start:2", "right:200"], initial_frames=100)
    command = [sys.executable, "-m", "framestep.dataset", "walk-v0", str(tmp_path / "a.fsrec")]
    command += ["--frame-skip=50", "--score=player_x", "--observation=grey", "--downscale=2"]

    subprocess.run([*command, f"--rom={GAME}"], check=True, cwd=ROOT / "client/python/src")

    (episode,) = minari.load_dataset("walk-v0")
    assert list(episode.infos["frame"]) == [0, 50, 100, 150, 200, 250, 300, 302]
    assert episode.observations.shape == (8, 72, 80)
    assert episode.actions[2, BUTTONS.index("start")] and episode.rewards[3] == 75


def test_a_refusal_names_the_archive_and_leaves_no_dataset(
    client: Client, tmp_path: Path, datasets: Path
) -> None:
    good, cut = tmp_path / "good.fsrec", tmp_path / "cut.fsrec"
    record(client, good, ["right:5"])
    cut.write_bytes(good.read_bytes()[:-40])

    with refused("INVALID_FILE", "cut.fsrec"):
        export_minari("bad-v0", [good, cut], rom=GAME)
    with refused("CANNOT_REPLAY", "ROM"):
        export_minari("bad-v0", [good])
    with refused("INVALID_EXPRESSION", "history"):
        export_minari("bad-v0", [good], rom=GAME, score="highest(score)")
    with pytest.raises(OptionError, match="dataset id"):
        export_minari("../bad", [good], rom=GAME)
    assert list(datasets.iterdir()) == []
