//! The `.rtc` file in which PyBoy keeps a cartridge's clock, beside its `.ram`.

use std::{
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use framestep_client::{Error, Reason, Result, read_limited};

const MAX_BYTES: u64 = 4 << 10;
const DAY: u64 = 86_400;
/// The day counter wraps here and sets its carry flag, as it does for a start this late.
const WRAP: u64 = 512 * DAY;

struct Reading {
    seconds: u64,
    halted: bool,
    carry: bool,
}

/// What the clock read when the file was written, in seconds from day 0.
pub fn read(path: &Path) -> Result<u64> {
    let bytes = read_limited(path, "a clock file", MAX_BYTES)?;
    let modified = path.metadata().and_then(|file| file.modified());
    let modified = modified.map_err(|error| Error::file(path, &error))?;
    let written = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    let refuse = |cause: String| Err(Error::in_file(Reason::InvalidSave, path, cause));
    match parse(&bytes, written) {
        None => refuse(format!("these {} bytes are not PyBoy's clock file", bytes.len())),
        Some(Reading { seconds, halted: true, .. }) => refuse(format!(
            "the game had halted this clock, and only a running one loads; start it at {seconds} seconds"
        )),
        Some(Reading { seconds, carry: true, .. }) => Ok(seconds % WRAP + WRAP),
        Some(Reading { seconds, .. }) => Ok(seconds),
    }
}

/// Every form begins with the Unix time at which the clock read zero, and then two flags.
fn parse(bytes: &[u8], written: f64) -> Option<Reading> {
    let (zero, rest) = match bytes.len() {
        6 => bytes.split_first_chunk().map(|(it, rest)| (f32::from_le_bytes(*it).into(), rest))?,
        10 | 33 => bytes.split_first_chunk().map(|(it, rest)| (f64::from_le_bytes(*it), rest))?,
        _ => return None,
    };
    let &[halted @ (0 | 1), carry @ (0 | 1), ref registers @ ..] = rest else { return None };
    if !(0.0..1e10).contains(&zero) {
        return None;
    }
    let seconds = match *registers {
        [second, minute, hour, day_low, day_high, ..] => {
            let day = u16::from_le_bytes([day_low, day_high & 1]);
            let [second, minute, hour] = [second, minute, hour].map(u64::from);
            second + 60 * minute + 3_600 * hour + DAY * u64::from(day)
        }
        // The older forms have no registers, so only the file's date says how long the clock ran.
        _ => (written - zero) as u64,
    };
    Some(Reading { seconds, halted: halted == 1, carry: carry == 1 })
}

/// The clock file of a save, which is never read unless it is named.
pub fn beside(save: &Path) -> Option<PathBuf> {
    ["rtc", "RTC"].map(|ending| save.with_extension(ending)).into_iter().find(|path| path.is_file())
}

/// The warning for a clock file that was left unused. `advice` is in the front end's words.
pub fn unused(path: &Path, advice: &str) -> String {
    format!("{} lies beside the save and was not used; {advice}", path.display())
}

/// The same for a scenario or an evaluation. These take the reading as a number under `key`, since
/// a checkout changes a file's date and must not change a result.
pub fn warn_if_beside(save: &Path, key: &str) -> Option<String> {
    let path = beside(save)?;
    let seconds = read(&path).map_or("SECONDS".into(), |seconds| seconds.to_string());
    Some(unused(&path, &format!("write `{key} = {seconds}` to start the clock where it stood")))
}
