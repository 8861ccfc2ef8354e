from collections.abc import Iterator
from pathlib import Path

import pytest
from fleet import Fleet
from processes import eventually

from framestep import Client, UnreachableError


def is_routed(fleet: Fleet) -> bool:
    """Traefik answers its probe a moment before it has read its routes."""
    with fleet.client(patience=0) as client:
        try:
            return len(client.nodes()) == len(fleet.nodes)
        except UnreachableError:
            return False


@pytest.fixture
def fleet(tmp_path: Path) -> Iterator[Fleet]:
    """The chart with its default values."""
    with Fleet(tmp_path, {}, {}) as started:
        eventually("every node answers through the proxy", lambda: is_routed(started))
        yield started


@pytest.fixture
def client(fleet: Fleet) -> Iterator[Client]:
    with fleet.client() as made:
        yield made
