"""Fails on an import circle, and on a breach of the daemon's layers.

Usage: check.py [CRATE_FOLDER...]    With no arguments, every crate of the workspace.

In each folder of a crate, the files and subfolders must form no circle. The folder's own mod.rs
or lib.rs takes part through its code alone: `mod` lines and re-exports use nothing, and a
re-exported name belongs to the file that defines it. Test code is left out.

One kind of circle is inherent. A type that is too large for a file has a folder of its own: mod.rs
defines it, and the files beside mod.rs hold parts of its `impl` with the types of the fields that
they work on. Those files are the rest of mod.rs, so it may use them. Circles among them, through a
subfolder or with anything outside the folder still count, and a crate's root has no such licence.
"""

import sys
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from modules import Crate, Mention, Name

# From the top down. A module that is not listed is a plain one, below them all.
DAEMON_LAYERS = [{"startup"}, {"service"}, {"sessions", "jobs"}, {"catalog"}, {"compute"}]
MAY_NAME_WIRE_TYPES = {"startup", "service"}
MAY_NOT_NAME_THE_STORE = {"service", "sessions", "jobs"}
MOST_LOOSE_FILES = 6

# For each member of a folder, the members that it uses and the lines that do so.
Graph = dict[Name, dict[Name, list[Mention]]]


def continues(crate: Crate, child: Name, parent: Name) -> bool:
    """Whether `child` is a file beside the mod.rs `parent` with part of the `impl` of its type."""
    if not parent or child[:-1] != parent:
        return False
    module, parent_module = crate.modules[child], crate.modules[parent]
    in_one_folder = module.file.parent == parent_module.file.parent
    parents_types = parent_module.defined - module.defined
    return in_one_folder and not module.implemented.isdisjoint(parents_types)


def folder_graphs(crate: Crate) -> list[Graph]:
    """A use joins two members of the deepest folder that holds both of its ends."""
    graphs: dict[Name, Graph] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for user, target, mention in crate.uses():
        if continues(crate, target, user):
            continue
        depth = 0
        while user[: depth + 1] == target[: depth + 1]:
            depth += 1
        graphs[user[:depth]][user[: depth + 1]][target[: depth + 1]].append(mention)
    return list(graphs.values())


def shortest_circle(graph: Graph, start: Name) -> list[Name]:
    """The members from `start` round to `start` again, or nothing."""
    routes = [[start]]
    reached = set()
    for route in routes:
        for member in graph.get(route[-1], {}):
            if member == start:
                return [*route, start]
            if member not in reached:
                reached.add(member)
                routes.append([*route, member])
    return []


def circles(crate: Crate) -> Iterator[str]:
    for graph in folder_graphs(crate):
        reported: list[set[Name]] = []
        for start in sorted(graph):
            circle = shortest_circle(graph, start)
            if not circle or set(circle) in reported:
                continue
            reported.append(set(circle))
            names = ["::".join(member) or "crate" for member in circle]
            lines = [f"circle in {crate.source}: {' -> '.join(names)}"]
            for user, target in pairwise(circle):
                lines += dict.fromkeys(f"    {mention}" for mention in graph[user][target])
            yield "\n".join(lines)


def depth_of_layer(module: Name) -> int:
    for depth, layer in enumerate(DAEMON_LAYERS):
        if layer.intersection(module[:1]):
            return depth
    return len(DAEMON_LAYERS)


def is_wire_type(path: Name) -> bool:
    if path[:2] in (("framestep_api", "v1"), ("framestep_api", "*")):
        return True
    return path[0] == "tonic" or path[0].startswith("tonic_")


def layer_breaches(daemon: Crate) -> Iterator[str]:
    for user, target, mention in daemon.uses():
        if user and depth_of_layer(target) < depth_of_layer(user):
            yield f"{user[0]} may not use {target[0]}, which is above it\n    {mention}"

    for name, module in daemon.modules.items():
        layer = name[0] if name else "lib.rs"
        for mention in module.mentions:
            if is_wire_type(mention.path) and layer not in MAY_NAME_WIRE_TYPES:
                yield f"{layer} may not name wire types\n    {mention}"
            if mention.path[0] == "framestep_store" and layer in MAY_NOT_NAME_THE_STORE:
                yield f"{layer} may not name the store\n    {mention}"

    loose = sorted(file.name for file in daemon.source.glob("*.rs"))
    if len(loose) > MOST_LOOSE_FILES:
        yield f"more than {MOST_LOOSE_FILES} files lie loose in {daemon.source}: {' '.join(loose)}"


def problems(folder: Path) -> list[str]:
    crate = Crate(folder)
    found = list(circles(crate))
    if folder.resolve().name == "daemon":
        found += layer_breaches(crate)
    return found


def workspace_crates() -> list[Path]:
    members = tomllib.loads(Path("Cargo.toml").read_text())["workspace"]["members"]
    manifests = [found for member in members for found in Path().glob(f"{member}/Cargo.toml")]
    return sorted(manifest.parent for manifest in manifests)


def main() -> None:
    folders = [Path(argument) for argument in sys.argv[1:]] or workspace_crates()
    found = [problem for folder in folders for problem in problems(folder)]
    for problem in found:
        print(problem)
    print(f"crates: {len(folders)}, problems: {len(found)}")
    sys.exit(1 if found else 0)


if __name__ == "__main__":
    main()
