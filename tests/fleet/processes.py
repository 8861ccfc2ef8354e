"""Real programs on loopback: starting them, waiting for them and stopping them."""

import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self, TypeVar

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[2]
BINARIES = Path(os.environ.get("FRAMESTEP_BIN_DIR", ROOT / "target/debug")).resolve()
ROM = ROOT / "crates/demo/builds/healthy.gb"
LOOPBACK = "127.0.0.1"
# Long enough for a machine that is busy with other work.
PATIENCE = 120.0

_handed_out: set[int] = set()


def free_port() -> int:
    """Below the range of outgoing connections, so that it stays free while its server restarts."""
    while True:
        port = 20_000 + int.from_bytes(os.urandom(2)) % 12_000
        with socket.socket() as probe:
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
        if port not in _handed_out:
            _handed_out.add(port)
            return port


def free_address() -> str:
    return f"{LOOPBACK}:{free_port()}"


def environment(more: Mapping[str, str] | None = None) -> dict[str, str]:
    """Without the variables that would lead a program to a daemon, cluster or proxy not ours."""
    foreign = ("FRAMESTEP_", "OTEL_", "KUBE", "HELM_", "TRAEFIK_", "ETCD")
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(foreign) and not name.lower().endswith("_proxy")
    }
    return {**kept, "KUBECONFIG": os.devnull, **(more or {})}


def attempt(
    *command: str | Path, env: Mapping[str, str] | None = None, cwd: Path = ROOT, feed: str = ""
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        env=environment(env),
        cwd=cwd,
        input=feed,
        text=True,
        capture_output=True,
        timeout=10 * PATIENCE,
        check=False,
    )


def run(
    *command: str | Path, env: Mapping[str, str] | None = None, cwd: Path = ROOT, feed: str = ""
) -> str:
    """The standard output of a command that must succeed."""
    done = attempt(*command, env=env, cwd=cwd, feed=feed)
    assert done.returncode == 0, f"{command} exited {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def get(url: str) -> str:
    """The body, or nothing while the server is not ready."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(url, timeout=10) as reply:
            body: bytes = reply.read()
    except OSError:
        return ""
    return body.decode()


def eventually(what: str, look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (seen := look()):
        assert time.monotonic() < deadline, f"timed out waiting until {what}"
        time.sleep(0.1)
    return seen


class Server:
    """A child process with its output in a file. Leaving a `with` block kills it."""

    def __init__(
        self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.log = log
        with log.open("ab") as output:
            self._log_start = output.tell()
            self.process = subprocess.Popen(
                command,
                env=environment(env),
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end(signal.SIGKILL)

    def output(self) -> str:
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def wait_until(self, what: str, look: Callable[[], T | None]) -> T:
        def while_running() -> T | None:
            assert self.process.poll() is None, f"it ended before {what}:\n{self.output()[-4000:]}"
            return look()

        return eventually(what, while_running)

    def wait_to_say(self, words: str) -> None:
        self.wait_until(f"it says {words!r}", lambda: words in self.output())

    def end(self, how: signal.Signals) -> int:
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)
