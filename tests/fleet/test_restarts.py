"""Nodes and the proxy going away, and what is left afterwards."""

import json
import random
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest
from fleet import Fleet, Pod, node_of
from processes import BINARIES, ROM, eventually, run

from framestep import Client, RefusedError, Session, UnreachableError, v1

PLAYERS_PER_NODE = 2
# The load stops by itself, whatever becomes of the test.
MOST_STEPS = 50_000


class Played(NamedTuple):
    frames: int
    frame: int
    state_digest: str


class Player:
    """Steps one recorded session, and notes every step that was acknowledged."""

    def __init__(self, client: Client, seed: int) -> None:
        record = v1.RecordingOptions(max_frames=20 * MOST_STEPS)
        self.game = client.run(ROM, initial_frames=0, record=record)
        self.acknowledged: list[Played] = []
        self._dice = random.Random(seed)

    def play(self, stop: threading.Event) -> None:
        for _ in range(MOST_STEPS):
            buttons = self._dice.choice(["start", "left", "right", "right+a", "none"])
            try:
                step = self.game.step(f"{buttons}:{self._dice.randint(1, 12)}")
            except UnreachableError as error:
                # No Service here keeps calls from a proxy that has not yet read its routes.
                if "no route" not in str(error) or stop.is_set():
                    raise
                continue
            # A shutdown may end a step before its first frame.
            if frames := step.advanced_frames:
                self.acknowledged.append(Played(frames, step.frame, step.moment.state_digest))
            if stop.is_set():
                return


def journal(client: Client, recording: v1.Recording | str) -> list[Played]:
    played = (
        Played(sum(each.frames for each in entry.inputs), entry.frame, entry.state_digest)
        for entry in client.entries(recording)
    )
    return [step for step in played if step.frames]


def verdict(client: Client, recording: v1.Recording | str, folder: Path) -> str:
    client.export_recording(recording, folder / "it.fsrec", with_rom=True)
    return str(
        json.loads(run(BINARIES / "framestep", "verify", "--json", "it.fsrec", cwd=folder))[
            "result"
        ]
    )


def refusal_of(game: Session) -> str:
    with pytest.raises(RefusedError) as refusal:
        game.status()
    return refusal.value.reason


def test_no_acknowledged_step_is_lost_or_doubled_as_each_pod_is_stopped_and_killed(
    fleet: Fleet, client: Client, tmp_path: Path
) -> None:
    homes = fleet.nodes * PLAYERS_PER_NODE
    players = [Player(client.on_node(node.name), seed) for seed, node in enumerate(homes)]
    stop = threading.Event()

    with ThreadPoolExecutor(len(players)) as threads:
        playing = [threads.submit(player.play, stop) for player in players]

        def wait_for_progress() -> None:
            goals = [(player, len(player.acknowledged) + 5) for player in players]

            def reached() -> bool:
                for thread in playing:
                    assert not thread.done(), f"a player gave up: {thread.exception()}"
                return all(len(player.acknowledged) >= goal for player, goal in goals)

            eventually("every player has gone on", reached)

        def restart(pod: Pod, how: signal.Signals) -> None:
            wait_for_progress()
            assert pod.server.end(how) == (0 if how == signal.SIGTERM else -how)
            pod.start_again()

        try:
            for node in fleet.nodes:
                restart(node, signal.SIGTERM)
                restart(node, signal.SIGKILL)
            restart(fleet.proxy, signal.SIGTERM)
            restart(fleet.proxy, signal.SIGKILL)
            wait_for_progress()
        finally:
            stop.set()
    for thread in playing:
        thread.result()

    for player in players:
        recording = player.game.stop_recording()
        assert journal(client, recording) == player.acknowledged
        assert verdict(client, recording, tmp_path) == "verified"
    print(sum(len(player.acknowledged) for player in players), "steps were acknowledged")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_step_sent_again_after_a_restart_runs_once(
    fleet: Fleet, client: Client, how: signal.Signals
) -> None:
    node = fleet.nodes[0]
    game = client.on_node(node.name).run(ROM, record=True)
    inputs = [v1.Input(frames=7)]
    request = v1.StepRequest(inputs=inputs, request_id="once", expected_revision=game.revision)
    first = game.change(request, v1.StepResponse)

    node.server.end(how)
    node.start_again()
    second = game.change(request, v1.StepResponse)

    assert second.duplicate
    assert first.moment.frame == second.moment.frame == game.status().moment.frame == 127


def test_an_unrecorded_session_survives_a_stop_and_is_reported_lost_after_a_kill(
    fleet: Fleet, client: Client
) -> None:
    node = fleet.nodes[0]
    game = client.on_node(node.name).run(ROM)
    before = game.step("start:2 right:30").moment

    node.server.end(signal.SIGTERM)
    node.start_again()
    assert game.status().moment.state_digest == before.state_digest

    node.kill()
    node.start_again()
    assert refusal_of(game) == "SESSION_LOST"


def test_a_lost_disk_loses_one_node_and_a_backup_brings_it_back(
    fleet: Fleet, client: Client, tmp_path: Path
) -> None:
    node, neighbour, _ = fleet.nodes
    game, other = (client.on_node(each.name).run(ROM, record=True) for each in (node, neighbour))
    backed_up = game.step("start:2 right:30").moment
    store = node.folder / "data/store"
    node.server.end(signal.SIGTERM)
    run(BINARIES / "framestepd", "backup", tmp_path / "backup", "--data-dir", store)

    shutil.rmtree(store)
    node.start_again()
    assert refusal_of(game) == "SESSION_NOT_FOUND"
    assert other.step("a:3").advanced_frames == 3

    node.server.end(signal.SIGTERM)
    shutil.rmtree(store)
    run(BINARIES / "framestepd", "restore", tmp_path / "backup", "--data-dir", store)
    node.start_again()
    assert game.status().moment.state_digest == backed_up.state_digest
    assert verdict(client, game.stop_recording(), tmp_path) == "verified"


def test_a_recording_moves_off_a_node_that_is_leaving(
    fleet: Fleet, client: Client, tmp_path: Path
) -> None:
    staying, _, leaving = fleet.nodes
    game = client.on_node(leaving.name).run(ROM, record=True)
    game.step("start:2 right:30")
    recording = game.stop_recording()
    played = journal(client, recording)

    def framestep(*arguments: str) -> str:
        variables = fleet.variables() | {"FRAMESTEP_OWNER": "mover"}
        return run(BINARIES / "framestep", "recording", *arguments, env=variables, cwd=tmp_path)

    framestep("export", recording.recording_id, "--with-rom", "--out", "moving.fsrec")
    leaving.kill()
    moved = framestep("import", "moving.fsrec", "--node", staying.name).strip()

    assert node_of(moved) == staying.name
    assert journal(client, moved) == played
    assert verdict(client, moved, tmp_path) == "verified"
