"""`framestep mcp` on a private daemon, behind the official Python client."""

import base64
import io
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("FRAMESTEP_PROGRAM", str(ROOT / "target/debug/framestep"))


@dataclass
class Reply:
    fields: dict[str, Any]
    images: list[Image.Image]

    def __getitem__(self, key: str) -> Any:
        return self.fields[key]


@dataclass
class Agent:
    portal: BlockingPortal
    client: Client

    def _call(self, tool: str, arguments: dict[str, Any], is_error: bool) -> Reply:
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error == is_error, result.structured_content
        pngs = [base64.b64decode(part.data) for part in result.content if part.type == "image"]
        images = [Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGB") for png in pngs]
        return Reply(result.structured_content, images)

    def __call__(self, tool: str, /, **arguments: Any) -> Reply:
        return self._call(tool, arguments, is_error=False)

    def refused(self, tool: str, /, **arguments: Any) -> Reply:
        return self._call(tool, arguments, is_error=True)


@dataclass
class Workspace:
    path: Path

    def build(self, build: str, output: str = "build/game.gbc") -> str:
        """Stands in for a compiler: puts one build of the demo game and its symbols at `output`."""
        rom = self.path / output
        rom.parent.mkdir(exist_ok=True)
        for ending, target in [("gb", rom.suffix), ("noi", ".noi"), ("cdb", ".cdb")]:
            if (built := ROOT / f"crates/demo/builds/{build}.{ending}").exists():
                shutil.copyfile(built, rom.with_suffix(target))
        return str(rom)

    @contextmanager
    def serve(self, mode: str = "auto", name: str = "tests") -> Iterator[Agent]:
        server = StdioServerParameters(command=PROGRAM, args=["mcp", "--workspace", str(self.path)])
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(
                Client(server, mode=mode, client_info=Implementation(name=name, version="1"))
            ) as client,
        ):
            yield Agent(portal, client)


@pytest.fixture
def workspace(tmp_path: Path) -> Workspace:
    (tmp_path / "game").mkdir()
    return Workspace(tmp_path / "game")


@pytest.fixture
def agent(workspace: Workspace) -> Iterator[Agent]:
    with workspace.serve() as agent:
        yield agent


@pytest.fixture
def into_the_orchard() -> Callable[[Agent], Reply]:
    """Plays from the title to where the slow build is slow."""
    holds = [(["start"], 2)]
    for run in [84, 44, 40, 60]:
        holds += [(["right"], run), (["right", "a"], 8)]
    inputs = [{"buttons": held, "frames": frames} for held, frames in [*holds, (["right"], 400)]]
    return lambda agent: agent("emulator_step", inputs=inputs, includeImages=False)
