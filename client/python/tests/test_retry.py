import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

import framestep
from framestep import Batch, Client, RefusedError, StepResult, v1
from framestep._retry import Retry, Silence
from kit import GAME, Daemon, Relay, refused


def test_whatever_reply_is_lost_the_change_runs_once(relay: Relay, relayed: Client) -> None:
    rpcs = "CreateSession UploadFile Step SaveCheckpoint ForkCheckpoint ExportCheckpoint"
    relay.lose = dict.fromkeys([*rpcs.split(), "ImportCheckpoint"], 2) | {"DeleteCheckpoint": 1}

    game = relayed.run(GAME.read_bytes() + bytes(32 << 10))
    step = game.step("right:7", image="rgb")
    saved = game.save_checkpoint()
    relayed.fork(saved, 2)
    copy = relayed.import_checkpoint(relayed.export_checkpoint(saved).data)
    relayed.delete_checkpoint(saved)

    assert not any(relay.lose.values())
    assert (step.frame, step.reply.duplicate, step.screen.array.shape) == (127, True, (144, 160, 3))
    assert len(set(relay.sent("Step"))) == 1
    assert relayed.checkpoints(mine=True) == [copy]
    assert len(relayed.close_all()) == 3


@pytest.mark.parametrize("rpc", ["BatchStep", "StepStream"])
def test_a_batch_whose_reply_is_lost_runs_once(relay: Relay, relayed: Client, rpc: str) -> None:
    batch = Batch().step(relayed.run(GAME), "none:3").step(relayed.run(GAME), "none:5")
    with relayed.step_stream() as stream:
        send = stream.send if rpc == "StepStream" else relayed.batch
        send(batch)
        relay.lose[rpc] = 2
        results = send(batch)

    assert [r.frame for r in results if isinstance(r, StepResult)] == [126, 130]
    assert len(relay.sent(rpc)) == 4


def test_an_unknown_outcome_says_what_settles_it(relay: Relay, relayed: Client) -> None:
    game = relayed.with_patience(0).run(GAME)
    relay.lose["Step"] = 1
    with pytest.raises(framestep.OutcomeUnknownError) as caught:
        game.step("none:9")

    lost = caught.value
    again = game.step(
        "none:9", request_id=lost.request_id, expected_revision=lost.expected_revision
    )
    assert (again.frame, again.reply.duplicate) == (129, True)


def test_a_lost_reply_to_a_question_leaves_nothing_unknown(relay: Relay, relayed: Client) -> None:
    game = relayed.with_patience(0).run(GAME)
    relay.lose["Evaluate"] = 1
    with pytest.raises(framestep.UnreachableError):
        game.evaluate("lives")


def test_a_failed_download_leaves_the_old_file(
    relay: Relay, relayed: Client, tmp_path: Path
) -> None:
    saved, path = relayed.run(GAME).save_checkpoint(), tmp_path / "old.fsstate"
    path.write_bytes(b"old")
    relay.lose["ExportCheckpoint"] = 1

    with pytest.raises(framestep.UnreachableError):
        relayed.with_patience(0).export_checkpoint(saved, path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {path: b"old"}


def test_a_recorded_session_plays_on_through_a_crash(daemon: Daemon) -> None:
    with Client(daemon.address) as client:
        recorded, unrecorded = client.run(GAME, record=True), client.run(GAME)
        recorded.step("none:10")
        daemon.kill()
        restart = threading.Timer(0.3, daemon.start)
        restart.start()

        assert recorded.step("none:10").frame == 140
        restart.join()
        with refused("SESSION_LOST"):
            unrecorded.step("none:1")


def test_a_daemon_that_never_answered_is_soon_given_up(daemon: Daemon, tmp_path: Path) -> None:
    daemon.kill()
    for address in (daemon.address, f"unix:{tmp_path}/none"):
        with pytest.raises(framestep.UnreachableError, match=f"no daemon at {address}"):
            Client(address, patience=3_600).node()


def test_a_daemon_that_is_just_starting_is_waited_for(daemon: Daemon) -> None:
    daemon.kill()
    start = threading.Timer(0.1, daemon.start)
    with Client(daemon.address) as client:
        start.start()
        assert client.node().name == "local"
    start.join()


def test_a_proxy_that_is_back_has_a_moment_to_find_its_routes(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    retry = step_retry()

    def fail_at(second: float, silence: Silence) -> None:
        with monkeypatch.context() as patch:
            patch.setattr("framestep._retry.time", SimpleNamespace(monotonic=lambda: second))
            retry.after(silence, True)

    fail_at(0, Silence("not_sent", "refused"))
    fail_at(10, Silence("unrouted"))
    fail_at(11.9, Silence("unrouted"))
    with pytest.raises(framestep.UnreachableError, match="no route to node 'n2'"):
        fail_at(12, Silence("unrouted"))


def step_retry() -> Retry:
    return Retry(v1.StepRequest(request_id="r1", expected_revision=7), "farm:1", "n2", 60)


def test_only_busy_and_shutting_down_are_refusals_worth_resending() -> None:
    for reason in ("BUSY", "SHUTTING_DOWN"):
        assert step_retry().after(RefusedError("", reason, retry_after=3), True) == 3
    for reason in ("NO_ROOM", "STALE_REVISION"):
        with refused(reason):
            step_retry().after(RefusedError("", reason), True)


def test_a_stale_revision_after_a_lost_reply_does_not_claim_that_nothing_ran() -> None:
    retry = step_retry()
    retry.after(Silence("unknown", "cut"), True)
    with pytest.raises(framestep.OutcomeUnknownError, match="r1 and expected revision 7"):
        retry.after(RefusedError("", "STALE_REVISION"), True)
