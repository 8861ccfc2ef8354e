"""The calls with which agents play a build, and retest the next one."""

from collections.abc import Callable

import pytest

from conftest import Agent, Reply, Workspace


def play_the_route(agent: Agent) -> list[Reply]:
    return [
        agent("emulator_step", buttons=["right"], frames=12),
        agent("emulator_step", buttons=["right", "a"], frames=8, sampleCount=4),
        agent("emulator_step", buttons=[], frames=1),
    ]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_route_is_played_and_then_retested_on_a_new_build(
    workspace: Workspace, mode: str
) -> None:
    with workspace.serve(mode) as agent:
        rom = workspace.build("healthy", "build/playtest-before.gbc")
        first_rom = agent("rom_inspect", romPath=rom)
        booted = agent("emulator_run", romPath=rom, restart=True, initialFrames=120, recording={})
        title = agent("emulator_observe")
        before = play_the_route(agent)

        first_close = agent("emulator_close")
        rom = workspace.build("moved", "build/playtest-after.gbc")
        second_rom = agent("rom_inspect", romPath=rom)
        agent("emulator_run", romPath=rom, restart=True, initialFrames=120, recording={})
        after = play_the_route(agent)
        second_close = agent("emulator_close")

        assert (first_rom["size"], first_rom["mapper"], first_rom["logoValid"]) == (
            32768,
            "MBC5",
            True,
        )
        assert booted["romSha256"] == first_rom["sha256"] != second_rom["sha256"]
        assert (booted["frame"], title["frame"], title.images[0].size) == (120, 120, (160, 144))
        for route in before, after:
            assert [step["execution"] for step in route] == ["completed"] * 3
            assert [step["buttons"] for step in route] == [["right"], ["a", "right"], []]
            assert [len(step.images) for step in route] == [4, 4, 1]
            sampled = [sample["frame"] for step in route for sample in step["samples"]]
            assert sampled == [123, 126, 129, 132, 134, 136, 138, 140, 141]
        assert before[-1].images[0] == after[-1].images[0] != title.images[0]
        assert before[-1]["stateDigest"] != after[-1]["stateDigest"]
        for closed in first_close, second_close:
            verdict = agent("emulator_verify", recording=closed["archivePath"])
            assert (verdict["result"], verdict["frames"]) == ("verified", 141)


def test_a_tap_is_two_steps_or_one_list_of_inputs(workspace: Workspace, agent: Agent) -> None:
    rom = workspace.build("healthy")
    agent("emulator_run", romPath=rom)
    assert len(agent("emulator_step", buttons=["a"], frames=2, sampleCount=2).images) == 2
    released = agent("emulator_step", buttons=[], frames=1, sampleCount=1)

    agent("emulator_run", romPath=rom, restart=True)
    tap = [{"buttons": ["a"], "frames": 2}, {"buttons": [], "frames": 1}]
    assert agent("emulator_step", inputs=tap)["stateDigest"] == released["stateDigest"]


def test_a_slowdown_is_found_by_playing_the_last_route_on_the_new_build(
    workspace: Workspace, agent: Agent, into_the_orchard: Callable[[Agent], Reply]
) -> None:
    agent("emulator_run", romPath=workspace.build("healthy"), recording={})
    assert agent("emulator_mark", label="title")["recorded"]
    assert agent("emulator_event", name="looks_fine", data={"by": "agent"})["recorded"]
    end = into_the_orchard(agent)["frame"]

    agent("emulator_run", romPath=workspace.build("slow"), recording={})
    played = agent("emulator_play")

    assert (played["execution"], played["frame"], played["differingPictures"]) == (
        "completed",
        end,
        1,
    )
    comparison = agent("emulator_compare", outputPath="reports/compare.html")
    assert comparison["regressed"] and "orchard" in comparison["report"]
    assert "<html" in (workspace.path / "reports/compare.html").read_text()
    assert "compute_wind_table" in agent("emulator_report")["report"]
    sections = agent("emulator_report", format="json")["report"]["sections"]
    assert "title" in [section["label"] for section in sections]
