"""A daemon that lives and ends with this process."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Self

from ._config import Config, FilePath, random_key, variable
from ._errors import InvalidError, UnreachableError

READY = "framestepd listening on "
START_SECONDS = 120
STOP_SECONDS = 60
# The shortest among the systems that have Unix sockets.
MAX_SOCKET_PATH = 103


def find_program(name: str) -> Path:
    """In `FRAMESTEP_PROGRAMS` if that is set; or where the wheel put it; or on PATH."""
    if folder := variable("PROGRAMS"):
        if found := shutil.which(name, path=folder):
            return Path(found)
        raise InvalidError(f"FRAMESTEP_PROGRAMS names {folder}, which holds no {name}")
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("framestep") or ():
            if file.name in (name, f"{name}.exe") and (path := Path(file.locate())).is_file():
                return path
    # `pip install --target` records other paths than it writes.
    if found := shutil.which(name, path=Path(__file__).parents[1] / "bin") or shutil.which(name):
        return Path(found)
    raise InvalidError(f"{name} was not found; install the wheel, or set FRAMESTEP_PROGRAMS")


class PrivateDaemon:
    """A `framestepd` with a random token, on a Unix socket where the system has them.

    It stops when it is closed or collected, or when this process ends in any way. What it stores
    goes with it, unless `data_dir` names a folder to keep.
    """

    def __init__(
        self,
        *,
        threads: int = 0,
        limits: Mapping[str, int] | None = None,
        data_dir: FilePath | None = None,
    ) -> None:
        """`threads` is one for each core unless set. `limits` is the daemon's `[limits]` table."""
        program, token = find_program("framestepd"), random_key()
        # It shares its machine with the training, which would starve a pool of lower priority.
        lines = [f"threads = {threads}", "normal_priority = true", "[limits]"]
        lines += [f"{json.dumps(name)} = {value}" for name, value in (limits or {}).items()]
        lines += ["[[tokens]]", 'principal = "local"', f'token = "{token}"', "operator = true"]
        if not data_dir:
            # It is never opened again, so it needs no room to open on a full disk.
            lines += ["[store]", "ballast_bytes = 0", f"free_space_floor = {16 << 20}"]
        folder = Path(tempfile.mkdtemp(prefix="framestep-")).absolute()
        started: list[subprocess.Popen[str]] = []
        self._stop = weakref.finalize(self, stop, started, folder, os.getpid())
        try:
            (folder / "config.toml").write_text("\n".join(lines))
            started.append(launch(program, folder, Path(data_dir or folder / "data").expanduser()))
            self.config = Config(await_address(started[0], folder / "log"), token)
            """For any client of this machine, in other processes too."""
            self._process = started[0]
        except BaseException:
            self.close()
            raise

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop()


def launch(program: Path, folder: Path, data_dir: Path) -> subprocess.Popen[str]:
    socket = str(folder / "socket")
    fits = len(socket) <= MAX_SOCKET_PATH and socket.isascii() and not set(socket) & set(" %?#")
    listen = f"unix:{socket}" if os.name == "posix" and fits else "127.0.0.1:0"
    places = ["--data-dir", str(data_dir), "--config", str(folder / "config.toml")]
    with (folder / "log").open("w") as log:
        return subprocess.Popen(
            [program, "--listen", listen, *places, "--stop-with-stdin"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            # Settings meant for a shared daemon must not reach this one.
            env={key: text for key, text in os.environ.items() if not key.startswith("FRAMESTEP")},
            # Ctrl-C is for the Python program, which may go on afterwards.
            process_group=0 if os.name == "posix" else None,
        )


def await_address(process: subprocess.Popen[str], log: Path) -> str:
    watchdog = threading.Timer(START_SECONDS, process.kill)
    watchdog.start()
    try:
        for line in process.stdout or ():
            if line.startswith(READY):
                return line.removeprefix(READY).strip()
    finally:
        watchdog.cancel()
    cause = log.read_text(errors="replace").strip()[-2000:] or f"exit status {process.wait()}"
    raise UnreachableError(f"the private daemon did not start: {cause}")


def stop(started: list[subprocess.Popen[str]], folder: Path, parent: int) -> None:
    # A forked child has a copy of the finalizer, and the daemon is not its own.
    if os.getpid() != parent:
        return
    for process in started:
        with process:
            if (folder / "data").exists():
                # A graceful stop would only save sessions that are about to be deleted.
                process.kill()
            else:
                process.terminate()
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
    shutil.rmtree(folder, ignore_errors=True)
