"""A reader's terminal: a scratch folder, and variables that last from one command to the next."""

import json
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("FRAMESTEP_PROGRAMS", ROOT / "target/debug")).resolve()


class Terminal:
    def __init__(self, scratch: Path, cleanup: ExitStack) -> None:
        self.scratch = scratch
        self.cleanup = cleanup
        self.served = ""
        self.env = {
            "PATH": f"{PROGRAMS}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PWD": str(scratch),
            "HOME": str(scratch / "home"),
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(ROOT / "client/python/src"),
        }

    @property
    def folder(self) -> Path:
        return Path(self.env["PWD"])

    def run(self, command: str) -> tuple[int, str]:
        """Gives the exit code, and both streams as a terminal would show them."""
        saved = self.scratch / "environment"
        script = f"trap 'env -0 >{saved}' EXIT\n{command}"
        with self.start(["bash", "-aeo", "pipefail", "-c", script], subprocess.STDOUT) as shell:
            output, _ = shell.communicate()
        pairs = [entry.partition("=") for entry in saved.read_text().split("\0") if entry]
        self.env = {name: value for name, _, value in pairs}
        return shell.returncode, output

    def serve(self, command: str) -> str:
        """Starts a command that runs until the page is done, and gives its first line."""
        server = self.cleanup.enter_context(self.start(shlex.split(command, comments=True)))
        assert server.stdout
        self.served = server.stdout.readline().strip()
        return self.served

    def start_daemon(self) -> None:
        """Stands in for `framestepd &`, since the default port may be taken."""
        self.env["FRAMESTEP_ADDR"] = self.serve("framestepd --listen 127.0.0.1:0").split()[-1]

    @contextmanager
    def start(self, words: list[str], stderr: int | None = None) -> Iterator[subprocess.Popen[str]]:
        with subprocess.Popen(
            words,
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)


class McpClient:
    """Calls the tools of the server that a client's configuration names."""

    def __init__(self, terminal: Terminal, configuration: str) -> None:
        server = json.loads(configuration)["mcpServers"]["framestep"]
        words = [server["command"], *server["args"]]
        self.server = terminal.cleanup.enter_context(terminal.start(words))
        self.requests = 0
        client = {"name": "manual", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def request(self, method: str, **params: Any) -> Any:
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)
        assert self.server.stdout
        return json.loads(self.server.stdout.readline())["result"]
