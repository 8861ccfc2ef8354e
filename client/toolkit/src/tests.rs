use framestep_client::{Reason, v1};
use serde_json::json;

use crate::{archive::Locator, fields, game, json::camel_case, owner, sources::Sources, text};

#[test]
fn a_word_is_an_id_unless_it_ends_as_a_file_does() {
    let is_id =
        |word: &str| matches!(Locator::parse(word.as_ref(), &["fsrec"]), Locator::Stored(_));
    assert!(is_id("local.7k3f9x2abq"));
    assert!(!["run.fsrec", "out/local.7k3f9x2abq", "run"].into_iter().any(is_id));
}

#[test]
fn an_empty_save_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(game::read_save(file.path(), "empty").unwrap_err().reason(), Reason::InvalidSave);
}

#[test]
fn an_owner_key_is_the_same_the_next_time() {
    let folder = tempfile::tempdir().unwrap();
    let key = owner::read_or_make_key(folder.path()).unwrap();
    assert_eq!(owner::read_or_make_key(folder.path()).unwrap(), key);
}

#[test]
fn the_apis_names_are_spelled_for_each_front_end() {
    assert_eq!(text::word(v1::StopReason::CpuLocked), "cpu_locked");
    assert_eq!(text::hyphenated(v1::Outcome::NeedsReview), "needs-review");
    let rom = v1::Rom { declared_rom_size: Some(7), ..Default::default() };
    let shown = camel_case(fields!(rom; declared_rom_size, is_new: true));
    assert_eq!(shown, json!({"declaredRomSize": 7, "isNew": true}));
}

fn code(symbol: &str, file: &str, line: u32) -> v1::Place {
    let function = symbol.split('+').next().unwrap().into();
    v1::Place { symbol: symbol.into(), function, file: file.into(), line, ..Default::default() }
}

#[test]
fn a_recursion_is_shown_once() {
    let call = |(name, address)| v1::Place { address, ..code(name, "", 0) };
    let [odd, even, main] = [("odd", 1), ("even", 2), ("main", 3)].map(call);
    let mut calls = vec![code("leaf", "a.c", 7)];
    calls.extend([odd.clone(), even, odd].iter().cycle().take(200).cloned());
    calls.push(main);

    let expected = "00:0000 leaf (a.c:7)\nfrom 00:0001 odd\nfrom 00:0002 even\n\
        ... and so on, recursively\nfrom 00:0003 main";
    assert_eq!(text::backtrace(&calls, &Sources::default()), expected);
}

#[test]
fn a_source_folder_gives_places_their_paths_and_lines() {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in [
        ("game/Main.C", "\u{feff}void play(void) {\r\n\tlives--;\r\n}\r\n"),
        ("tools/main.c", "int main() {}\n"),
        ("game/hud.asm", "; The status bar.\nDrawHud::\n\tret\n"),
        (".old/hud.asm", "DrawHud::\n"),
    ] {
        framestep_client::write_atomically(folder.path().join(path), text.as_bytes()).unwrap();
    }
    let sources = Sources::read_in(folder.path(), folder.path()).unwrap();
    let mut places =
        vec![code("play+$3", "main.c", 2), code("DrawHud", "", 0), code("lost", "main.c", 1)];

    sources.locate(&mut places);

    let found: Vec<_> = places.iter().map(text::file_and_line).collect();
    assert_eq!(found, ["game/Main.C:2", "game/hud.asm:2", "main.c:1"]);
    assert_eq!(sources.line_of(&places[0]).unwrap(), "lives--;");
    assert_eq!(sources.line_of(&places[2]), None);
}
