"""Builds the native module and the two programs with Cargo, and puts them in the wheel."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MODULE = "framestep/_native.pyd" if os.name == "nt" else "framestep/_native.abi3.so"
BUILD = "cargo build --locked --message-format json-render-diagnostics"
PROGRAMS, NATIVE = "-p framestep", "-p framestep-python"


class CargoHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("cargo"):
            raise RuntimeError("building framestep needs Rust; install it, or install a wheel")
        runs = [f"{PROGRAMS} --release", f"{NATIVE} --profile module"]
        if profile := os.environ.get("FRAMESTEP_PROFILE"):
            runs = [f"{PROGRAMS} {NATIVE} --profile {profile}"]
        package = Path(self.root)
        commands = (f"{BUILD} {run}".split() for run in runs)
        output = b"".join(subprocess.check_output(it, cwd=package.parents[1]) for it in commands)
        for line in output.splitlines():
            built = json.loads(line)
            if program := built.get("executable"):
                build_data["shared_scripts"][program] = Path(program).name
            elif built.get("target", {}).get("name") == "framestep_native":
                module = built["filenames"][0]
        if version == "editable":
            shutil.copy(module, package / "src" / MODULE)
        else:
            build_data["force_include"][module] = MODULE
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"cp311-abi3-{platform}")
