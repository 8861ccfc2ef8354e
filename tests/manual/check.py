"""Does what the manual tells a reader to do, and fails where a page shows something else.

FRAMESTEP_PROGRAMS names the folder of the programs, by default target/debug. A page's blocks run in
order, in a scratch folder that stands for a checkout:

- `console`: a line that starts with `$ ` is a command, and the lines below are its output, in which
  `...` stands for lines left out. It must succeed, unless it ends in `# exits N`.
- `sh`: commands whose output is not shown. Those that build or install are left to other checks.
- `toml`, `python`: a file to write, which its first line names in a comment.
- `json`: an MCP client's configuration. Its server is started.
- `text`: MCP calls, each `> tool arguments`, and below each some fields of its result.

A picture is taken where the page shows it; `pictures.py` says of what.
"""

import argparse
import base64
import json
import re
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pictures
from pages import Block, blocks, broken_links
from terminal import ROOT, McpClient, Terminal

PAGES = [ROOT / "README.md", ROOT / "docs/concepts.md", *sorted(ROOT.glob("docs/walkthrough-*.md"))]
PAGE_SECONDS = 300
ID = r"\blocal\.[\w-]+"
# What differs from run to run: ids, addresses and wall-clock times.
VARYING = re.compile(rf"{ID}|http://127\.0\.0\.1:\S+|(?<=in )[\d.]+ m?s\b")


class StaleError(Exception):
    """A page does not say what the programs do."""


def steady(text: str) -> str:
    lines = [line.rstrip() for line in VARYING.sub("*", text).strip("\n").splitlines()]
    return "".join(f"{line}\n" for line in lines)


def shows(shown: str, output: str) -> bool:
    lines = steady(shown).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*?" if line == "...\n" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, steady(output)) is not None


def exchanges(text: str, prompt: str) -> list[str]:
    """Cuts a block at each prompt."""
    before, *parts = re.split(f"^{re.escape(prompt)} ", text, flags=re.MULTILINE)
    if before:
        raise StaleError(f"the block does not start with `{prompt} `")
    return parts


class Reader:
    def __init__(self, terminal: Terminal, screenshots: bool) -> None:
        self.terminal = terminal
        self.screenshots = screenshots
        self.mcp: McpClient | None = None
        # For each id that the page shows, the one that this run got in its place.
        self.ids: dict[str, str] = {}

    def follow(self, block: Block) -> None:
        match block.language:
            case "console":
                for exchange in exchanges(block.text, "$"):
                    command, _, shown = exchange.partition("\n")
                    self.run(command, shown)
            case "sh":
                for command in block.text.splitlines():
                    if not command.startswith(("cargo ", "pip install ")):
                        self.run(command, "...")
            case "toml" | "python":
                name = block.text.splitlines()[0].removeprefix("# ")
                (self.terminal.folder / name).write_text(block.text)
            case "json":
                self.mcp = McpClient(self.terminal, block.text)
            case "text":
                for exchange in exchanges(block.text, ">"):
                    self.call(exchange)
            case "image":
                if self.screenshots:
                    pictures.remake(block.text, self.terminal)
                if not pictures.is_current(block.text, self.terminal):
                    raise StaleError(f"{block.text} is out of date; try --screenshots")
            case other:
                raise StaleError(f"nothing checks a block of `{other}`")

    def run(self, command: str, shown: str) -> None:
        if command == "framestepd &":
            self.terminal.start_daemon()
            return
        if command.startswith("framestep open "):
            code, output = 0, self.terminal.serve(command)
        else:
            code, output = self.terminal.run(command)
        promised = re.search(r"# exits (\d+)$", command)
        if code != (int(promised[1]) if promised else 0) or not shows(shown, output):
            raise StaleError(
                f"$ {command}\nThe page has:\n{shown}\nIt exits {code} with:\n{output}"
            )

    def call(self, exchange: str) -> None:
        if not self.mcp:
            raise StaleError("no block has configured an MCP server")
        tool, rest = exchange.split(maxsplit=1)
        for shown_id, real_id in self.ids.items():
            rest = rest.replace(shown_id, real_id)
        arguments, end = json.JSONDecoder().raw_decode(rest)
        shown = json.loads(rest[end:].strip() or "{}")
        result = self.mcp.request("tools/call", name=tool, arguments=arguments)
        fields = result["structuredContent"]
        if result["isError"] or not self.holds(shown, fields):
            raise StaleError(f"> {exchange}It gives:\n{json.dumps(fields)}")
        for part in result["content"]:
            if part["type"] == "image":
                png = base64.b64decode(part["data"])
                (self.terminal.folder / "tool-image.png").write_bytes(png)

    def holds(self, shown: Any, result: Any) -> bool:
        """Whether `result` is the value shown, where an object may have more keys."""
        match shown, result:
            case dict(), dict():
                return all(self.holds(value, result.get(key)) for key, value in shown.items())
            case list(), list():
                return len(shown) == len(result) and all(map(self.holds, shown, result))
            case str(), str() if re.fullmatch(ID, shown) and shown not in self.ids.values():
                self.ids[shown] = result
                return True
        return bool(shown == result)


def walk(page: Path, screenshots: bool) -> str | None:
    """Follows a page to its end, or to its first stale block, which it describes."""
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "crates/demo", scratch / "crates/demo")
        reader = Reader(Terminal(scratch, cleanup), screenshots)
        if "framestep-demo/" in page.read_text():
            reader.run("framestep demo", "...")
        for block in blocks(page):
            try:
                reader.follow(block)
            except StaleError as error:
                return f"{page.relative_to(ROOT)}:{block.line}: {error}"
    return None


def time_out(*_: object) -> None:
    raise StaleError(f"the page is not done after {PAGE_SECONDS} s")


def main() -> int:
    parser = argparse.ArgumentParser(description="Checks the manual against the programs.")
    parser.add_argument("pages", nargs="*", type=Path, default=PAGES, help="run only these")
    parser.add_argument("--screenshots", action="store_true", help="remake docs/images")
    arguments = parser.parse_args()

    faults = []
    signal.signal(signal.SIGALRM, time_out)
    for page in arguments.pages:
        print(f"following {page.name}", flush=True)
        signal.alarm(PAGE_SECONDS)
        if fault := walk(page.resolve(), arguments.screenshots):
            faults.append(fault)
    signal.alarm(0)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        faults += [f"{page.relative_to(ROOT)}: broken link {link}" for link in broken_links(page)]
    print("\n".join(faults) or "the manual is current")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
