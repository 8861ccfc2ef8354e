"""What is kept in the workspace, and that nothing outside it is touched."""

import shutil

from conftest import Agent, Workspace


def test_the_next_server_finds_recordings_and_checkpoints_by_the_same_ids(
    workspace: Workspace,
) -> None:
    with workspace.serve() as first:
        recording = first("emulator_run", romPath=workspace.build("healthy"), recording={})[
            "recordingId"
        ]
        step = first("emulator_step", buttons=["right"], frames=60)
        checkpoint = first("emulator_checkpoint", action="save", label="walking")["checkpointId"]
    shutil.rmtree(workspace.path / "build")

    with workspace.serve() as second:
        [listed] = second("emulator_recording", action="list")["recordings"]
        assert (listed["recordingId"], listed["running"], listed["frames"]) == (
            recording,
            False,
            180,
        )
        [listed] = second("emulator_checkpoint", action="list")["checkpoints"]
        assert (listed["checkpointId"], listed["label"]) == (checkpoint, "walking")
        review = second("emulator_review", **step["span"])
        assert (review["recordingId"], review["replayed"], review.images) == (
            recording,
            True,
            step.images,
        )

        [fork] = second("emulator_fork", checkpointId=checkpoint)["sessions"]
        assert fork["stateDigest"] == step["stateDigest"]
        assert second("emulator_debug", variableNames=["lives"])["variables"]["lives"]["value"] == 3
        second("emulator_step", buttons=[], frames=9)
        assert (
            second("emulator_checkpoint", action="restore", checkpointId=checkpoint)["frame"] == 180
        )

        second("emulator_run", romPath=workspace.build("moved"))
        mismatch = second.refused("emulator_checkpoint", action="restore", checkpointId=checkpoint)
        assert "emulator_play" in mismatch["next"]
        assert second("emulator_play", recording=recording)["screenDigest"] == step["screenDigest"]


def test_the_next_server_forks_a_checkpoint_of_two_different_roms(workspace: Workspace) -> None:
    rom, other = workspace.build("duel"), workspace.build("healthy", "build/other.gbc")
    with workspace.serve() as first:
        booted = first("emulator_run", romPath=rom, link=other)
        checkpoint = first("emulator_checkpoint", action="save")["checkpointId"]

    with workspace.serve() as second:
        [fork] = second("emulator_fork", checkpointId=checkpoint)["sessions"]
        assert fork["stateDigest"] == booted["stateDigest"]


def test_two_servers_share_a_workspace_and_no_session(workspace: Workspace) -> None:
    rom = workspace.build("healthy")
    with workspace.serve() as one, workspace.serve() as two:
        theirs = one("emulator_run", romPath=rom, recording={})
        two("emulator_run", romPath=rom, recording={})
        one("emulator_step", buttons=["right"], frames=5)

        assert (
            two.refused("emulator_observe", session=theirs["session"])["reason"]
            == "session_not_found"
        )
        one("emulator_close")
        assert two("emulator_status")["frame"] == 120
        assert (
            two("emulator_recording", action="status", recording=theirs["recordingId"])["frames"]
            == 125
        )
        assert len(two("emulator_recording", action="list")["recordings"]) == 2


def test_no_path_or_link_leads_out_of_the_workspace(workspace: Workspace, agent: Agent) -> None:
    outside = Workspace(workspace.path.parent / "outside")
    outside.path.mkdir()
    outside.build("healthy", "game.gb")
    (outside.path / "run.fsrec").touch()
    (workspace.path / "door").symlink_to(outside.path)
    before = sorted(outside.path.iterdir())
    rom = workspace.build("healthy")
    agent("emulator_run", romPath=rom, recording={})

    for way in ["../outside", "door", str(outside.path)]:
        for tool, arguments in [
            ("rom_inspect", {"romPath": f"{way}/game.gb"}),
            ("emulator_run", {"romPath": f"{way}/game.gb"}),
            ("emulator_run", {"romPath": rom, "symbolPaths": [f"{way}/game.noi"]}),
            ("emulator_run", {"romPath": rom, "save": f"{way}/game.gb"}),
            ("emulator_clip", {"outputPath": f"{way}/new/clip.gif"}),
            ("emulator_recording", {"action": "archive", "outputPath": f"{way}/new.fsrec"}),
            ("emulator_recording", {"action": "restore", "archivePath": f"{way}/run.fsrec"}),
            ("emulator_play", {"recording": f"{way}/run.fsrec"}),
            ("emulator_report", {"outputPath": f"{way}/report.md"}),
            ("emulator_compare", {"before": f"{way}/run.fsrec"}),
            ("emulator_verify", {"recording": f"{way}/run.fsrec"}),
            ("emulator_verify", {"romPath": f"{way}/game.gb"}),
        ]:
            assert agent.refused(tool, **arguments)["reason"] == "outside_workspace", arguments
    assert sorted(outside.path.iterdir()) == before

    (workspace.path / "build/game.cdb").unlink()
    (workspace.path / "build/game.cdb").symlink_to(outside.path / "game.cdb")
    assert agent("emulator_run", romPath=rom, restart=True)["symbolFiles"] == ["game.noi"]


def test_a_shelf_that_cannot_be_written_is_reported_and_closing_can_be_retried(
    workspace: Workspace, agent: Agent
) -> None:
    outside = workspace.path.parent / "outside"
    outside.mkdir()
    (workspace.path / ".framestep").symlink_to(outside)
    agent("emulator_run", romPath=workspace.build("healthy"), recording={})

    assert "will not outlive" in agent("emulator_checkpoint", action="save")["warnings"][0]
    assert agent.refused("emulator_close")["cleanup"] == "failed"
    assert agent.refused("emulator_step", buttons=[], frames=1)["reason"] == "cleanup_pending"
    assert list(outside.iterdir()) == []

    (workspace.path / ".framestep").unlink()
    archive = agent("emulator_close")["archivePath"]
    assert agent("emulator_verify", recording=archive)["result"] == "verified"
