"""An agent has the daemon play, and goes to what it finds."""

from conftest import Agent, Reply, Workspace


def ended(agent: Agent, reply: Reply) -> Reply:
    while reply["state"] != "done":
        assert reply["state"] != "failed", reply["message"]
        reply = agent("emulator_exploration", waitSeconds=20)
    return reply


def test_a_bug_near_a_session_is_found_forked_and_explained(
    workspace: Workspace, agent: Agent
) -> None:
    agent("emulator_run", romPath=workspace.build("secrets"))
    holds = [(["start"], 2), (["right"], 24), (["left"], 2)]
    agent("emulator_step", inputs=[{"buttons": held, "frames": n} for held, n in holds])

    found = ended(agent, agent("emulator_explore", frames=3_000, buttons=["up"]))
    fault = found["findings"][0]
    forked = agent("emulator_fork", at=fault["name"], recording={})

    assert (found["frames"], fault["name"], fault["kind"]) == (3_000, "fault-1", "unbalanced_stack")
    assert fault["cause"]["function"] == "sign_text" and "fault-1" in found["next"]
    assert forked["sessions"][0]["frame"] == 148 + fault["frames"]
    assert "up:" in forked["route"] and forked.images[0].size == (160, 144)
    assert fault["kind"] in [each["kind"] for each in agent("emulator_explain")["faults"]]
    assert agent("emulator_checkpoint", action="list")["checkpoints"] == []
    archive = agent("emulator_close")["archivePath"]
    assert agent("emulator_verify", recording=archive)["result"] == "verified"


def test_the_way_to_a_goal_is_played_again_on_a_new_build(
    workspace: Workspace, agent: Agent
) -> None:
    started = agent("emulator_explore", romPath=workspace.build("healthy"), goals=["player_x > 60"])
    [goal] = [each for each in ended(agent, started)["findings"] if each["kind"] == "goal"]
    agent("emulator_fork", at=goal["name"], recording={})
    saved = agent("emulator_checkpoint", action="save")["checkpointId"]

    agent("emulator_run", romPath=workspace.build("moved"), initialFrames=0)
    played = agent("emulator_play")

    assert played["frame"] == goal["frames"]
    assert (
        agent("emulator_debug", variableNames=["player_x"])["variables"]["player_x"]["value"] > 60
    )
    with workspace.serve() as later:
        assert later("emulator_fork", checkpointId=saved)["sessions"][0]["frame"] == goal["frames"]


def names(reply: Reply) -> list[str]:
    return [finding["name"] for finding in reply["findings"]]


def test_one_that_runs_is_polled_forked_and_stopped(workspace: Workspace, agent: Agent) -> None:
    rom = workspace.build("secrets")
    reply = agent(
        "emulator_explore", romPath=rom, seconds=3_600, goals=["lives > 9"], waitSeconds=0
    )
    while "fault-2" not in names(reply):
        reply = agent("emulator_exploration", waitSeconds=1)
    assert (reply["state"], reply["goalsNotReached"]) == ("searching", ["lives > 9"])

    scene = agent("emulator_fork", at=reply["scenes"][0], count=2)
    state = agent("emulator_fork", at=f"state-{reply['states']}", exploration=reply["exploration"])
    ended(agent, agent("emulator_exploration", action="stop"))
    short = agent("emulator_exploration", limit=1)

    assert len({each["stateDigest"] for each in scene["sessions"]}) == 1
    frames = sum(int(held.partition(":")[2]) for held in scene["route"].split())
    assert scene["sessions"][0]["frame"] == frames > 0
    assert state["sessions"][0]["frame"] > 0
    assert len(agent("emulator_status")["openSessions"]) == 3
    assert "fault-1" in names(short) and "fault-2" not in names(short)
    assert short["omittedFindings"] > 0


def test_mistakes_are_named(workspace: Workspace, agent: Agent) -> None:
    rom = workspace.build("healthy")
    assert agent.refused("emulator_explore")["reason"] == "no_session"
    assert "emulator_explore" in agent.refused("emulator_exploration")["next"]
    assert agent.refused("emulator_explore", romPath="../game.gb")["reason"] == "outside_workspace"
    assert "livse" in agent.refused("emulator_explore", romPath=rom, goals=["livse > 1"])["error"]
    assert "jump" in agent.refused("emulator_explore", romPath=rom, buttons=["jump"])["error"]
    assert "session" in agent.refused("emulator_explore", romPath=rom, session="a.b")["error"]

    known = agent("emulator_explore", romPath=rom, frames=1)["exploration"]

    assert known in agent.refused("emulator_exploration", exploration="a.b")["error"]
    for name in ["fault-1", "state-0", "state-99999", ""]:
        assert "no finding or scene" in agent.refused("emulator_fork", at=name)["error"]
    assert "needs at" in agent.refused("emulator_fork", exploration=known)["error"]
    assert "only one" in agent.refused("emulator_fork", at="fault-1", checkpointId="a.b")["error"]
