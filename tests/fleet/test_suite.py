"""The API suite of tests/suite, through Traefik."""

import json
import os
import re

from fleet import Fleet
from processes import run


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


def test_the_api_suite_passes_through_the_proxy(fleet: Fleet) -> None:
    endpoint = {"FRAMESTEP_TEST_ADDR": fleet.address, "FRAMESTEP_TEST_TOKEN": fleet.token}

    said = run(suite_program(), env=endpoint)

    print(*re.findall(r"test result: .*", said))
    with fleet.operator() as operator:
        used = [sum(each.files for each in usage.principals) for _, usage in operator.usage()]
    assert len(used) == 3
    assert all(used), "the suite did not reach every node"
