import gc
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import framestep
from framestep import Client, PrivateDaemon
from kit import GAME, eventually, free_port, refused


def answers(config: framestep.Config) -> bool:
    with Client(config, patience=0) as client:
        try:
            return client.node().name == "local"
        except framestep.FramestepError:
            return False


def test_a_private_daemon_demands_its_token_and_leaves_nothing() -> None:
    with PrivateDaemon() as daemon, Client(daemon.config.address) as stranger:
        folder = Path(daemon.config.address.removeprefix("unix:")).parent
        assert folder.stat().st_mode & 0o077 == 0
        with refused("UNAUTHENTICATED"):
            stranger.run(GAME)
    assert not daemon.is_running and not folder.exists()


def test_a_private_daemon_lives_as_long_as_its_sessions_are_held() -> None:
    client = Client.private()
    config, game = client.config, client.run(GAME)
    del client
    gc.collect()
    assert game.step("none:1").frame == 121

    del game
    gc.collect()
    assert not answers(config)


def test_a_private_daemon_ends_with_a_killed_python(tmp_path: Path) -> None:
    script = "import framestep as f; d = f.PrivateDaemon(); print(d.config.address); input()"
    paths = {"PYTHONPATH": str(Path(framestep.__file__).parents[1]), "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-uc", script],
        env=os.environ | paths,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as python:
        assert python.stdout
        config = framestep.Config(python.stdout.readline().strip())
        assert answers(config)
        python.kill()
    eventually(lambda: not answers(config))


def test_a_kept_folder_resumes_its_sessions(tmp_path: Path) -> None:
    with Client.private(data_dir=tmp_path) as client:
        owner, session_id = client.config.owner, client.run(GAME).id
    with Client.private(data_dir=tmp_path) as client:
        assert client.new_owner(owner).session(session_id).step("none:1").frame == 121


@pytest.mark.parametrize("name", ["x" * 120, "Mes données 100%"])
def test_any_temporary_folder_will_do(
    monkeypatch: pytest.MonkeyPatch, tmp_path: Path, name: str
) -> None:
    (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / name))
    with PrivateDaemon() as daemon:
        assert answers(daemon.config)


def test_a_daemon_that_cannot_start_says_why(
    monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    with pytest.raises(framestep.UnreachableError, match="owner_sesions"):
        PrivateDaemon(limits={"owner_sesions": 3})
    monkeypatch.setenv("FRAMESTEP_PROGRAMS", str(tmp_path))
    with refused("INVALID_ARGUMENT", "holds no framestepd"):
        PrivateDaemon()


@pytest.mark.parametrize(
    "address", ["", "localhost", "7224", ":7224", "ftp://a:1", "unix:", "a b:1", "a:99999"]
)
def test_text_that_is_no_address_is_refused_with_the_forms(address: str) -> None:
    with refused("INVALID_ARGUMENT", "unix:PATH"):
        Client(address)


def test_another_programs_telemetry_settings_do_not_stop_it(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"https://127.0.0.1:{free_port()}")
    with framestep.Client.private() as client:
        assert client.run(GAME).step("none:1").frame == 121
