import os
import re
import subprocess
import sys
from pathlib import Path

import framestep
from framestep import Batch, Client, Session, v1
from framestep._daemon import find_program
from kit import GAME, Relay, refused

AGENT = """
import framestep
with framestep.Client() as client, client.session() as game:
    print(game.step("start:2 right:10", image="rgb").frame)
"""


def test_an_agent_needs_only_an_address_and_a_grant(client: Client, game: Session) -> None:
    given = {
        "FRAMESTEP_ADDR": client.config.address,
        "FRAMESTEP_GRANT": game.grant("play").token + "\n",
        "FRAMESTEP_TOKEN": "",
        "PYTHONPATH": str(Path(framestep.__file__).parents[1]),
    }
    printed = subprocess.check_output([sys.executable, "-c", AGENT], env=os.environ | given)

    assert int(printed) == game.status().moment.frame == 132


def test_a_grant_travels_without_token_or_owner_key(relay: Relay, relayed: Client) -> None:
    with relayed.run(GAME) as game:
        relayed.with_grant(game.grant("watch").token).session().observe()
        assert relay.metadata.keys() == {"framestep-grant", "framestep-node"}


def test_a_play_grant_cannot_read_write_or_rewind(client: Client) -> None:
    game = client.run(GAME, record=True, task=v1.Task(score="score", frame_budget=50))
    saved = game.save_checkpoint()
    grant = game.grant("play")
    holder = client.with_grant(grant.token)
    player = holder.session()

    for forbidden in (
        lambda: player.poke("score", 999),
        lambda: player.restore(saved),
        lambda: holder.fork(saved),
        lambda: player.save_checkpoint(),
        lambda: player.reboot(),
        lambda: player.stop_recording(),
        lambda: player.variables("score"),
        lambda: player.memory(range(0xC000, 0xC010)),
        lambda: player.export_save(),
        lambda: player.step("a:1", until="score > 0"),
        lambda: player.step("a:1", variables="score"),
        lambda: player.observe(memory=range(0xC000, 0xC010)),
    ):
        with refused("PERMISSION_DENIED"):
            forbidden()
    [restored] = holder.batch(Batch().restore(player, saved))
    assert isinstance(restored, framestep.RefusedError)
    assert restored.reason == "PERMISSION_DENIED"

    last = player.step("none:80")
    assert (last.frame, last.stop_reason, last.moment.state_digest) == (170, "budget_spent", "")
    with refused("TASK_OVER"):
        player.step("none:1")
    assert game.revoke(grant)
    with refused("INVALID_GRANT"):
        player.status()


def test_verify_lists_every_write_and_restore(client: Client, tmp_path: Path) -> None:
    game = client.run(GAME, record=True)
    game.step("start:2 right:20")
    saved = game.save_checkpoint()
    game.poke("score", 999)
    game.step("right:20")
    game.restore(saved)
    game.poke("lives", 9)
    client.export_recording(game.stop_recording(), tmp_path / "run.fsrec", with_rom=True)

    command = (find_program("framestep"), "verify", tmp_path / "run.fsrec")
    printed = subprocess.check_output(command, text=True)

    listed = re.findall(r"line \d+, frame \d+: (poke|restore)", printed)
    assert listed == ["poke", "restore", "poke"], printed
