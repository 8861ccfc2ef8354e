import asyncio
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

import framestep
from framestep import AsyncClient, Client
from kit import GAME, Daemon, refused


@pytest.fixture(scope="module")
def pems(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("pems")
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE"
    for name, more in {
        "ca": "",
        "other-ca": "",
        "server": f"{signed} -addext subjectAltName=IP:127.0.0.1",
        "client": signed,
    }.items():
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
            f"-subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def mutual(pems: Path) -> Iterator[str]:
    files = 'cert = "../server.pem"\nkey = "../server.key"\nclient_ca = "../ca.pem"'
    daemon = Daemon(pems / "daemon", f"[tls]\n{files}")
    yield daemon.address.removeprefix("https://")
    daemon.kill()


def test_mutual_tls_is_set_up_by_the_environment(
    mutual: str, pems: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("FRAMESTEP_ADDR", mutual)
    for name, file in {"CA": "ca.pem", "CERT": "client.pem", "KEY": "client.key"}.items():
        saved_on_windows = b"\xef\xbb\xbf" + (pems / file).read_bytes().replace(b"\n", b"\r\n")
        (pems / f"windows-{file}").write_bytes(saved_on_windows)
        monkeypatch.setenv(f"FRAMESTEP_{name}", str(pems / f"windows-{file}"))

    async def name_of_node() -> str:
        async with AsyncClient(f"HTTPS://{mutual}") as client:
            return (await client.node()).name

    with Client() as client:
        assert client.run(GAME).step("a:1").frame == 121
    assert asyncio.run(name_of_node()) == "local"


def test_the_systems_authorities_are_trusted_by_default(
    mutual: str, pems: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("SSL_CERT_FILE", str(pems / "ca.pem"))
    with Client(mutual, cert=pems / "client.pem", key=pems / "client.key") as client:
        assert client.node().name == "local"


def test_a_failed_handshake_says_what_to_check(mutual: str, pems: Path) -> None:
    cert, key = pems / "client.pem", pems / "client.key"
    for client, words in (
        (Client(mutual, ca=pems / "other-ca.pem", cert=cert, key=key), "FRAMESTEP_CA"),
        (Client(mutual, ca=pems / "ca.pem"), "client certificate|FRAMESTEP_CERT"),
    ):
        with client, pytest.raises(framestep.UnreachableError, match=words):
            client.node()


def test_files_that_make_no_identity_are_refused_before_connecting(mutual: str, pems: Path) -> None:
    with refused("INVALID_ARGUMENT", "needs both"):
        Client(mutual, cert=pems / "client.pem")
    with refused("INVALID_ARGUMENT", "PEM files"):
        Client(mutual, ca=GAME)
    with refused("INVALID_ARGUMENT", "MISMATCH"):
        Client(mutual, cert=pems / "client.pem", key=pems / "server.key")
