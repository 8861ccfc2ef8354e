import inspect
import json
import pickle
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import framestep
from framestep import Client, Session, v1
from framestep._rpc import RPCS
from kit import AN_HOUR, GAME, WINNING_ROUTE, Relay, address_of, eventually, refused


def test_one_step_brings_pictures_variables_memory_events_and_sound(game: Session) -> None:
    score = address_of("score")
    result = game.step(
        WINNING_ROUTE, image="rgb", samples=3, variables=["score", "beetle"],
        memory=range(0xC000, 0xE000),
    )  # fmt: skip

    assert (result.stop_reason, result.buttons) == ("completed", ["right"])
    assert result.variables["score"] == 350
    assert result.variables["beetle"].keys() == {"x", "direction", "alive"}
    assert result.memory[score] + 256 * result.memory[score + 1] == 350
    assert result.memory[score : score + 2] == game.memory(range(score, score + 2))
    assert [screen.array.shape for screen in result.screens] == [(144, 160, 3)] * 3
    assert "goal" in [event.name for event in result.events]
    sound = game.step("none:60", sound=True)
    assert sound.sound.shape == (pytest.approx(sound.reply.sound.sample_rate, rel=0.01), 2)


def test_every_picture_format_shows_the_same_screen(game: Session, tmp_path: Path) -> None:
    rgb = game.observe(image="rgb").screen
    rgb.save(tmp_path / "screen.png")

    assert len(np.unique(rgb.array)) > 2
    assert np.array_equal(game.observe().screen.array, rgb.array)
    assert np.array_equal(game.observe(scale=2).screen.array[::2, ::2], rgb.array)
    assert np.array_equal(np.array(Image.open(tmp_path / "screen.png")), rgb.array)
    half = game.observe(image="grey", downscale=2).screen.array
    assert np.abs(half - np.array(rgb.image.convert("L").reduce(2), int)).max() <= 1
    assert game.step("none:4", image="contact_sheet", samples=4).contact_sheet.width // 320 == 2


def test_what_was_not_asked_for_says_how_to_ask(game: Session) -> None:
    result = game.step("none:1", memory=range(0xC000, 0xC010))

    with refused("INVALID_ARGUMENT", 'image="rgb"'):
        _ = result.screen
    with pytest.raises(KeyError, match=re.escape("range(0xc010, 0xc011)")):
        _ = result.memory[0xC010]


@pytest.mark.parametrize(
    ("inputs", "words"),
    [("a", "no frame count"), ("a:0", "1 to"), ("a:1.5", "whole"), ("jump:1", "'jump'"),
     ("a+A:1", "twice"), ("a:99999999999", "whole"), ("a+:1", "unknown button")],
)  # fmt: skip
def test_bad_inputs_are_named_and_run_nothing(game: Session, inputs: str, words: str) -> None:
    with refused("INVALID_ARGUMENT", words):
        game.step(f"none:5 {inputs}")
    assert game.step("\ufeffRIGHT+A:1\r\n").frame == 121


@pytest.mark.parametrize("addresses", [range(0x4000, 0x4010), range(0xBFFF, 0xC001), range(0)])
def test_addresses_with_no_one_meaning_are_refused(game: Session, addresses: range) -> None:
    with refused("INVALID_ARGUMENT", "range|bank"):
        game.memory(addresses)


def test_a_bank_is_read_by_region(game: Session) -> None:
    assert game.memory(framestep.region("rom", 0, 64, bank=1)) == GAME.read_bytes()[0x4000:0x4040]


def test_a_refusal_has_its_reason_and_limit_and_pickles(game: Session) -> None:
    with pytest.raises(framestep.RefusedError) as caught:
        game.step("none:3601")

    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.reason, str(copy)) == ("LIMIT_EXCEEDED", str(caught.value))
    assert copy.details == {"limit": "input_frames", "value": "3600"}


def test_a_with_block_closes_its_session_even_on_an_error(client: Client) -> None:
    with pytest.raises(ZeroDivisionError), client.run(GAME) as game:
        _ = 1 / 0
    with refused("SESSION_CLOSED"):
        game.status()


def test_another_owner_sees_nothing(client: Client, game: Session) -> None:
    assert client.new_owner().sessions() == []
    with refused("SESSION_NOT_FOUND"):
        client.new_owner().session(game.id)
    assert client.new_owner(client.config.owner).session(game.id).revision == game.revision


def test_a_change_by_another_handle_is_stale_unless_shared(client: Client, game: Session) -> None:
    client.session(game.id).step("none:1")

    with refused("STALE_REVISION"):
        game.step("none:1")
    assert game.shared().step("none:1").frame == 122


def test_threads_that_share_a_handle_take_turns(game: Session) -> None:
    with ThreadPoolExecutor(8) as pool:
        frames = sorted(pool.map(lambda _: game.step("none:1").frame, range(40)))
    assert frames == list(range(121, 161))


def test_a_step_can_be_cancelled_or_given_a_deadline(game: Session) -> None:
    with ThreadPoolExecutor(1) as pool:
        step = pool.submit(game.step, AN_HOUR)
        eventually(game.cancel)
    assert step.result().stop_reason == "cancelled"
    assert game.with_timeout(0.5).step(AN_HOUR).stop_reason == "deadline"


def test_writes_watches_and_views_reach_the_game(client: Client, game: Session) -> None:
    game.set_watches([v1.Watch(changes="coins")])
    assert "coins" in [event.name for event in game.step(WINNING_ROUTE).events]
    game.poke("score", np.int64(300))  # type: ignore[arg-type]
    game.poke(address_of("lives"), b"\x07")

    assert game.variables("score", "lives") == {"score": 300, "lives": 7}
    assert len(game.objects().objects) == 40
    assert 0xC000 < game.registers().sp <= 0xFFFE
    assert len(game.tile_map().tiles) >= 20 * 18
    assert len(game.palettes().background[0].colours) == 4
    assert client.run(GAME, save=game.export_save()).variables("best_score") == {"best_score": 350}
    game.reboot()
    assert game.step("none:60", variables="score").variables == {"score": 0}
    with refused("NOT_ON_CARTRIDGE"):
        game.advance_clock(60)


def test_a_checkpoint_survives_a_file(client: Client, game: Session, tmp_path: Path) -> None:
    game.step("start:2 right:40")
    saved = game.save_checkpoint("here")
    client.export_checkpoint(saved, tmp_path / "new/here.fsstate")
    client.delete_checkpoint(saved)
    imported = client.import_checkpoint(tmp_path / "new/here.fsstate")
    game.step("right:30")

    assert game.restore(imported).moment.state_digest == saved.state_digest
    assert [fork.observe().frame for fork in client.fork(imported, 2)] == [162, 162]
    assert client.checkpoints(mine=True) == [client.checkpoint(imported)]


def test_a_recording_can_be_read_in_every_form(client: Client, game: Session) -> None:
    game.start_recording(v1.RecordingOptions(name="run"))
    game.mark("opening")
    game.event("thought", {"plan": "à droite"})
    game.step("start:2 right:58")
    run = game.stop_recording("passed")

    ops = [entry.op for entry in client.entries(run)]
    assert ops == ["start", "mark", "event", "step", "stop"]
    last = client.review(run, frames=(150, None), image="rgb").screen
    assert np.array_equal(last.array, game.observe().screen.array)
    assert client.clip(run, cuts=[(120, 150)]).data.startswith(b"GIF")
    assert client.clip(run, format="wav").head.frames == 60
    assert "opening" in client.report(run).text
    assert not client.report(run, baseline=run).head.regressed
    assert "droite" in json.dumps(json.loads(client.export_recording(run, format="json").text))
    copy = client.import_recording(client.export_recording(run).data)
    assert copy.chain_head == run.chain_head
    assert client.keep_recording(copy).kept
    client.delete_recording(run)
    assert client.recordings(mine=True, newest=5) == [client.recording(copy)]


def test_an_operator_lists_closes_and_drains() -> None:
    with Client.private() as operator:
        game = operator.new_owner().run(GAME)
        assert [each.moment.session_id for each in operator.all_sessions()] == [game.id]
        assert [(node, use.principals[0].sessions) for node, use in operator.usage()] == [
            ("local", 1)
        ]
        operator.force_close(game.id, "maintenance")
        with refused("SESSION_CLOSED", "maintenance"):
            game.status()
        operator.drain()
        with refused("DRAINING"):
            operator.run(GAME)


def test_a_listing_goes_past_one_page(client: Client, game: Session) -> None:
    client.fork(game.save_checkpoint(), 1_005)
    assert len({each.moment.session_id for each in client.sessions()}) == 1_006


def test_leases_are_renewed_only_while_the_client_is_open(config: framestep.Config) -> None:
    with Client(config) as thinker, Client(thinker.config, keep_alive=False) as onlooker:
        game = thinker.run(GAME, ttl=2)
        time.sleep(4.5)
        assert game.status().moment.frame == 120
        thinker.close()
        eventually(lambda: onlooker.sessions() == [])
        with refused("INVALID_ARGUMENT", "closed"):
            game.status()


def test_metadata_carries_the_caller_and_repr_does_not(relay: Relay, relayed: Client) -> None:
    trace = f"00-{'a' * 32}-{'b' * 16}-01"
    caller = relayed.new_owner("clé\n").with_traceparent(trace)
    caller.sessions()

    assert relay.metadata["traceparent"] == trace
    assert re.fullmatch("[0-9a-f]{64}", relay.metadata["framestep-owner"])
    assert str(caller.config.token) not in f"{caller!r}{caller.config!r}"
    with refused("INVALID_ARGUMENT", "token"):
        relayed.with_token("clé").sessions()
    with refused("UNAUTHENTICATED"):
        relayed.with_token("wrong").sessions()


def test_every_rpc_has_a_method() -> None:
    source = "".join(path.read_text() for path in Path(framestep.__file__).parent.glob("_*.py"))
    assert [name for name in RPCS if not re.search(rf'v1\.{name}\(|"{name}"', source)] == []


@pytest.mark.parametrize("name", ["Client", "Debugger", "Exploration", "Session", "StepStream"])
def test_blocking_classes_mirror_the_asyncio_ones(name: str) -> None:
    def methods(kind: type) -> dict[str, list[str]]:
        members = inspect.getmembers(kind, callable)
        return {n: list(inspect.signature(m).parameters) for n, m in members if n[0] != "_"}

    assert methods(getattr(framestep, name)) == methods(getattr(framestep, f"Async{name}"))


def test_an_expression_is_computed_between_frames(game: Session) -> None:
    assert [game.evaluate("lives * 2"), game.evaluate("lives == 2")] == [6, False]


def test_a_step_stops_at_a_crash_when_asked(client: Client) -> None:
    rom = bytearray(GAME.read_bytes())
    rom[0x38] = rom[0x100] = 0xFF
    with client.run(bytes(rom), initial_frames=0) as game:
        result = game.step("none:60", stop_at_crash=True)
    assert (result.stop_reason, result.frame, result.moment.crash.frame) == ("cpu_locked", 1, 1)
