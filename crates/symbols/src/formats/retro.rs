//! stable-retro's `data.json`, which gives each variable an address and a type.

use std::collections::BTreeMap;

use framestep_types::Location;
use serde::Deserialize;

use super::Contents;
use crate::layout::{Encoding, Layout, Scalar};

#[derive(Deserialize)]
struct File {
    info: BTreeMap<String, serde_json::Value>,
}

#[derive(Deserialize)]
struct Entry {
    address: u16,
    r#type: String,
    mask: Option<u64>,
    /// Our own addition.
    #[serde(default)]
    bank: u16,
}

pub(super) fn read(text: &str, all: &mut Contents) -> Result<(), String> {
    let file: File = serde_json::from_str(text)
        .map_err(|error| format!("it is not stable-retro's data.json: {error}"))?;
    let mut unread = Vec::new();
    for (name, entry) in file.info {
        match Entry::deserialize(entry).ok().and_then(|entry| Some((scalar(&entry)?, entry))) {
            Some((scalar, Entry { bank, address, .. })) => {
                all.label(&name, Location { bank, address }).layout = Some(Layout::Scalar(scalar));
            }
            None => unread.push(name),
        }
    }
    if let Some(first) = unread.first() {
        all.warnings.push(format!(
            "variables with an address, type or mask that cannot be read: {}, the first being {first:.64}",
            unread.len()
        ));
    }
    Ok(())
}

/// A type is an order, a format and a number of bytes, as in `>d3`.
fn scalar(entry: &Entry) -> Option<Scalar> {
    let &[order @ (b'<' | b'>' | b'=' | b'|'), format, size @ b'1'..=b'8'] =
        entry.r#type.as_bytes()
    else {
        return None;
    };
    let bytes = size - b'0';
    let whole = u64::MAX >> (64 - 8 * bytes);
    let encoding = match (format, entry.mask.map_or(whole, |mask| mask & whole)) {
        (b'u', mask) if mask == whole && bytes < 8 => Encoding::Unsigned,
        (b'u', mask) if mask != 0 && mask != whole && (mask + 1).is_power_of_two() => {
            Encoding::BitField { first: 0, width: mask.count_ones() as u8, signed: false }
        }
        (b'i', mask) if mask == whole => Encoding::Signed,
        (b'd', mask) if mask == whole => Encoding::Bcd,
        (b'n', mask) if mask == whole => Encoding::Digits,
        _ => return None,
    };
    Some(Scalar { bytes, encoding, big_endian: order == b'>' })
}
