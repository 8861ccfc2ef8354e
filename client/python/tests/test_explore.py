import asyncio

import pytest

import framestep
from framestep import Client, v1
from kit import GAME, Daemon, Relay, eventually, refused

SECRETS = GAME.with_name("secrets.gb")
# Past the title screen, to the bug that is nearest to it.
BEHIND_THE_SIGN = "none:120 start:2 right:24 left:2 up:4"
ENDLESS = 10**9


def test_a_fault_is_found_shrunk_and_forked(client: Client) -> None:
    with client.explore(SECRETS, frames=0, routes=BEHIND_THE_SIGN) as exploration:
        status = exploration.wait()
        found = exploration.discoveries()
        [fault] = found.faults
        there = exploration.fork(fault, record=True)

    assert (status.state, status.progress) == (v1.EXPLORATION_STATE_DONE, found.progress)
    assert (fault.kind, fault.cause.function) == ("unbalanced_stack", "sign_text")
    assert there.status().moment.frame == fault.frames < fault.unshrunk_frames
    assert fault.kind in [each.kind for each in there.explain().faults]
    assert there.stop_recording().frames == fault.frames
    assert client.explorations() == []
    exploration.delete()
    with refused("EXPLORATION_NOT_FOUND"):
        exploration.status()


def test_every_kept_state_and_scene_can_be_forked_and_begins_the_next_run(client: Client) -> None:
    first = client.explore(GAME, frames=3_000, model="dmg", ram_seed=7, buttons="start+right")
    first.wait()
    found = first.discoveries()
    route = framestep.route_to(found.routes, -1)
    by_hand = client.run(GAME, initial_frames=0, model="dmg", ram_seed=7).step(route)

    assert first.fork(route).status().moment.state_digest == by_hand.moment.state_digest
    assert first.fork(found.scenes[-1]).status().moment.frame == found.scenes[-1].frames
    assert "left" not in route
    with pytest.raises(framestep.OptionError, match="route_to"):
        first.fork(found.routes[0])  # type: ignore[arg-type]
    second = client.explore(GAME, frames=0, model="dmg", ram_seed=7, routes=found.routes)
    assert second.wait().progress.scenes == len(found.scenes)
    assert {each.exploration_id for each in client.explorations()} == {first.id, second.id}
    merged = client.merge_discoveries([found, second.discoveries()])
    assert (merged.progress.frames, len(merged.scenes)) == (3_000, len(found.scenes))


def test_it_starts_at_a_checkpoint_and_ends_at_its_goal(
    client: Client, game: framestep.Session
) -> None:
    game.step("start:2 right:10")
    saved = game.save_checkpoint()

    exploration = client.explore(checkpoint=saved, time=3_600, goals="player_x > 60")
    exploration.wait()

    there = exploration.fork(exploration.discoveries().goals[0])
    assert there.variables("player_x")["player_x"] > 60


def test_another_client_of_its_owner_stops_it(client: Client) -> None:
    exploration = client.explore(GAME, frames=ENDLESS, threads=1)
    assert exploration.wait(0.1).state == v1.EXPLORATION_STATE_SEARCHING

    with Client(client.config) as again:
        again.exploration(exploration.id).stop(shrink=False)
    with refused("EXPLORATION_NOT_FOUND"):
        client.new_owner().exploration(exploration.id)

    assert exploration.wait().state == v1.EXPLORATION_STATE_DONE and exploration.has_ended


def test_the_client_keeps_its_lease_unless_told_not_to(client: Client) -> None:
    kept = client.explore(GAME, frames=ENDLESS, threads=1, ttl=2)
    with kept, Client(client.config, keep_alive=False) as careless:
        left = careless.explore(GAME, frames=ENDLESS, threads=1, ttl=2)
        eventually(lambda: client.explorations()[0].state == v1.EXPLORATION_STATE_DONE)

        assert "lease" in left.status().message
        assert kept.status().state == v1.EXPLORATION_STATE_SEARCHING


def test_mistakes_are_named_and_start_nothing(client: Client, game: framestep.Session) -> None:
    saved = game.save_checkpoint()
    mistakes: list[tuple[dict[str, object], str]] = [
        ({}, "budget"),
        ({"frames": -1}, "frames"),
        ({"frames": "many"}, "frames"),
        ({"time": -1}, "time"),
        ({"time": float("inf")}, "time"),
        ({"frames": 1, "seed": -1}, "seed"),
        ({"frames": 1, "gaols": "lives"}, "gaols"),
        ({"frames": 1, "goals": ["livse > 1"]}, "livse"),
        ({"frames": 1, "strategy": "clever"}, "clever"),
        ({"frames": 1, "buttons": "jump"}, "jump"),
        ({"frames": 1, "routes": [3]}, "routes"),
        ({"frames": 1, "initial_frames": 3}, "initial_frames"),
        ({"frames": 1, "checkpoint": saved, "model": "dmg"}, "model"),
    ]
    for options, words in mistakes:
        with pytest.raises(framestep.FramestepError, match=words):
            client.explore(GAME, **options)  # type: ignore[arg-type]
    with pytest.raises(framestep.InvalidError, match="ROM"):
        client.explore(frames=1)
    assert client.explorations() == []


def test_lost_replies_start_one_exploration_and_one_fork(relay: Relay, relayed: Client) -> None:
    rpcs = ["StartExploration", "GetDiscoveries", "ForkExploration", "MergeDiscoveries"]
    relay.lose = dict.fromkeys([*rpcs, "DeleteExploration"], 1)

    with relayed.explore(GAME, frames=200) as exploration:
        exploration.wait()
        merged = relayed.merge_discoveries([exploration.discoveries()])
        exploration.fork("a:1")
        assert (len(relayed.explorations()), len(relayed.sessions())) == (1, 1)

    assert merged.progress.frames == 200 and not any(relay.lose.values())


def test_a_wait_outlasts_a_restart(daemon: Daemon) -> None:
    async def main() -> v1.Exploration:
        async with framestep.AsyncClient(daemon.address) as client:
            exploration = await client.explore(GAME, frames=20_000)
            waiting = asyncio.create_task(exploration.wait())
            await asyncio.to_thread(daemon.kill)
            await asyncio.to_thread(daemon.start)
            return await waiting

    status = asyncio.run(main())

    assert (status.state, status.progress.frames) == (v1.EXPLORATION_STATE_DONE, 20_000)
