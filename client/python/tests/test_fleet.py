"""Three real daemons behind real Traefik."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pytest

import framestep
from framestep import Batch, Client, StepResult
from framestep.gym import GameBoyVectorEnv
from framestep.gym.pettingzoo import LinkedGameBoyEnv
from kit import GAME, Daemon, refused, service, traefik

NODES = ["n0", "n1", "n2"]


@pytest.fixture(scope="module")
def daemons(tmp_path_factory: pytest.TempPathFactory) -> Iterator[dict[str, Daemon]]:
    folder = tmp_path_factory.mktemp("fleet")
    daemons = {name: Daemon(folder / name, f"node = {name!r}\nfleet = {NODES}") for name in NODES}
    yield daemons
    for daemon in daemons.values():
        daemon.kill()


@pytest.fixture(scope="module")
def proxy(daemons: dict[str, Daemon], tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    routers = {n: {"rule": f"Header(`framestep-node`, `{n}`)", "service": n} for n in NODES}
    routers["any"] = {"rule": "!HeaderRegexp(`framestep-node`, `.+`)", "service": "n0"}
    services = {name: service(daemon) for name, daemon in daemons.items()}
    routes = {"http": {"routers": routers, "services": services}}
    with traefik(tmp_path_factory.mktemp("proxy"), routes) as address:
        yield address


@pytest.fixture
def fleet(proxy: str) -> Iterator[Client]:
    with Client(proxy) as client:
        yield client
        client.close_all()


def nodes_of(sessions: list[framestep.Session]) -> Counter[str]:
    return Counter(session.id.partition(".")[0] for session in sessions)


def test_sessions_spread_and_a_batch_is_split_by_node(fleet: Client) -> None:
    sessions, batch = [fleet.run(GAME) for _ in range(6)], Batch()
    for frames, session in enumerate(sessions, 1):
        batch.step(session, f"none:{frames}")

    results = fleet.batch(batch)

    assert nodes_of(sessions) == dict.fromkeys(NODES, 2)
    assert [r.frame for r in results if isinstance(r, StepResult)] == [*range(121, 127)]
    assert [each.moment.session_id for each in fleet.sessions()] == [s.id for s in sessions]


def test_ids_and_grants_lead_to_their_node(fleet: Client) -> None:
    game = fleet.on_node("n2").run(GAME)
    saved = game.save_checkpoint()

    assert nodes_of(fleet.on_node("n1").fork(saved, 2)) == {"n2": 2}
    assert fleet.checkpoints(session_id=game.id) == [saved]
    assert fleet.with_grant(game.grant("play").token).session().step("a:1").frame == 121
    with pytest.raises(framestep.UnreachableError, match="no route to node 'n9'"):
        fleet.session("n9.abc")


def test_a_draining_node_gets_no_sessions(fleet: Client) -> None:
    with refused("INVALID_ARGUMENT", "n0, n1, n2"):
        fleet.drain()
    fleet.on_node("n0").drain()
    sessions = [fleet.run(GAME) for _ in range(4)]
    fleet.on_node("n0").drain(False)

    assert nodes_of(sessions) == {"n1": 2, "n2": 2}


def test_a_node_that_is_down_is_named_and_costs_only_its_own(
    fleet: Client, daemons: dict[str, Daemon]
) -> None:
    near, far = fleet.on_node("n0").run(GAME), fleet.on_node("n2").run(GAME)
    daemons["n2"].stop()
    try:
        listing = fleet.sessions()
        lost, played = fleet.with_patience(0).batch(Batch().step(far, "a:1").step(near, "a:1"))
        placed = [fleet.run(GAME) for _ in range(3)]
    finally:
        daemons["n2"].start()

    assert ([s.moment.session_id for s in listing], [*listing.unreached]) == ([near.id], ["n2"])
    assert isinstance(lost, framestep.FramestepError) and isinstance(played, StepResult)
    assert "n2" not in nodes_of(placed)
    assert far.step("a:1").frame == 121


def test_an_exploration_from_a_checkpoint_reaches_every_node_and_leaves_no_copy(
    fleet: Client,
) -> None:
    game = fleet.on_node("n1").run(GAME)
    game.step("start:2 right:30")
    saved = game.save_checkpoint()

    with fleet.explore(GAME, checkpoint=saved, frames=1_000) as exploration:
        assert exploration.wait().progress.frames == 1_000
        shares = exploration.shares
        start = exploration.fork("").status()

    assert [(s.exploration_id[:2], s.frames) for s in shares] == [
        ("n0", 334),
        ("n1", 333),
        ("n2", 333),
    ]
    assert start.moment.state_digest == game.status().moment.state_digest
    assert fleet.checkpoints(mine=True) == [saved] and fleet.explorations() == []


def test_a_vector_environment_spreads_and_leaves_nothing(fleet: Client) -> None:
    envs = GameBoyVectorEnv(GAME, 6, start="start:2", max_episode_steps=1, daemon=fleet.config)
    first, _ = envs.reset()
    assert nodes_of(envs.sessions) == dict.fromkeys(NODES, 2)
    again, *_ = envs.step(np.full(6, 4))
    envs.close()

    assert (first == first[0]).all() and (again == first).all()
    assert fleet.sessions() == [] and fleet.checkpoints(mine=True) == []


def test_a_linked_environment_stays_on_the_node_of_its_start(fleet: Client) -> None:
    # With n0 the fullest, each placement tosses a coin between the others.
    fleet.on_node("n0").run(GAME)
    env = LinkedGameBoyEnv(GAME.with_name("duel.gb"), daemon=fleet.config)
    for _ in range(6):
        assert env.reset()[1]["player_2"]["frame"] == 120
        env.close()
