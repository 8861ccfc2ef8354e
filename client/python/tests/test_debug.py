import asyncio

import numpy as np
import pytest

import framestep
from framestep import Client, Session
from framestep.gym import GameBoyEnv
from kit import GAME, Relay, address_of, refused

BUGS = GAME.with_name("bugs.gb")
OVERRUN = "select:2 none:600"


def test_a_step_that_crashes_stops_and_names_the_line(client: Client) -> None:
    game = client.run(BUGS)

    result = game.step(OVERRUN, stop_on_error=True)

    assert result.stop_reason in ("error", "cpu_locked") and result.advanced_frames < 600
    fault = result.faults[0]
    assert (fault.kind, fault.cause.function) == ("return_address_overwritten", "show_hint")
    source = (BUGS.parents[1] / "bugs" / fault.cause.file).read_text().splitlines()
    assert "BUG: local_overrun" in source[fault.cause.line - 1]
    assert game.explain().faults[0].picture.startswith(b"\x89PNG")
    assert not game.explain(pictures=False).faults[0].picture
    assert not game.explain(frames=(None, 100)).faults


def test_a_session_answers_every_question(game: Session) -> None:
    now = game.step("start:2 right:40", variables="player_x")
    x = now.variables["player_x"]

    writes = game.find_writes("player_x", changed=True, max_writes=2).writes
    assert (len(writes), writes[0].to_json) == (2, str(x))
    assert game.find_writes(address_of("player_x"), frame=100).searched.to_frame == 100
    at = writes[0].at
    hit = game.find_hit(at.address, frames=(now.frame, now.frame), variables="player_x").hit
    assert (hit.frame, hit.at, hit.variables[0].name) == (now.frame, at, "player_x")
    ran = game.list_instructions(function=at.function).instructions
    assert at in [each.at for each in ran]
    assert [each.at for each in game.disassemble(at.symbol, before=0, after=1).instructions] == [at]
    assert game.draw_video("tiles", scale=2).width > game.draw_video("tiles", scale=1).width


def test_a_routine_runs_on_a_copy_with_the_given_registers_and_memory(game: Session) -> None:
    add_and_store = bytes([0x86, 0x12, 0xC9])  # add a,(hl); ld (de),a; ret

    called = game.call_routine(
        0xD800,
        registers={"a": 2, "hl": "lives", "de": 0xD900},
        assignments={0xD800: add_and_store, "lives": 40},
        memory=range(0xD900, 0xD901),
        variables="lives",
    )

    assert (called.returned, called.cycles, list(called.memory)) == (True, 8, [bytes([42])])
    assert called.variables[0].value_json == "40" and game.variables("lives") != {"lives": 40}


def test_a_recording_answers_for_each_branch_and_a_lost_answer_is_asked_again(
    relayed: Client, relay: Relay
) -> None:
    with relayed.run(GAME, record=True) as game:
        start = game.save_checkpoint()
        game.poke("lives", 7)
        game.restore(start)
        game.poke("lives", 9)
        run = game.stop_recording()
    relay.lose["FindWrites"] = 1

    debuggers = [relayed.debug(run, branch=0), relayed.debug(run.recording_id)]

    assert [each.find_writes("lives").writes[0].to_json for each in debuggers] == ["7", "9"]
    assert relay.metadata["framestep-node"] == run.recording_id.partition(".")[0]


def test_the_asyncio_client_asks_too(config: framestep.Config) -> None:
    async def causes() -> list[str]:
        async with framestep.AsyncClient(config) as client:
            async with await client.run(BUGS, record=True) as game:
                run = (await game.step(OVERRUN)).moment.recording_id
                answers = await asyncio.gather(game.explain(), client.debug(run).explain())
            return [answer.faults[0].cause.function for answer in answers]

    assert asyncio.run(causes()) == ["show_hint", "show_hint"]


def test_mistakes_are_named(client: Client, game: Session) -> None:
    with pytest.raises(framestep.OptionError, match="did you mean max_writes"):
        game.find_writes("lives", max_write=1)  # type: ignore[call-arg]
    with pytest.raises(framestep.OptionError, match="nth"):
        game.find_hit("main", nth=-1)
    with pytest.raises(framestep.OptionError, match="branch"):
        client.debug("local.x", branch=-1)
    with pytest.raises(framestep.OptionError, match="ram_seed"):
        client.run(GAME, ram_seed=-1)
    with refused("INVALID_ARGUMENT", "tiles, background"):
        game.draw_video("sprites")  # type: ignore[arg-type]
    with refused("INVALID_EXPRESSION", "livse"):
        game.find_writes("livse")


def test_a_ram_seed_fills_memory_in_sessions_and_environments(client: Client) -> None:
    unused = range(0xD000, 0xD040)
    zeros, noise, other = (
        client.run(GAME, initial_frames=0, ram_seed=seed).memory(unused) for seed in (None, 0, 1)
    )
    env = GameBoyEnv(
        GAME, observation="memory", memory=unused, initial_frames=0, ram_seed=0,
        daemon=client.config,
    )  # fmt: skip

    assert zeros == bytes(64) and len({zeros, noise, other}) == 3
    with env:
        assert np.array_equal(env.reset()[0], list(noise))
