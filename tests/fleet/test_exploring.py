"""Two nodes behind the proxy share one exploration."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from fleet import Fleet, Pod, node_of
from processes import ROM, eventually, get

from framestep import Client, v1

SECRETS = ROM.with_name("secrets.gb")
BEHIND_THE_SIGN = "none:120 start:2 right:24 left:2 up:4"


@pytest.fixture
def fleet(tmp_path: Path) -> Iterator[Fleet]:
    with Fleet(tmp_path, {"nodes": 2}, {}) as started:
        yield started


def explored_frames(node: Pod) -> int:
    page = get(f"http://{node.address('metrics')}/metrics")
    [frames] = re.findall(r"^framestep_explored_frames_total (\d+)", page, re.MULTILINE)
    return int(frames)


def executed(found: v1.Discoveries) -> int:
    return int.from_bytes(found.coverage.executed, "little")


def test_each_node_searches_half_and_their_discoveries_become_one(
    fleet: Fleet, client: Client
) -> None:
    exploration = client.explore(SECRETS, frames=12_000, routes=BEHIND_THE_SIGN)
    status = exploration.wait()
    whole = exploration.discoveries()
    one, other = (client.exploration(share).discoveries() for share in exploration.shares)

    assert [node_of(s.exploration_id) for s in exploration.shares] == [n.name for n in fleet.nodes]
    assert all(explored_frames(node) >= 6_000 for node in fleet.nodes)
    assert status.progress.frames == whole.progress.frames == 12_000
    assert one.routes != other.routes
    assert executed(whole) == executed(one) | executed(other)
    keys = {fault.key for fault in [*one.faults, *other.faults]}
    assert sorted(fault.key for fault in whole.faults) == sorted(keys)
    [fault] = [fault for fault in whole.faults if fault.cause.function == "sign_text"]
    assert fault.kind in [each.kind for each in exploration.fork(fault).explain().faults]


def test_a_node_that_is_killed_is_named_and_then_goes_on_with_its_share(
    fleet: Fleet, client: Client
) -> None:
    first, second = fleet.nodes
    hasty = client.with_patience(0)
    exploration = hasty.explore(SECRETS, time=600, routes=BEHIND_THE_SIGN, threads=1)
    eventually("both have the fault", lambda: exploration.status().progress.faults)
    lost, kept = (share.exploration_id for share in exploration.shares)
    eventually("the second has it", lambda: client.exploration(kept).status().progress.faults)

    first.kill()

    assert lost in exploration.status().message and [*exploration.lost] == [lost]
    assert node_of(exploration.fork(exploration.discoveries().faults[0]).id) == second.name

    first.start_again()

    eventually("its share returns", lambda: exploration.status() and not exploration.lost)
    eventually("it searches again", lambda: explored_frames(first) > 0)
    exploration.stop(shrink=False)
    assert exploration.wait().state == v1.EXPLORATION_STATE_DONE
    frames = [share.progress.frames for share in exploration.shares]
    assert len(frames) == 2 and exploration.discoveries().progress.frames == sum(frames)
