"""`framestep test` and `eval`, on the demo's own files, given nothing but the fleet's address."""

import json
import re
from pathlib import Path

from fleet import Fleet
from processes import BINARIES, ROOT, get, run

DEMO = ROOT / "crates/demo"


def idle_nodes(fleet: Fleet) -> list[str]:
    """Those that have run no frame."""
    return [
        node.name
        for node in fleet.nodes
        if not re.search(
            r"^framestep_frames_total [1-9]",
            get(f"http://{node.address('metrics')}/metrics"),
            re.MULTILINE,
        )
    ]


def test_scenarios_spread_over_the_fleet(fleet: Fleet, tmp_path: Path) -> None:
    assert len(idle_nodes(fleet)) == 3

    run(BINARIES / "framestep", "test", DEMO / "scenarios", env=fleet.variables(), cwd=tmp_path)

    assert not idle_nodes(fleet)


def test_an_evaluation_spreads_over_the_fleet(fleet: Fleet, tmp_path: Path) -> None:
    command = ["eval", str(DEMO / "eval/radish-run.toml"), "--json"]

    board = json.loads(run(BINARIES / "framestep", *command, env=fleet.variables(), cwd=tmp_path))

    assert {(each["verified"], each["frames"] > 0) for each in board["runs"]} == {(True, True)}
    assert not idle_nodes(fleet)
