//! sled's snapshot: its list of where each page was, as of the last start.

use super::fields::Fields;

/// Its name goes on with the position up to which it goes.
pub(super) const PREFIX: &str = "snap.";
/// Ends the name while it is being written. A crash then leaves it, whole or not.
pub(super) const UNFINISHED: &str = ".generating";

#[derive(Default)]
pub(super) struct Snapshot {
    pub position: u64,
    /// The position of each page's newest message, by number.
    pub newest: Vec<u64>,
}

pub(super) fn position_in(name: &str) -> u64 {
    let digits = name.trim_start_matches(PREFIX).trim_end_matches(UNFINISHED);
    u64::from_str_radix(digits, 16).unwrap_or_default()
}

/// `body` is the file without its length and checksum.
pub(super) fn newest_messages(body: &[u8]) -> Option<Vec<u64>> {
    const IN_BLOB: u8 = 1;

    let mut fields = Fields(body);
    let _position = fields.take(8)?;
    let _active_segment = fields.number()?;
    let mut newest = Vec::new();
    while let Some(messages) = fields.byte() {
        let mut position = 0;
        // A page that was freed says 0, and has one message with no size.
        for _ in 0..messages.max(1) {
            position = fields.little_endian(8)?;
            let kind = fields.byte()?;
            let _offset = fields.number()?;
            if kind == IN_BLOB {
                fields.take(8)?;
            }
            if messages > 0 {
                let _size = fields.number()?;
            }
        }
        newest.push(position);
    }
    Some(newest)
}
