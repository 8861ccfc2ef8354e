"""The set-ups in deploy/agents, each read by the rules that its client documents."""

import json
import os
import re
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from conftest import PROGRAM, ROOT, Agent, Workspace

SETUPS = ROOT / "deploy/agents"
# How each client writes a variable of its own environment.
REFERENCES = {
    "claude-code.json": r"\$\{(\w+):-\}",
    "gemini-cli.json": r"\$(\w+)",
    "vscode.json": r"\$\{env:(\w+)\}",
}


def server_of(setup: str, environment: dict[str, str], folder: Path) -> StdioServerParameters:
    text = (SETUPS / setup).read_text()
    if setup == "codex.toml":
        server: dict[str, Any] = tomllib.loads(text)["mcp_servers"]["framestep"]
        passed_on = {name: environment[name] for name in server["env_vars"] if name in environment}
    else:
        text = re.sub(REFERENCES[setup], lambda found: environment.get(found[1], ""), text)
        [servers] = json.loads(text.replace("${workspaceFolder}", str(folder))).values()
        server, passed_on = servers["framestep"], servers["framestep"]["env"]
    assert server["command"] == "framestep"
    return StdioServerParameters(command=PROGRAM, args=server["args"], env=passed_on, cwd=folder)


@pytest.fixture
def granted(workspace: Workspace, tmp_path: Path) -> Iterator[dict[str, str]]:
    """The variables that an evaluation gives its agent."""
    start = [f"{PROGRAM}d", "--listen", "127.0.0.1:0", "--data-dir", str(tmp_path / "data")]
    with subprocess.Popen(start, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            assert daemon.stdout
            address = daemon.stdout.readline().split()[3]
            owner = {"FRAMESTEP_ADDR": address, "FRAMESTEP_OWNER": "set-ups"}

            def framestep(*words: str) -> str:
                return subprocess.check_output([PROGRAM, *words], env=owner, text=True).strip()

            session = framestep("run", workspace.build("healthy"))
            grant = framestep("grant", "create", session, "play")
            yield {"FRAMESTEP_ADDR": address, "FRAMESTEP_GRANT": grant}
        finally:
            daemon.terminate()


@pytest.mark.parametrize("setup", ["codex.toml", *REFERENCES])
def test_a_setup_passes_a_grant_on_and_works_without_one(
    setup: str, granted: dict[str, str], workspace: Workspace
) -> None:
    for environment in (granted, {}):
        server = server_of(setup, environment, workspace.path)
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client(server)) as client,
        ):
            assert Agent(portal, client)("emulator_status")["running"] == bool(environment)


def test_inspect_ai_plays_with_a_scripted_model(workspace: Workspace, tmp_path: Path) -> None:
    workspace.build("errand4", "game.gb")
    script = [os.environ["INSPECT_PYTHON"], str(Path(__file__).with_name("scripted_model.py"))]
    path = f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "PYTHONPATH": str(SETUPS), "HOME": str(tmp_path)}
    environment["PYTHONDONTWRITEBYTECODE"] = "1"
    subprocess.run(script, cwd=workspace.path, env=environment, check=True)
