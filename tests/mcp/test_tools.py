"""What each tool promises."""

import json
import os
import re
from pathlib import Path
from typing import Any

import jsonschema
import pytest
from PIL import Image

from conftest import ROOT, Agent, Workspace


@pytest.fixture
def playing(workspace: Workspace, agent: Agent) -> Agent:
    agent("emulator_run", romPath=workspace.build("healthy"), recording={})
    agent("emulator_step", buttons=["right"], frames=60)
    return agent


def test_every_tool_has_a_plain_schema_and_is_in_the_guide(agent: Agent) -> None:
    tools = agent.portal.call(agent.client.list_tools).tools
    guide = (ROOT / "docs/agents.md").read_text()
    assert len(tools) == 33
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert len(json.dumps(listed)) <= 17_800
    for tool in tools:
        whole = agent("emulator_help", tool=tool.name).fields
        assert whole["description"].startswith(tool.description) and len(tool.description) > 20
        assert set(tool.input_schema["properties"]) <= set(whole["properties"])
        for schema in (tool.input_schema, whole):
            jsonschema.Draft202012Validator.check_schema(schema)
            assert not re.search(r'"\$ref"|null|anyOf|oneOf', json.dumps(schema))
            assert all("type" in argument for argument in schema["properties"].values())
        row = next(line for line in guide.splitlines() if line.startswith(f"| `{tool.name}`"))
        arguments = set(whole["properties"]) - {"session", "recording", "console"}
        if "sourcePath" in arguments:
            arguments -= {"branchId", "sourcePath", "romPath", "symbolPaths"}
        assert {name for name in arguments if f"`{name}`" not in row} == set()


def test_run_reuses_a_session_only_while_nothing_changed(
    workspace: Workspace, agent: Agent
) -> None:
    rom = workspace.build("healthy")
    first = agent("emulator_run", romPath=rom)["session"]
    agent("emulator_step", buttons=["right"], frames=30)

    again = agent(
        "emulator_run", romPath="build/game.gbc", cgb=True, initialFrames=5, recording=False
    )
    assert (again["reused"], again["session"], again["frame"]) == (True, first, 150)
    assert again["buttons"] == ["right"]
    for change in [{"cgb": False}, {}, {"restart": True}, {"recording": {}}, {"recording": False}]:
        assert not agent("emulator_run", romPath=rom, **change)["reused"], change
    workspace.build("moved")
    rebuilt = agent("emulator_run", romPath=rom)
    assert not rebuilt["reused"]
    assert agent("emulator_status")["openSessions"] == [rebuilt["session"]]


def test_symbols_are_read_again_on_each_run(workspace: Workspace, agent: Agent) -> None:
    rom = Path(workspace.build("healthy"))
    no_symbols = agent.refused("emulator_run", romPath=str(rom), symbolPaths=[], debugMode="source")
    assert no_symbols["reason"] == "no_symbols"
    agent("emulator_run", romPath=str(rom), symbolPaths=[])
    stepped = agent("emulator_step", buttons=["right"], frames=60)
    assert "symbolPaths" in agent.refused("emulator_debug", variableNames=["score"])["next"]

    os.utime(rom.with_suffix(".noi"), (0, 0))
    again = agent("emulator_run", romPath=str(rom), debugMode="source")

    assert (again["reused"], again["stateDigest"]) == (True, stepped["stateDigest"])
    assert "much older" in again["warnings"][0]
    assert agent("emulator_debug", variableNames=["lives"])["variables"]["lives"]["value"] == 3


def test_a_bad_rom_leaves_the_running_game_alone(workspace: Workspace, playing: Agent) -> None:
    (workspace.path / "empty.gb").touch()
    assert playing.refused("emulator_run", romPath="empty.gb")["reason"] == "invalid_rom"
    assert playing("emulator_status")["frame"] == 180


def test_a_bad_step_names_its_fault_and_runs_nothing(playing: Agent) -> None:
    mistakes: list[tuple[dict[str, Any], str]] = [
        ({"buttons": ["a"], "frames": 0}, "1 to 3600"),
        ({"buttons": ["a"], "frames": 3601}, "frames"),
        ({"buttons": ["a"], "frames": 1, "sampleCount": 9}, "sampleCount"),
        ({"buttons": ["a", "a"], "frames": 1}, "twice"),
        ({"buttons": ["jump"], "frames": 1}, "jump"),
        ({"frames": 1}, "buttons"),
        ({"buttons": [], "frames": 1, "durationMs": 5}, "durationMs"),
        ({"buttons": [], "frames": 1, "until": "scroe > 1"}, "score"),
    ]
    for arguments, named in mistakes:
        refusal = playing.refused("emulator_step", **arguments)
        assert named in refusal["error"] and refusal["execution"] == "pre-execution-rejected"
    assert playing("emulator_step", buttons=["left", "right"], frames=1.0)["frame"] == 181


def test_pictures_come_as_asked_and_change_nothing(playing: Agent) -> None:
    actions = playing("emulator_recording", action="status")["actions"]
    assert playing("emulator_observe", scale=3).images[0].size == (480, 432)
    assert playing("emulator_observe", includeImages=False).images == []
    assert playing("emulator_observe", imageLayout="contact-sheet").images[0].width >= 320
    assert playing("emulator_recording", action="status")["actions"] == actions

    sheet = playing("emulator_step", buttons=[], frames=10, imageLayout="contact-sheet")
    assert len(sheet.images) == 1 and min(sheet.images[0].size) >= 2 * 288
    blind = playing("emulator_step", buttons=[], frames=10, includeImages=False)
    assert (blind.images, blind["imageDelivery"]) == ([], "omitted")
    assert [sample["frame"] for sample in blind["samples"]] == [192, 195, 197, 200]


def test_a_step_that_stops_early_says_why_and_how_far(workspace: Workspace, agent: Agent) -> None:
    agent("emulator_run", romPath=workspace.build("healthy"), recording={"maxFrames": 400})
    died = agent("emulator_step", buttons=["right"], frames=600, until='event("death")')
    assert (died["execution"], died["conditionMet"]) == ("completed", True)
    assert died["events"][-1]["data"]["cause"] == "thorns"

    full = agent("emulator_step", buttons=[], frames=600)
    assert (full["stopReason"], full["advancedFrames"]) == ("limit", 400 - died["frame"])
    assert "stop" in agent.refused("emulator_step", buttons=[], frames=1)["next"]
    assert (
        agent("emulator_recording", action="stop", outcome="needs-review")["outcome"]
        == "needs-review"
    )
    assert agent("emulator_step", buttons=[], frames=1)["frame"] == 401


def test_a_crash_ends_a_step_and_a_still_picture_comes_once(
    workspace: Workspace, agent: Agent
) -> None:
    # The entry point is `jr` to itself, and then `rst $38` as all the rest.
    rom = bytearray(b"\xff" * 0x8000)
    rom[0x100:0x150] = b"\x18\xfe".ljust(0x50, b"\0")
    (workspace.path / "still.gb").write_bytes(rom)
    rom[0x100] = 0xFF
    (workspace.path / "crash.gb").write_bytes(rom)

    agent("emulator_run", romPath="still.gb")
    still = agent("emulator_step", buttons=[], frames=8)
    assert (len(still.images), still["repeatedFrames"]) == (1, [124, 126, 128])
    assert len(agent("emulator_step", buttons=[], frames=8, sampleCount=4).images) == 4

    agent("emulator_run", romPath="crash.gb", initialFrames=0, restart=True)
    crashed = agent("emulator_step", buttons=[], frames=600)
    assert crashed["crash"] == {"kind": "rst38_loop", "frame": 1, "at": "00:0100"}
    assert crashed["advancedFrames"] == 1 and "crashed" in crashed["next"]


def test_the_hardware_and_the_variables_can_be_read(playing: Agent) -> None:
    oam = playing(
        "emulator_inspect", view="oam", visibleOnly=True, limit=2, includeScanlineSummary=True
    )
    assert [sprite["visible"] for sprite in oam["objects"]] == [True, True]
    assert oam["scanlineSummary"]["linesOverLimit"] == []
    first = playing("emulator_inspect", view="oam")["objects"][0]
    raw = playing("emulator_inspect", view="memory", region="oam", offset=0, length=4)["hex"]
    assert list(bytes.fromhex(raw)[:3]) == [first["y"] + 16, first["x"] + 8, first["tile"]]
    assert len(playing("emulator_inspect", view="vram", length=8192, bank=0)["hex"]) == 16384
    assert len(playing("emulator_inspect", view="tilemap")["rows"]) == 18
    assert playing("emulator_inspect", view="registers")["sp"] >= 0xC000
    assert len(playing("emulator_inspect", view="palettes")["background"]) == 8
    assert playing("emulator_debug")["variables"]["lives"]["unsigned"] == 3
    assert "32" in playing.refused("emulator_debug", variableNames=["lives"] * 33)["error"]


def test_a_steps_span_brings_its_pictures_back(playing: Agent) -> None:
    step = playing("emulator_step", buttons=["right", "a"], frames=12)
    playing("emulator_step", buttons=[], frames=30)

    review = playing("emulator_review", **step["span"])

    assert review.images == step.images
    assert [(held["pressed"], held["frames"]) for held in review["inputs"]] == [(["a"], 12)]
    assert (
        playing("emulator_review", fromFrame=190, toFrame=192, maxImages=1).images
        == step.images[-1:]
    )


def test_a_restore_opens_a_branch_whose_inputs_export_in_pages(playing: Agent) -> None:
    saved = playing("emulator_checkpoint", action="save", label="walking")
    playing("emulator_step", buttons=["left"], frames=5)
    restored = playing("emulator_checkpoint", action="restore", checkpointId=saved["checkpointId"])
    assert (restored["frame"], restored["buttons"], restored["branchId"]) == (180, ["right"], 1)
    playing("emulator_step", buttons=["right"], frames=7)

    first = playing("emulator_recording", action="export", limit=3)
    rest = playing("emulator_recording", action="export", actionOffset=first["nextActionOffset"])

    actions = [
        action.get("buttons", action.get("frames")) for action in first["actions"] + rest["actions"]
    ]
    assert actions == [[], 120, ["right"], 60, 7] and "nextActionOffset" not in rest.fields
    assert playing("emulator_recording", action="export", branchId=0)["actions"][-1]["frames"] == 5


def test_forks_go_their_own_ways(playing: Agent) -> None:
    original = playing("emulator_status")["session"]
    one, two = (fork["session"] for fork in playing("emulator_fork", count=2)["sessions"])

    assert playing("emulator_step", buttons=["a"], frames=9)["session"] == two
    playing("emulator_step", buttons=[], frames=3, session=one)

    frames = [playing("emulator_status", session=each)["frame"] for each in (original, one, two)]
    assert frames == [180, 183, 189]
    assert [playing("emulator_close", session=one)["closed"] for _ in range(2)] == [True, False]


def test_a_clip_lasts_as_long_as_the_play_did(workspace: Workspace, playing: Agent) -> None:
    cuts = [{"startFrame": 60, "endFrame": 90}, {"startFrame": 150, "endFrame": 180}]
    clip = playing("emulator_clip", outputPath="clips/run.gif", cuts=cuts)

    with Image.open(workspace.path / "clips/run.gif") as gif:
        lasts = sum(gif.seek(index) or gif.info["duration"] for index in range(gif.n_frames))
    assert lasts == pytest.approx(1000 * clip["seconds"], abs=10) and 1.0 <= clip["seconds"] < 1.1


def test_an_archive_goes_out_and_comes_back(playing: Agent) -> None:
    playing("emulator_recording", action="stop", outcome="passed", reason="it walks")
    playing("emulator_recording", action="archive", outputPath="walk.fsrec")

    assert playing("emulator_verify", recording="walk.fsrec")["result"] == "unverifiable"
    assert (
        playing("emulator_verify", recording="walk.fsrec", romPath="build/game.gbc")["result"]
        == "verified"
    )
    assert (
        playing("emulator_report", recording="walk.fsrec", format="json")["report"]["frames"][
            "dropped"
        ]
        == 0
    )
    restored = playing("emulator_recording", action="restore", archivePath="walk.fsrec")
    assert (restored["outcome"], restored["frames"]) == ("passed", 180)
    assert len(playing("emulator_recording", action="list")["recordings"]) == 2


def test_two_linked_consoles_are_stepped_together_and_looked_at_apart(
    workspace: Workspace, agent: Agent
) -> None:
    rom = workspace.build("duel")
    agent("emulator_run", romPath=rom, link=rom, recording={})

    step = agent("emulator_step", play="start:2 none:10", partner="none:12 right:30")

    assert (step["execution"], step["advancedFrames"]) == ("completed", 42)
    assert step["partner"]["buttons"] == ["right"]
    seen = [agent("emulator_debug", variableNames=["player_x"], console=n) for n in (1, 2)]
    assert [each["variables"]["player_x"]["value"] for each in seen] == [40, 85]
    assert agent("emulator_why", variable="player_x", console=2)["writes"][0]["to"] == 85
