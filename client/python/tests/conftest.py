import os
from collections.abc import Iterator
from pathlib import Path

import pytest

import framestep
from kit import GAME, ROOT, Daemon, Relay

# Whatever the shell names, the tests talk only to daemons that they start.
PROGRAMS = os.environ.get("FRAMESTEP_PROGRAMS", str(ROOT / "target/debug"))
for name in [name for name in os.environ if name.startswith("FRAMESTEP_")]:
    del os.environ[name]
os.environ["FRAMESTEP_PROGRAMS"] = PROGRAMS


@pytest.fixture(scope="session")
def config() -> Iterator[framestep.Config]:
    with framestep.PrivateDaemon() as daemon:
        yield daemon.config


@pytest.fixture
def client(config: framestep.Config) -> Iterator[framestep.Client]:
    with framestep.Client(config) as client:
        yield client
        client.close_all()


@pytest.fixture
def game(client: framestep.Client) -> framestep.Session:
    return client.run(GAME)


@pytest.fixture
def relay(config: framestep.Config) -> Iterator[Relay]:
    relay = Relay(config)
    yield relay
    relay.close()


@pytest.fixture
def relayed(relay: Relay, config: framestep.Config) -> Iterator[framestep.Client]:
    with framestep.Client(relay.address, token=config.token) as client:
        yield client


@pytest.fixture
def daemon(tmp_path: Path) -> Iterator[Daemon]:
    daemon = Daemon(tmp_path / "daemon")
    yield daemon
    daemon.kill()
