"""Writes src/framestep/v1 from proto/. Run it in an environment made from oldest.txt."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROTO = HERE.parent.parent / "proto"
PACKAGE = Path("framestep", "v1")


def generate() -> dict[str, str]:
    protos = sorted((PROTO / PACKAGE).glob("*.proto"))
    with tempfile.TemporaryDirectory() as out:
        options = [f"-I{PROTO}", f"--python_out={out}", f"--pyi_out={out}"]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, *protos], check=True)
        files = {path.name: path.read_text() for path in Path(out, PACKAGE).iterdir()}
    index = ['"""The messages and enums of the API. Written by generate.py; do not edit."""', ""]
    for module in (f"{proto.stem}_pb2" for proto in protos):
        names = re.findall(r"^(?:class )?([A-Z]\w+)[(:]", files[f"{module}.pyi"], re.MULTILINE)
        index += [f"from .{module} import {n} as {n}" for n in names if n != "DESCRIPTOR"]
    return files | {"__init__.py": "\n".join(index) + "\n"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    check = parser.parse_args().check
    folder = HERE / "src" / PACKAGE
    wanted = generate()
    found = {path.name: path.read_text() for path in folder.glob("*.py*")}
    stale = sorted(name for name in wanted | found if wanted.get(name) != found.get(name))
    if check and stale:
        sys.exit(f"out of date: {', '.join(stale)}; run client/python/generate.py")
    for name in stale:
        if name in wanted:
            (folder / name).write_text(wanted[name])
        else:
            (folder / name).unlink()


if __name__ == "__main__":
    main()
