//! Reading archives, and forging them as `docs/format-archive.md` allows anyone to.

use std::{
    collections::BTreeMap,
    io::{Cursor, Read, Write},
    sync::Arc,
};

use framestep_recording::{Archive, Line, MAX_ARCHIVE_BYTES, Verification};
use framestep_types::ContentHash;
use serde_json::{Value, json};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

pub fn open_archive(bytes: Vec<u8>) -> Archive {
    Archive::from_zip(Cursor::new(bytes), MAX_ARCHIVE_BYTES).unwrap()
}

pub fn lines_of(archive: &Archive) -> Vec<Arc<Line>> {
    archive.journal().read(archive.journal().entries()).map(|line| line.unwrap().1).collect()
}

/// For an archive that holds its ROM.
pub fn verify_archive(bytes: Vec<u8>) -> Verification {
    framestep_recording::verify(&open_archive(bytes), None, &|_| ())
}

pub fn zip_of(members: impl IntoIterator<Item = (impl ToString, impl AsRef<[u8]>)>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(name.to_string(), SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn edit_zip(zip: &[u8], edit: impl FnOnce(&mut BTreeMap<String, Vec<u8>>)) -> Vec<u8> {
    let mut zip = ZipArchive::new(Cursor::new(zip)).unwrap();
    let count = zip.len();
    let member = |index| {
        let (mut file, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.name().to_string(), bytes)
    };
    let mut members = (0..count).map(member).collect();
    edit(&mut members);
    zip_of(members)
}

/// Edits the journal's lines, then mends the chain and the manifest, so that only a replay can tell.
pub fn edit_journal(archive: &[u8], edit: impl FnOnce(&mut Vec<Value>)) -> Vec<u8> {
    edit_zip(archive, |members| {
        let journal = str::from_utf8(&members["journal.jsonl"]).unwrap();
        let mut lines: Vec<Value> =
            journal.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        edit(&mut lines);
        let (mut journal, mut head) = (String::new(), ContentHash([0; 32]));
        for line in &mut lines {
            line.as_object_mut().unwrap().shift_remove("chain");
            let text = line.to_string();
            let body = text.strip_suffix('}').unwrap();
            head = ContentHash::of_parts(&[&head.0, body.as_bytes()]);
            journal += &format!("{body},\"chain\":\"{head}\"}}\n");
        }
        let mut manifest: Value = serde_json::from_slice(&members["manifest.json"]).unwrap();
        (manifest["entries"], manifest["head"]) = (json!(lines.len()), json!(head));
        members.insert("manifest.json".into(), manifest.to_string().into());
        members.insert("journal.jsonl".into(), journal.into());
    })
}
