"""The demo game, and real servers on loopback."""

import io
import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import grpc
import pytest

import framestep
from framestep._config import endpoint
from framestep._daemon import await_address, find_program
from framestep._transport import channel_options

ROOT = Path(__file__).resolve().parents[3]
GAME = ROOT / "crates/demo/builds/healthy.gb"
WINNING_ROUTE = (
    "start:2 right:84 right+a:8 right:44 right+a:8 right:40 right+a:8 right:60 right+a:8 "
    "right:434 right+a:8 right:70 right+a:8 right:52 right+a:8 right:62 right+a:8 right:62 "
    "right+a:8 right:170"
)
# Long enough that it is surely still running when something else arrives.
AN_HOUR = " ".join(["none:3600"] * 60)


@contextmanager
def refused(reason: str, words: str | None = None) -> Iterator[None]:
    with pytest.raises(framestep.FramestepError, match=words) as caught:
        yield
    assert caught.value.reason == reason, caught.value


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def address_of(name: str) -> int:
    """Where a variable of the demo game lies."""
    symbols = (line.split() for line in GAME.with_suffix(".noi").read_text().splitlines())
    return next(int(words[2], 16) for words in symbols if words[:2] == ["DEF", f"_{name}"])


def command(*words: object) -> Any:
    """What `framestep` says in JSON."""
    line = [str(word) for word in (find_program("framestep"), *words, "--json")]
    return json.loads(subprocess.check_output(line))


def ips(offset: int, data: bytes) -> bytes:
    return b"PATCH" + offset.to_bytes(3) + len(data).to_bytes(2) + data + b"EOF"


def state_of(pyboy: Any) -> bytes:
    pyboy.save_state(file := io.BytesIO())
    return file.getvalue()


class Daemon:
    """A `framestepd` with auth off that can be stopped and started again at one address."""

    def __init__(self, folder: Path, config: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "config.toml").write_text(config + "\n[store]\nballast_bytes = 0\n")
        self._folder = folder
        self.address = "127.0.0.1:0"
        self.start()

    def start(self) -> None:
        folder = self._folder
        command = [str(find_program("framestepd")), "--stop-with-stdin", "--listen", self.address]
        command += ["--data-dir", str(folder / "data"), "--config", str(folder / "config.toml")]
        with (folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.address = await_address(self._process, folder / "log")

    def stop(self) -> None:
        with self._process:
            self._process.terminate()

    def kill(self) -> None:
        with self._process:
            self._process.kill()


@contextmanager
def traefik(folder: Path, dynamic: dict[str, Any]) -> Iterator[str]:
    """Gives its address. JSON is YAML."""
    port = free_port()
    (folder / "routes.yaml").write_text(json.dumps(dynamic))
    command = [
        "traefik",
        f"--entryPoints.grpc.address=127.0.0.1:{port}",
        f"--providers.file.filename={folder / 'routes.yaml'}",
        "--global.checkNewVersion=false",
        "--global.sendAnonymousUsage=false",
        "--log.level=DEBUG",
    ]
    log = folder / "traefik.log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            eventually(lambda: is_listening(port) and "Creating server" in log.read_text())
            time.sleep(0.5)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


def service(daemon: Daemon) -> dict[str, Any]:
    return {"loadBalancer": {"servers": [{"url": f"h2c://{daemon.address}"}]}}


class Relay(grpc.GenericRpcHandler):
    """Passes calls on to a daemon, notes their requests, and loses the replies it is told to."""

    def __init__(self, config: framestep.Config) -> None:
        where = endpoint(config)
        self._channel: Any = grpc.insecure_channel(where.target, channel_options(where))
        # With gRPC's stock limits on message size.
        self._server = grpc.server(ThreadPoolExecutor(8), [self])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self.requests: list[tuple[str, bytes]] = []
        self.metadata: dict[str, str] = {}
        self.lose: dict[str, int] = {}
        self._server.start()

    def sent(self, *rpcs: str) -> list[bytes]:
        return [request for rpc, request in self.requests if rpc in rpcs]

    def close(self) -> None:
        self._server.stop(None).wait()
        self._channel.close()

    def service(self, details: Any) -> Any:
        rpc = details.method.rpartition("/")[2]
        ours = ("framestep-", "authorization", "traceparent")
        metadata = [pair for pair in details.invocation_metadata if pair[0].startswith(ours)]
        self.metadata = dict(metadata)

        def noted(requests: Sequence[bytes]) -> Iterator[bytes]:
            # The caller may hang up.
            with suppress(grpc.RpcError):
                for request in requests:
                    self.requests.append((rpc, request))
                    yield request

        def relay(requests: Any, context: Any) -> Iterator[bytes]:
            call = self._channel.stream_stream(details.method)(noted(requests), metadata=metadata)
            try:
                for reply in call:
                    if self.lose.get(rpc):
                        self.lose[rpc] -= 1
                        context.abort(grpc.StatusCode.UNKNOWN, "the relay lost the reply")
                    yield reply
            except grpc.RpcError:
                context.set_trailing_metadata(call.trailing_metadata())
                context.abort(call.code(), call.details())
            finally:
                call.cancel()

        return grpc.stream_stream_rpc_method_handler(relay)
