//! Naming what a memory search has found, in a `data.json` that is read as a symbol file.

use std::path::Path;

use framestep_client::{Error, Reason, Result, read_limited, v1, write_atomically};
use serde_json::{Value, json};

use crate::{
    json::{each, embedded},
    text::{count, list},
};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_NAME_BYTES: usize = 64;
const FEW_PLACES: u64 = 8;

/// A place's wider readings. While many places are left they are only noise, so there are none.
pub fn alternatives<'a>(
    found: &v1::SearchMemoryResponse,
    candidate: &'a v1::Candidate,
) -> Vec<&'a String> {
    let wider = candidate.readings.iter().skip(1).filter(|_| found.count <= FEW_PLACES);
    wider.map(|reading| &reading.variable).collect()
}

pub fn json(found: &v1::SearchMemoryResponse) -> Value {
    let candidate = |candidate: &v1::Candidate| {
        let first = candidate.readings.first();
        json!({
            "variable": first.map(|reading| &reading.variable),
            "value": first.map(|reading| reading.value),
            "or": alternatives(found, candidate),
        })
    };
    json!({"count": found.count, "candidates": each(&found.candidates, candidate)})
}

/// Adds the reading named `pick` to the file, or else the narrowest of the one place that is left.
/// Gives that reading, and a warning if a wider one fits too.
pub fn save(
    found: &v1::SearchMemoryResponse,
    pick: Option<&str>,
    name: &str,
    path: &Path,
) -> Result<(String, Option<String>)> {
    let invalid = |message: String| Error::invalid(Reason::InvalidArgument, message);
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_name || name.len() > MAX_NAME_BYTES {
        return Err(invalid(format!(
            "{name:.64?} is no name; use letters, digits and _, as in score"
        )));
    }
    let mut readings = found.candidates.iter().flat_map(|candidate| &candidate.readings);
    let reading = match pick {
        Some(pick) => readings.find(|reading| reading.variable.eq_ignore_ascii_case(pick)),
        None => readings.next().filter(|_| found.count == 1),
    };
    let reading = reading.ok_or_else(|| match pick {
        Some(pick) => invalid(format!("{pick:.64} is not among the candidates")),
        None => invalid(format!(
            "{} fit; give more clues, or pick a candidate",
            count(found.count, "place")
        )),
    })?;

    let mut file = json!({"info": {}});
    if path.exists() {
        let bytes = read_limited(path, "a data.json", MAX_FILE_BYTES)?;
        file = embedded(String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}'));
    }
    let not_data = || invalid(format!("{} is not a data.json; name another file", path.display()));
    let variables = file.get_mut("info").and_then(Value::as_object_mut).ok_or_else(not_data)?;
    variables.insert(name.into(), embedded(&reading.entry_json));
    write_atomically(path, format!("{file:#}\n").as_bytes())?;

    let others = Vec::from_iter(readings.filter(|_| pick.is_none()).map(|it| &it.variable));
    let warning = (!others.is_empty())
        .then(|| format!("{} fit too; a larger value would tell them apart", list(others)));
    Ok((reading.variable.clone(), warning))
}
