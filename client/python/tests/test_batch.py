import asyncio

import numpy as np
import pytest

import framestep
from framestep import AsyncClient, Batch, Client, Observation, RefusedError, Session, StepResult
from kit import AN_HOUR, GAME, Relay, refused


def test_each_item_has_its_own_result(client: Client, game: Session) -> None:
    saved = game.save_checkpoint()
    closed, rewound = client.fork(saved, 2)
    closed.close()
    rewound.step("none:50")

    batch = Batch().step(game, "a:2").step(closed, "a:2").restore(rewound, saved, image="grey")
    step, failure, restore = client.batch(batch)

    assert isinstance(step, StepResult) and step.frame == 122
    assert isinstance(failure, RefusedError) and failure.reason == "SESSION_CLOSED"
    assert isinstance(restore, Observation) and restore.screen.array.shape == (144, 160)
    assert (game.step("a:1").frame, rewound.step("a:1").frame) == (123, 121)
    with refused("INVALID_ARGUMENT", "already"):
        batch.step(game, "a:1")


def test_256_raw_screens_come_in_one_batch(relay: Relay, relayed: Client) -> None:
    game, batch = relayed.run(GAME), Batch()
    for fork in relayed.fork(game.save_checkpoint(), 256):
        batch.step(fork, "none:1", image="rgb")
    expected = game.step("none:1", image="png").screen.array

    with Client(relayed.config) as same_owner:
        results = same_owner.batch(batch)
        same_owner.close_all()

    screens = [result.screen.array for result in results if isinstance(result, StepResult)]
    assert len(screens) == 256 and all(np.array_equal(each, expected) for each in screens)
    assert len(relay.sent("BatchStep")) == 1


@pytest.mark.parametrize("limits", [{"batch_items": 3}, {"reply_bytes": 220_000}])
def test_a_batch_is_split_to_fit_the_limits(limits: dict[str, int]) -> None:
    with Client.private(limits=limits) as client:
        batch = Batch()
        for frames in range(1, 9):
            batch.step(client.run(GAME, initial_frames=0), f"none:{frames}", image="rgb")
        results = client.batch(batch)

    assert [r.screen.sample.frame for r in results if isinstance(r, StepResult)] == [*range(1, 9)]


def test_the_asyncio_client_plays_streams_and_transfers() -> None:
    async def play() -> None:
        async with AsyncClient.private() as client, await client.run(GAME) as game:
            steps = await asyncio.gather(*(game.step("none:1") for _ in range(5)))
            assert sorted(step.frame for step in steps) == [121, 122, 123, 124, 125]

            file = await client.export_checkpoint(await game.save_checkpoint())
            batch = Batch()
            for fork in await client.fork(await client.import_checkpoint(file.data), 40):
                batch.step(fork, "none:2")
            async with client.step_stream() as stream:
                await stream.send(batch)
                results = await stream.send(batch)
            assert [r.frame for r in results if isinstance(r, StepResult)] == [129] * 40
            assert len(await client.close_all()) == 41
            with refused("SESSION_CLOSED"):
                await game.status()
            with refused("INVALID_FILE"):
                await client.import_checkpoint(bytes(3 << 20))

    asyncio.run(play())


def test_asyncio_resends_a_lost_batch(relay: Relay, relayed: Client) -> None:
    async def play() -> None:
        async with AsyncClient(relayed.config) as client, client.step_stream() as stream:
            relay.lose = {"StepStream": 2, "CreateSession": 1}
            [result] = await stream.send(Batch().step(await client.run(GAME), "none:4"))
            assert isinstance(result, StepResult)
            assert (result.frame, result.reply.duplicate) == (124, True)

    asyncio.run(play())


def test_an_abandoned_reply_never_answers_the_next_batch(config: framestep.Config) -> None:
    async def play() -> None:
        async with AsyncClient(config) as client, client.step_stream() as stream:
            slow, quick = await client.run(GAME), await client.run(GAME)
            waiting = asyncio.create_task(stream.send(Batch().step(slow, AN_HOUR)))
            while not (await slow.status()).busy:
                await asyncio.sleep(0.01)
            waiting.cancel()
            await slow.close()

            [result] = await stream.send(Batch().step(quick, "none:1"))
            assert isinstance(result, StepResult) and result.moment.session_id == quick.id

    asyncio.run(play())


def test_forks_branches_and_pokes_go_in_one_batch(client: Client) -> None:
    game, other, poked = (client.run(GAME) for _ in range(3))
    start = game.save_checkpoint()
    moves = [(start, "start:2 right:30"), (start, "none:1"), (start, "start:2 right:30")]
    batch = Batch().forks(game, moves, keep=True, variables="player_x")
    batch.branch(other, start, "start:2 right:30", variables="player_x").poke(poked, "score", 70)

    *steps, poke = client.batch(batch)

    fork, idle, twin, branch = (step for step in steps if isinstance(step, StepResult))
    assert fork.variables == twin.variables == branch.variables != idle.variables
    assert (game.status().moment.frame, other.step("a:1").frame) == (120, 153)
    assert (
        isinstance(poke, Observation) and poked.observe(variables="score").variables["score"] == 70
    )
    client.batch(Batch().forks(game, [(start, "a:1")], discard=[twin.checkpoint_id]))
    with refused("CHECKPOINT_NOT_FOUND", twin.checkpoint_id):
        client.checkpoint(twin.checkpoint_id)
    assert client.record_route(client.persist_checkpoint(fork.checkpoint_id)).frames == 152
