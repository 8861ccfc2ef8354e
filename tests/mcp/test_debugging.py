"""From a crash or a wrong value to its line."""

import shutil
from pathlib import Path

import pytest

from conftest import ROOT, Agent, Reply, Workspace


def crash(workspace: Workspace, agent: Agent, recording: bool = False) -> Reply:
    shutil.copytree(ROOT / "crates/demo/bugs", workspace.path / "src")
    agent("emulator_run", romPath=workspace.build("bugs"), recording=recording)
    inputs = [{"buttons": ["select"], "frames": 2}, {"buttons": [], "frames": 600}]
    return agent("emulator_step", inputs=inputs, includeImages=False)


@pytest.fixture
def hurt(workspace: Workspace, agent: Agent) -> Agent:
    shutil.copytree(ROOT / "crates/demo/game", workspace.path / "src")
    agent("emulator_run", romPath=workspace.build("healthy"))
    inputs = [{"buttons": ["start"], "frames": 2}, {"buttons": ["right"], "frames": 120}]
    agent("emulator_step", inputs=inputs, includeImages=False)
    return agent


def test_a_crash_comes_with_its_line_and_one_call_explains_it(
    workspace: Workspace, agent: Agent
) -> None:
    cause = crash(workspace, agent)["faults"][0]["cause"]
    assert (cause["file"], cause["function"]) == ("src/hint.c", "show_hint")
    assert "BUG: local_overrun" in cause["code"]

    explained = agent("emulator_explain")

    (fault,) = explained["faults"]
    assert fault["cause"] == cause
    assert fault["backtrace"] and fault["instructions"]
    assert [image.size for image in explained.images] == [(160, 144)]
    assert agent("emulator_explain", toFrame=100)["faults"] == []


def test_a_closed_session_and_an_archive_are_explained_too(
    workspace: Workspace, agent: Agent
) -> None:
    cause = crash(workspace, agent, recording=True)["faults"][0]["cause"]
    agent("emulator_recording", action="archive", outputPath="run.fsrec")
    agent("emulator_close")

    assert agent("emulator_explain")["faults"][0]["cause"] == cause
    assert "ROM" in agent.refused("emulator_explain", recording="run.fsrec")["error"]
    from_file = agent("emulator_explain", recording="run.fsrec", romPath="build/game.gbc")
    assert from_file["faults"][0]["cause"] == cause


def test_source_is_read_only_inside_the_workspace(
    workspace: Workspace, agent: Agent, tmp_path: Path
) -> None:
    crash(workspace, agent)
    outside = shutil.move(workspace.path / "src", tmp_path / "outside")
    (workspace.path / "door").symlink_to(outside)
    (workspace.path / "hint.c").symlink_to(Path(outside) / "hint.c")

    assert "code" not in agent("emulator_explain")["faults"][0]["cause"]
    for argument in [
        {"sourcePath": "door"},
        {"sourcePath": ".."},
        {"romPath": "hint.c"},
        {"symbolPaths": ["hint.c"]},
        {"recording": "../run.fsrec"},
    ]:
        assert agent.refused("emulator_explain", **argument)["reason"] == "outside_workspace"


def test_a_step_can_stop_on_a_hang(workspace: Workspace, agent: Agent) -> None:
    agent("emulator_run", romPath=workspace.build("bugs"))
    agent("emulator_step", buttons=["select", "a", "b", "left"], frames=2)

    stopped = agent("emulator_step", buttons=[], frames=600, stopOnError=True)

    assert (stopped["stopReason"], stopped["execution"]) == ("error", "known-partial")
    assert stopped["faults"][0]["cause"]["function"] == "fade_out"


def test_a_ram_seed_boots_afresh(workspace: Workspace, agent: Agent) -> None:
    rom = workspace.build("healthy")
    zeros = agent("emulator_run", romPath=rom, initialFrames=0)
    seeded = agent("emulator_run", romPath=rom, initialFrames=0, ramSeed=7)
    assert not seeded["reused"] and seeded["stateDigest"] != zeros["stateDigest"]


def test_why_names_the_line_that_wrote_a_variable(hurt: Agent) -> None:
    (write,) = hurt("emulator_why", variable="lives", madeTrue="lives < 3", limit=1)["writes"]
    assert (write["from"], write["to"], write["at"]["code"]) == (3, 2, "lives--;")
    assert "update_player" in write["backtrace"][1]
    assert "play_frame" in write["backtrace"][2]
    assert hurt.refused("emulator_why", variable="livse")["reason"] == "invalid_expression"


def test_code_shows_a_hit_what_ran_and_the_disassembly(hurt: Agent) -> None:
    hit = hurt("emulator_code", view="hit", place="hurt_player", variableNames=["lives"])["hit"]
    assert hit["variables"] == {"lives": 3}
    assert not hurt("emulator_code", view="hit", place="hurt_player", nth=2)["found"]
    assert "place or condition" in hurt.refused("emulator_code", view="hit")["error"]

    ran = hurt(
        "emulator_code", view="instructions", toFrame=hit["frame"], function="hurt_player", limit=3
    )
    assert (len(ran["frames"][0]["instructions"]), ran["nextSkip"]) == (3, 3)
    listing = hurt("emulator_code", view="disassembly", place="hurt_player")["listing"]
    assert "  ; lives--;" in listing


def test_a_routine_is_called_on_a_copy(hurt: Agent) -> None:
    before = hurt("emulator_status")["stateDigest"]
    arguments = {"routine": "add_score", "registers": {"a": 7.0}, "variableNames": ["score"]}

    assert hurt("emulator_call", set={"score": "$100"}, **arguments)["variables"] == {"score": 263}
    assert hurt("emulator_call", setBytes={"score": "0100"}, **arguments)["variables"]["score"] == 8
    assert "hex" in hurt.refused("emulator_call", stack="x", **arguments)["error"]
    assert hurt("emulator_status")["stateDigest"] == before


def test_video_memory_comes_as_a_picture(hurt: Agent) -> None:
    for view in ["tiles", "background", "window", "objects"]:
        drawn = hurt("emulator_draw", view=view)
        assert [image.size for image in drawn.images] == [(drawn["width"], drawn["height"])]


def test_coverage_names_what_never_ran_and_merges_with_a_later_run(
    workspace: Workspace, hurt: Agent
) -> None:
    played = hurt("emulator_coverage", outputFolder="first", limit=2)
    hurt("emulator_run", romPath="build/game.gbc", restart=True)
    title = hurt("emulator_coverage")
    both = hurt("emulator_coverage", mergePaths=[played["files"]["saved"]])

    assert "hurt_player" in title["functions"]["never"]
    assert "hurt_player" not in both["functions"]["never"]
    assert title["instructions"] < played["instructions"] == both["instructions"]
    assert [line[:4] for line in played["lines"]["never"]] == ["src/"] * 2
    assert "scenes" not in played.fields
    assert "/src/player.c" in (workspace.path / "first/lcov.info").read_text()


def test_coverage_writes_nothing_outside_the_workspace(workspace: Workspace, hurt: Agent) -> None:
    outside = workspace.path.parent / "page.html"
    outside.write_text("mine")
    (workspace.path / "coverage.html").symlink_to(outside)

    for folder in ("..", "."):
        refusal = hurt.refused("emulator_coverage", outputFolder=folder)
        assert refusal["reason"] == "outside_workspace"
    assert outside.read_text() == "mine"
