"""Small crates that the check must refuse, and some that it must accept."""

from pathlib import Path

import pytest

from check import problems

TWO_FILES = {"lib.rs": "mod a; mod b; pub use a::A;", "a.rs": "use crate::b::B; pub struct A(B);"}
FOLDER = {"lib.rs": "mod f;", "f/child.rs": "use super::Shared; pub fn help(_: Shared) {}"}


def check(folder: Path, files: dict[str, str]) -> str:
    for name, source in files.items():
        file = folder / "src" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source)
    return "\n".join(problems(folder)).replace(f"{folder}/", "")


def check_daemon(folder: Path, files: dict[str, str]) -> str:
    library = " ".join(f"mod {Path(name).stem};" for name in files)
    return check(folder / "daemon", {"lib.rs": library, **files})


def test_a_circle_is_printed_with_its_lines(tmp_path: Path) -> None:
    found = check(tmp_path, {**TWO_FILES, "b.rs": "pub struct B;\nuse crate::a::A;"})
    assert found.splitlines() == [
        "circle in src: a -> b -> a",
        "    src/a.rs:1: crate::b::B",
        "    src/b.rs:2: crate::a::A",
    ]


@pytest.mark.parametrize(
    "source",
    [
        "use crate::{a::{self as other}};",
        "use crate::A;",
        "use super::a::*;",
        "use crate::*; fn f(_: A) {}",
        "fn f(_: Vec<super::a::A>) {}",
        "fn f() { crate::a::A::new::<u8>(); }",
        "fn f() { use crate::a::A; }",
        'fn f() { println!("{}", crate::a::A::NAME); }',
        "mod inner { use super::super::a::A; }",
        "#[cfg(test)] mod tests {} use crate::A;",
    ],
)
def test_every_way_to_name_an_item_counts(tmp_path: Path, source: str) -> None:
    assert "a -> b -> a" in check(tmp_path, {**TWO_FILES, "b.rs": f"pub struct B; {source}"})


@pytest.mark.parametrize(
    "source",
    [
        "#[cfg(test)] #[allow(unused)] mod tests { use crate::a::A; }",
        "/// See [`crate::a::A`].\nfn f() {}",
        'const TEXT: &str = "crate::a::A";',
    ],
)
def test_tests_comments_and_strings_do_not_count(tmp_path: Path, source: str) -> None:
    assert check(tmp_path, {**TWO_FILES, "b.rs": f"pub struct B; {source}"}) == ""


def test_an_item_of_another_crate_belongs_to_no_module_of_this_one(tmp_path: Path) -> None:
    files = {
        "lib.rs": "mod a; mod b; fn main() { b::run(); }",
        "a.rs": "pub use other::Item;",
        "b.rs": "use crate::a::Item; pub fn run() {}",
    }
    assert check(tmp_path, files) == ""


def test_a_circle_may_pass_through_folders(tmp_path: Path) -> None:
    files = {
        "lib.rs": "mod a; mod b; mod c;",
        "a/mod.rs": "mod x; mod y; pub use y::Y;",
        "a/x.rs": "use crate::b::B;",
        "a/y.rs": "pub struct Y;",
        "b.rs": "pub struct B(crate::c::C);",
        "c.rs": "pub struct C(crate::a::Y);",
    }
    assert "a -> b -> c -> a" in check(tmp_path, files)


@pytest.mark.parametrize("code", ["fn f() { child::help(Shared) }", "fn f() { help(Shared) }"])
def test_a_parent_may_not_use_a_child_that_uses_it(tmp_path: Path, code: str) -> None:
    parent = f"mod child; pub use child::help; pub struct Shared; {code}"
    assert "f -> f::child -> f" in check(tmp_path, {**FOLDER, "f/mod.rs": parent})


def test_a_parent_may_reexport_a_child_that_uses_it(tmp_path: Path) -> None:
    parent = "mod child; pub use child::help; pub struct Shared;"
    assert check(tmp_path, {**FOLDER, "f/mod.rs": parent}) == ""


@pytest.mark.parametrize(
    ("parent", "child", "allowed"),
    [
        ("f/mod.rs", "f/part.rs", True),
        ("f/mod.rs", "f/part/mod.rs", False),
        ("f.rs", "f/part.rs", False),
        ("lib.rs", "part.rs", False),
    ],
)
def test_an_impl_may_spread_over_its_own_folder(
    tmp_path: Path, parent: str, child: str, allowed: bool
) -> None:
    files = {
        "lib.rs": "mod f;",
        parent: "mod part; pub struct Whole(part::Part);",
        child: "use super::Whole; pub struct Part; impl Whole {}",
    }
    assert (check(tmp_path, files) == "") == allowed


@pytest.mark.parametrize(
    ("file", "source", "problem"),
    [
        ("catalog.rs", "use crate::sessions::Actor;", "catalog may not use sessions"),
        ("limits.rs", "use crate::sessions::Actor;", "limits may not use sessions"),
        ("catalog.rs", "fn f() -> tonic::Status {}", "catalog may not name wire types"),
        ("refusal.rs", "use framestep_api::{Reason, v1};", "refusal may not name wire types"),
        ("service.rs", "use framestep_store::Batch;", "service may not name the store"),
    ],
)
def test_the_daemon_keeps_its_layers(tmp_path: Path, file: str, source: str, problem: str) -> None:
    assert problem in check_daemon(tmp_path, {"sessions.rs": "pub struct Actor;", file: source})


def test_a_layer_may_use_what_is_below_it(tmp_path: Path) -> None:
    files = {
        "service.rs": "use crate::catalog::Catalog; use framestep_api::v1; use tonic::Status;",
        "catalog.rs": "use framestep_store::Store; pub struct Catalog(crate::refusal::Refusal);",
        "refusal.rs": "pub struct Refusal(framestep_api::Reason);",
    }
    assert check_daemon(tmp_path, files) == ""


def test_few_files_lie_loose_in_the_daemon(tmp_path: Path) -> None:
    assert "lie loose" in check_daemon(tmp_path, {f"{name}.rs": "" for name in "abcdef"})
