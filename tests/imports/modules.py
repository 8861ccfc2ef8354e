"""Reads a Rust crate's modules, without their test code, and finds what each one uses."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

# A Rust path, split at `::`. A module is known by its path from the crate's root.
Name = tuple[str, ...]

PARSER = Parser(Language(tree_sitter_rust.language()))
SEGMENTS = {"crate", "identifier", "self", "super", "type_identifier"}


@dataclass(frozen=True)
class Mention:
    """A path as it is written in a file."""

    path: Name
    file: Path
    line: int
    is_reexport: bool = False

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {'::'.join(self.path)}"


@dataclass
class Module:
    """One file. Inline modules count as part of it."""

    file: Path
    defined: set[str] = field(default_factory=set)
    # The types that it has an `impl` block of, other than for a trait.
    implemented: set[str] = field(default_factory=set)
    imported: dict[str, Name] = field(default_factory=dict)
    globs: list[Name] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)


class Crate:
    def __init__(self, folder: Path) -> None:
        self.source = folder / "src"
        self.modules: dict[Name, Module] = {}
        library = self.source / "lib.rs"
        self._read((), library if library.exists() else self.source / "main.rs")

    def uses(self) -> Iterator[tuple[Name, Name, Mention]]:
        """Each use of another file's item: the user, the file that defines it, and where."""
        for user, module in self.modules.items():
            # Code that names a privately imported item would only repeat its `use` line.
            reexported = {m.path[-1] for m in module.mentions if m.is_reexport}
            for mention in module.mentions:
                first = mention.path[0]
                repeats = first in module.imported and first not in reexported
                if mention.is_reexport or (repeats and len(mention.path) == 1):
                    continue
                target = self.resolve(user, mention.path)
                if target is None or target == user:
                    continue
                # A lone word that matches a module's name is a variable.
                if len(mention.path) > 1 or target[-1:] != mention.path:
                    yield user, target, mention

    def resolve(
        self, at: Name, path: Name, seen: frozenset[tuple[Name, str]] = frozenset()
    ) -> Name | None:
        """The module that defines `path` as seen from `at`, or None if it is not in the crate."""
        if not path or path == ("*",):
            return at
        first, rest = path[0], path[1:]
        starts = {"crate": (), "self": at, "super": at[:-1]}
        if first in starts:
            return self._resolve_within(starts[first], rest, seen)
        if (at, first) in seen:
            return None
        seen |= {(at, first)}
        module = self.modules[at]
        is_child = (*at, first) in self.modules
        # A function may share its name with a module, as in `pub use verify::verify`.
        if is_child and (rest or first not in module.imported.keys() | module.defined):
            return self._resolve_within((*at, first), rest, seen)
        if first in module.defined:
            return at
        if first in module.imported:
            return self.resolve(at, module.imported[first] + rest, seen)
        for glob in module.globs:
            source = self.resolve(at, glob, seen)
            if source is not None and (found := self.resolve(source, path, seen)) is not None:
                return found
        return None

    def _resolve_within(
        self, at: Name, path: Name, seen: frozenset[tuple[Name, str]]
    ) -> Name | None:
        found = self.resolve(at, path, seen)
        is_known = bool(path) and (
            path[0] in self.modules[at].imported or (*at, path[0]) in self.modules
        )
        if found is None and not is_known:
            # A macro defines it, most likely in this very module.
            return at
        return found

    def _read(self, name: Name, file: Path) -> None:
        self.modules[name] = Module(file)
        self._visit(name, PARSER.parse(file.read_bytes()).root_node, inline_depth=0)

    def _visit(self, name: Name, parent: Node, inline_depth: int) -> None:
        module = self.modules[name]
        at_top = parent.type == "source_file"
        for node in without_tests(parent):
            item_name = node.child_by_field_name("name")
            body = node.child_by_field_name("body")
            if node.type == "mod_item" and item_name and not body:
                child = (*name, text(item_name))
                stem = self.source.joinpath(*child)
                file = stem.with_suffix(".rs")
                self._read(child, file if file.exists() else stem / "mod.rs")
            elif node.type == "use_declaration":
                self._visit_use(module, node, inline_depth, at_top)
            elif node.type != "visibility_modifier":
                if at_top and item_name:
                    module.defined.add(text(item_name))
                if node.type == "impl_item" and not node.child_by_field_name("trait"):
                    module.implemented.add(
                        text(node.children_by_field_name("type")[0]).split("<")[0]
                    )
                if path := path_from(node):
                    path = from_file(path, inline_depth)
                    module.mentions.append(Mention(path, module.file, node.start_point.row + 1))
                self._visit(name, node, inline_depth + (node.type == "mod_item"))

    def _visit_use(self, module: Module, use: Node, inline_depth: int, at_top: bool) -> None:
        is_reexport = use.children[0].type == "visibility_modifier"
        for path, alias, line in use_tree(use.named_children[-1], ()):
            path = from_file(path, inline_depth)
            module.mentions.append(Mention(path, module.file, line, is_reexport))
            if at_top and alias == "*":
                module.globs.append(path[:-1])
            elif at_top:
                module.imported[alias] = path


def text(node: Node) -> str:
    return (node.text or b"").decode()


def without_tests(parent: Node) -> Iterator[Node]:
    """The children of `parent`, less comments and whatever is under `#[cfg(test)]`."""
    for_tests = False
    for node in parent.children:
        if node.type == "attribute_item":
            for_tests |= text(node).startswith(("#[cfg(test)", "#[cfg(all(test,"))
        if node.type.endswith("comment"):
            continue
        if not for_tests:
            yield node
        elif node.type != "attribute_item":
            for_tests = False


def path_from(node: Node) -> Name:
    """The path that begins at this token. Tokens are all that there is inside a macro call."""
    before = node.prev_sibling
    if node.type not in SEGMENTS or (before and before.type in ("::", ".")):
        return ()
    path = [text(node)]
    while True:
        if node.next_sibling is None and node.parent and node.parent.type.startswith("scoped_"):
            node = node.parent
            continue
        colons = node.next_sibling
        following = colons.next_sibling if colons and colons.type == "::" else None
        if following is None or following.type not in SEGMENTS:
            return tuple(path)
        node = following
        path.append(text(node))


def use_tree(node: Node, prefix: Name) -> Iterator[tuple[Name, str, int]]:
    """Each leaf of a `use` tree: its whole path, the name that it binds, and its line."""
    if node.type == "use_list":
        for child in node.named_children:
            if not child.type.endswith("comment"):
                yield from use_tree(child, prefix)
    elif node.type == "scoped_use_list":
        *stem, branches = node.named_children
        yield from use_tree(branches, prefix + (segments(stem[0]) if stem else ()))
    else:
        alias = node.child_by_field_name("alias")
        path = prefix + segments(node.children[0] if alias else node)
        if path[-1] == "self":
            path = path[:-1]
        yield path, text(alias) if alias else path[-1], node.start_point.row + 1


def segments(node: Node) -> Name:
    return tuple(part.strip() for part in text(node).split("::") if part)


def from_file(path: Name, inline_depth: int) -> Name:
    """Drops each `super` that only leaves an inline module."""
    for _ in range(inline_depth):
        if path[0] == "super" and len(path) > 1:
            path = path[1:]
    return path
