"""Turns rustdoc's JSON files into Rust that names every public item, field, variant and method."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Item = dict[str, Any]


def identifier(name: str) -> str:
    return f"r#{name}" if name in ("in", "loop", "match", "move", "ref", "type") else name


class Crate:
    def __init__(self, file: Path) -> None:
        documentation = json.loads(file.read_text())
        self.index: dict[str, Item] = documentation["index"]
        self.root = self.index[str(documentation["root"])]

    def items(self, ids: list[int | None]) -> list[Item]:
        """The index has no private items, and none of another crate."""
        return [self.index[str(id_)] for id_ in ids if str(id_) in self.index]

    def statements(self, item: Item, path: str) -> Iterator[str]:
        yield f"use {path};"
        [(kind, details)] = item["inner"].items()
        if kind == "module":
            yield from self.module_statements(details, path)
        elif kind in ("struct", "enum"):
            yield from self.member_statements(details, path)
        elif kind == "trait":
            for member in self.items(details["items"]):
                if "assoc_type" not in member["inner"]:
                    yield f"let _ = {path}::{identifier(member['name'])};"

    def module_statements(self, module: Item, path: str) -> Iterator[str]:
        for child in self.items(module["items"]):
            reexport = child["inner"].get("use")
            if reexport is None:
                yield from self.statements(child, f"{path}::{identifier(child['name'])}")
                continue
            if reexport["is_glob"]:
                sys.exit(f"{path} re-exports a glob, whose names this script cannot list")
            child_path = f"{path}::{identifier(reexport['name'])}"
            yield f"use {child_path};"
            for target in self.items([reexport["id"]]):
                yield from self.statements(target, child_path)

    def member_statements(self, details: Item, path: str) -> Iterator[str]:
        # Unlike a pattern, this fails on a private field even while other errors stand.
        for field in self.field_names(details.get("kind")):
            yield f"if let value @ {path} {{ .. }} = any() {{ let _ = &value.{field}; }}"
        for variant in self.items(details.get("variants", [])):
            variant_path = f"{path}::{variant['name']}"
            yield f"if let {variant_path} {{ .. }} = any() {{}}"
            for field in self.field_names(variant["inner"]["variant"]["kind"]):
                yield f"if let {variant_path} {{ {field}: _, .. }} = any() {{}}"
        for block in self.items(details["impls"]):
            if block["inner"]["impl"]["trait"] is None:
                for member in self.items(block["inner"]["impl"]["items"]):
                    yield f"let _ = {path}::{identifier(member['name'])};"

    def field_names(self, shape: Item | str | None) -> list[str]:
        if not isinstance(shape, dict):
            return []
        [(kind, fields)] = shape.items()
        ids = fields if kind == "tuple" else fields["fields"]
        return [identifier(field["name"]) for field in self.items(ids)]


def main() -> None:
    statements: set[str] = set()
    for file in sys.argv[1:]:
        crate = Crate(Path(file))
        statements.update(crate.statements(crate.root, crate.root["name"]))
    print("fn any<T>() -> T { unreachable!() }")
    # A function for each, so that one error cannot hide another.
    for statement in sorted(statements):
        print(f"const _: fn() = || {{ {statement} }};")


if __name__ == "__main__":
    main()
