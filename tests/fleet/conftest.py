from collections.abc import Iterator
from pathlib import Path

import pytest
from fleet import Fleet

from framestep import Client


@pytest.fixture
def fleet(tmp_path: Path) -> Iterator[Fleet]:
    """The chart with its default values."""
    with Fleet(tmp_path, {}, {}) as started:
        yield started


@pytest.fixture
def client(fleet: Fleet) -> Iterator[Client]:
    with fleet.client() as made:
        yield made
