"""The API suite of tests/suite, through Traefik."""

import json
import os
import re

from fleet import Fleet
from processes import ROOT, run


def suite_program() -> str:
    """`FRAMESTEP_SUITE`, or the one that `cargo test --workspace` built."""
    if named := os.environ.get("FRAMESTEP_SUITE"):
        return named
    built = run("cargo", "test", "--workspace", "--no-run", "--message-format=json")
    messages = (json.loads(line) for line in built.splitlines())
    [program] = [
        message["executable"]
        for message in messages
        if message.get("executable") and message["target"]["name"] == "suite"
    ]
    return str(program)


def api_modules() -> list[str]:
    """Those with tests that take an endpoint. The rest start daemons of their own."""
    files = sorted((ROOT / "tests/suite").glob("*.rs"))
    return [f"{file.stem}::" for file in files if "TestDaemon::start()" in file.read_text()]


def test_the_api_suite_passes_through_the_proxy(fleet: Fleet) -> None:
    endpoint = {"FRAMESTEP_TEST_ADDR": fleet.address, "FRAMESTEP_TEST_TOKEN": fleet.token}

    said = run(suite_program(), *api_modules(), env=endpoint)

    print(*re.findall(r"test result: .*", said))
    with fleet.operator() as operator:
        used = [sum(each.files for each in usage.principals) for _, usage in operator.usage()]
    assert len(used) == 3
    assert all(used), "the suite did not reach every node"
