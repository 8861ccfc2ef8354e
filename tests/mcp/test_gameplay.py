"""Playing by words, and the tools that change, search and test a game."""

import json

import pytest

from conftest import Agent, Workspace


def into_the_house(workspace: Workspace, agent: Agent) -> None:
    calls = [
        ("emulator_run", {"romPath": workspace.build("errand3"), "describe": True}),
        ("emulator_step", {"play": "start:2 none:90", "describe": True}),
        ("emulator_act", {"action": "choose", "target": "New game"}),
        ("emulator_act", {"action": "read"}),
        ("emulator_act", {"action": "talk", "target": "gardener"}),
        ("emulator_act", {"action": "choose", "target": "Yes"}),
        ("emulator_act", {"action": "read"}),
        ("emulator_act", {"action": "walk", "target": "scene_house"}),
    ]
    replies = [agent(tool, **arguments) for tool, arguments in calls]
    assert not any(reply.images for reply in replies)
    assert replies[0]["description"]["waitsFor"] == ["start"]
    assert replies[1]["events"][0]["name"] == "said"
    assert replies[3]["said"][0] == "The radishes are gone!"
    assert replies[-1]["events"][0]["data"] == {"from": "scene_yard", "to": "scene_house"}
    assert replies[-1]["description"]["triggers"][1]["leadsTo"] == ["scene_cliff"]
    assert max(len(json.dumps(reply["description"])) for reply in replies) < 1_500


def test_what_was_played_by_words_is_a_test_that_survives_a_rebuild(
    workspace: Workspace, agent: Agent
) -> None:
    into_the_house(workspace, agent)
    here = agent("emulator_checkpoint", action="save")["checkpointId"]
    agent("emulator_change", action="reboot")
    agent("emulator_checkpoint", action="restore", checkpointId=here)
    path = "tests/house.scenario.toml"

    mistaken = agent("emulator_scenario", action="save", path=path, expect=["("])
    assert not mistaken["passed"] and "path" not in mistaken.fields
    assert not agent("emulator_scenario", action="run")["passed"]
    saved = agent("emulator_scenario", action="save", path=path, expect=['scene == "scene_house"'])
    text = (workspace.path / path).read_text()
    assert saved["passed"] and 'walk_to = "scene_house"' in text and "reboot" not in text
    assert "new file" in agent.refused("emulator_scenario", action="save", path=path)["error"]

    workspace.build("errand4")
    assert agent("emulator_scenario", action="run")["passed"]
    (workspace.path / path).write_text(text.replace('"Yes"', '"No"'))
    failed = agent("emulator_scenario", action="run", path="tests")
    assert not failed["passed"] and "It is locked." in failed["failures"][0]["explanation"]


def test_a_step_repeats_its_shorthand_and_returns_variables(
    workspace: Workspace, agent: Agent
) -> None:
    agent("emulator_run", romPath=workspace.build("healthy"))
    step = agent("emulator_step", play="right+a:8 none:2", repeat=3, variableNames=["lives"])
    assert (step["advancedFrames"], step["variables"]) == (30, {"lives": 3}) and step.images
    assert "BUTTONS:FRAMES" in agent.refused("emulator_step", play="right")["error"]
    agent.refused("emulator_step", play="a:1", frames=1)


def test_pokes_watches_reboots_and_the_battery_save(workspace: Workspace, agent: Agent) -> None:
    rom = workspace.build("healthy")
    agent("emulator_run", romPath=rom)
    agent("emulator_step", play="start:2 none:10")
    agent.refused("emulator_change", action="poke", set={"lives": 1, "scroe": 1})
    assert agent("emulator_debug", variableNames=["lives"])["variables"]["lives"]["value"] == 3
    agent("emulator_change", action="poke", set={"lives": 1, "score": "$100"})
    agent("emulator_change", action="watch", watches=["left=lives"])
    events = agent("emulator_step", play="right:120 none:300", includeImages=False)["events"]
    assert {"from": 1, "to": 0} in [event.get("data") for event in events]
    assert agent("emulator_scenario", action="save", path="a.scenario.toml", expect=["lives == 0"])[
        "passed"
    ]

    agent("emulator_change", action="battery", outputPath="game.sav")
    agent("emulator_run", romPath=rom, save="game.sav")
    agent("emulator_change", action="reboot")
    best = agent("emulator_step", play="none:60", variableNames=["best_score"])["variables"]
    assert best["best_score"] >= 256


def test_a_search_gives_a_name_that_the_next_run_knows(workspace: Workspace, agent: Agent) -> None:
    rom = workspace.build("healthy")
    agent("emulator_run", romPath=rom, symbolPaths=[])
    assert "--" not in json.dumps(agent("emulator_debug").fields)
    agent("emulator_step", play="start:2 none:10")
    agent("emulator_search", clues=[3])
    assert agent("emulator_search", clues=["987654321"])["count"] == 0
    agent("emulator_step", play="right:120 none:200")
    found = agent("emulator_search", clues=["fell", "2"])
    pick = found["candidates"][0]["variable"]
    output = "build/game.data.json"
    agent("emulator_search", clues=["same"], name="hearts", pick=pick, outputPath=output)

    assert agent("emulator_run", romPath=rom)["reused"]
    step = agent("emulator_step", play="right:120 none:200", variableNames=["hearts", "lives"])
    assert step["variables"] == {"hearts": 1, "lives": 1}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_codex_gets_pictures_with_no_structured_content(workspace: Workspace, mode: str) -> None:
    with workspace.serve(mode, name="codex-mcp-client") as agent:
        assert agent("emulator_run", romPath=workspace.build("healthy"))["frame"] == 120
        seen = agent.portal.call(agent.client.call_tool, "emulator_observe", {})
    assert seen.structured_content is None
    assert [part.type for part in seen.content] == ["text", "image"]


def test_whole_numbers_take_any_spelling_and_results_fit_a_model(
    workspace: Workspace, agent: Agent
) -> None:
    agent("emulator_run", romPath=workspace.build("healthy"), recording=False, ramSeed=7.0)
    first = agent("emulator_inspect", view="memory", region="rom", offset=16.0, length=16384)
    assert (first["length"], first["nextOffset"]) == (8192, 8208)
    names = [f"${address:04X}:u8[4096]" for address in range(0x100, 0x110)]
    flood = agent("emulator_step", play="none:1", variableNames=names, includeImages=False)
    assert len(json.dumps(flood.fields, separators=(",", ":"))) < 37_000
    assert flood["advancedFrames"] == 1 and "variables is cut short" in flood["warnings"][-1]
