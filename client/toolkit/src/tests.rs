use framestep_client::{Reason, v1};
use serde_json::json;

use crate::{archive::Locator, fields, game, json::camel_case, owner, text};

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
