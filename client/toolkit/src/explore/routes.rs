//! The routes file, in which what one exploration learnt is kept for the next.
//! `docs/exploring.md` describes it.

use std::{
    collections::HashMap,
    fmt::Write,
    path::{Path, PathBuf},
};

use framestep_client::{Error, Reason, Result, v1, write_atomically};
use framestep_types::Input;

use crate::files::read_text;

pub const EXTENSION: &str = "routes";
const MAGIC: &str = "framestep-routes";
const VERSION: u32 = 1;
/// In place of a leg's name, for one that goes on from the start.
const START: &str = "-";
/// These three are the limits of an exploration's plan.
const MAX_LEGS: usize = 16_384;
const MAX_FRAMES: u64 = 4_000_000;
const MAX_INPUT_BYTES: usize = 3 << 20;
const MAX_FILE_BYTES: u64 = 8 << 20;

/// A tree of routes from one start, in which no route is twice.
#[derive(Debug, Clone, Default)]
pub struct Routes {
    legs: Vec<v1::Leg>,
    /// A hash of all the frames from the start to each leg's end.
    ends: Vec<u64>,
    /// Each leg's number, by that hash.
    numbers: HashMap<u64, u32>,
    frames: u64,
    bytes: usize,
}

/// FNV-1a, a frame at a time, so that it does not depend on where a route is cut into legs.
fn hash(mut hash: u64, inputs: &[Input]) -> u64 {
    for Input { buttons, frames } in inputs {
        let bits = u64::from(buttons.bits());
        for _ in 0..*frames {
            hash = (hash ^ bits).wrapping_mul(0x100_0000_01B3);
        }
    }
    hash
}

const HASH_OF_START: u64 = 0xCBF2_9CE4_8422_2325;

impl Routes {
    pub fn legs(&self) -> &[v1::Leg] {
        &self.legs
    }

    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// Goes on from the leg numbered `after`, or with 0 from the start. Gives the number of the leg
    /// that ends there.
    pub fn add(&mut self, after: u32, inputs: &[Input]) -> Result<u32> {
        let before = match after.checked_sub(1) {
            None => HASH_OF_START,
            Some(index) => *self.ends.get(index as usize).ok_or_else(|| {
                Error::invalid(Reason::InvalidArgument, format!("there is no leg {after}"))
            })?,
        };
        let too_large = || {
            let message = format!(
                "routes may have {MAX_LEGS} legs, {MAX_FRAMES} frames and {MAX_INPUT_BYTES} bytes of inputs at most"
            );
            Error::invalid(Reason::LimitExceeded, message)
        };
        let frames = match Input::total_frames(inputs) {
            0 => return Ok(after),
            frames @ ..=MAX_FRAMES => frames,
            _ => return Err(too_large()),
        };
        let end = hash(before, inputs);
        if let Some(&number) = self.numbers.get(&end) {
            return Ok(number);
        }
        let inputs = crate::text::inputs(inputs);
        if self.legs.len() == MAX_LEGS
            || self.frames + frames > MAX_FRAMES
            || self.bytes + inputs.len() > MAX_INPUT_BYTES
        {
            return Err(too_large());
        }
        self.frames += frames;
        self.bytes += inputs.len();
        self.legs.push(v1::Leg { after, inputs });
        self.ends.push(end);
        self.numbers.insert(end, self.legs.len() as u32);
        Ok(self.legs.len() as u32)
    }

    /// Adds another tree from the same start. When one is refused, those before it stay.
    pub fn add_legs(&mut self, legs: &[v1::Leg]) -> Result<()> {
        let mut numbers = vec![0];
        for leg in legs {
            let after = numbers.get(leg.after as usize).copied().unwrap_or(u32::MAX);
            numbers.push(self.add(after, &Input::parse_list(&leg.inputs)?)?);
        }
        Ok(())
    }

    /// Given the name of a start, refuses a file whose routes are from another.
    pub fn read(path: &Path, start: Option<&str>) -> Result<Self> {
        let text = read_text(path, "a routes file", MAX_FILE_BYTES)?;
        let mut lines = (1..).zip(text.lines()).filter_map(|(number, line)| {
            let words: Vec<_> = line.split('#').next()?.split_whitespace().collect();
            (!words.is_empty()).then_some((number, words))
        });
        let refuse = |reason, cause: String| Err(Error::in_file(reason, path, cause));
        match lines.next().map(|(_, words)| words).unwrap_or_default()[..] {
            [magic, version, ref own @ ..] if magic.eq_ignore_ascii_case(MAGIC) => {
                if version.parse() != Ok(VERSION) {
                    let cause =
                        format!("it is of version {version}, and this release reads {VERSION}");
                    return refuse(Reason::NewerFormat, cause);
                }
                if let Some((own, start)) = own.first().zip(start)
                    && !own.eq_ignore_ascii_case(start)
                {
                    let cause =
                        format!("its routes begin at {own}, and this exploration at {start}");
                    return refuse(Reason::InvalidArgument, cause);
                }
            }
            _ => {
                let cause = format!("this is not a routes file, which begins `{MAGIC} {VERSION}`");
                return refuse(Reason::InvalidFile, cause);
            }
        }

        let mut routes = Self::default();
        let mut numbers = HashMap::from([(START.to_string(), 0)]);
        for (line, words) in lines {
            routes.read_leg(&words, &mut numbers).map_err(|error| {
                let is_too_large = error.reason() == Reason::LimitExceeded;
                let reason = if is_too_large { error.reason() } else { Reason::InvalidFile };
                Error::in_file(reason, path, format!("line {line}: {error}"))
            })?;
        }
        Ok(routes)
    }

    fn read_leg(&mut self, words: &[&str], numbers: &mut HashMap<String, u32>) -> Result<()> {
        let invalid = |cause: String| Error::invalid(Reason::InvalidFile, cause);
        let [name, after, inputs @ ..] = words else {
            return Err(invalid(
                "a leg is NAME AFTER INPUTS, as in `menu - none:60 start:2`".into(),
            ));
        };
        let after = *numbers
            .get(&after.to_lowercase())
            .ok_or_else(|| invalid(format!("no earlier leg is named {after:?}")))?;
        let inputs = inputs.iter().map(|word| word.parse()).collect::<Result<Vec<Input>, _>>()?;
        let number = self.add(after, &inputs)?;
        match numbers.insert(name.to_lowercase(), number) {
            Some(other) if other != number => Err(invalid(format!("two legs are named {name:?}"))),
            _ => Ok(()),
        }
    }

    /// The file. A leg is named after its whole route, so its line changes only when the leg does.
    pub fn text(&self, start: &str) -> String {
        let name = |number: u32| match number.checked_sub(1) {
            Some(index) => format!("{:016x}", self.ends[index as usize]),
            None => START.into(),
        };
        let mut text = format!("{MAGIC} {VERSION} {start}").trim_end().to_string() + "\n";
        for (number, leg) in (1..).zip(&self.legs) {
            let _ = writeln!(text, "{} {} {}", name(number), name(leg.after), leg.inputs);
        }
        text
    }
}

/// The file that one exploration starts from, and replaces with what it learnt.
pub struct RoutesFile {
    pub path: PathBuf,
    /// What it held before.
    pub earlier: Routes,
    start: Option<String>,
}

impl RoutesFile {
    /// It need not exist yet.
    pub fn open(path: PathBuf, start: Option<String>) -> Result<Self> {
        let earlier =
            if path.exists() { Routes::read(&path, start.as_deref())? } else { Routes::default() };
        Ok(Self { path, earlier, start })
    }

    pub fn keep(&self, found: &v1::Discoveries) -> Result<()> {
        let mut routes = Routes::default();
        // One that ended before its search began may not have played all the earlier routes.
        if found.progress.unwrap_or_default().frames == 0 {
            routes = self.earlier.clone();
        }
        match routes.add_legs(&found.routes) {
            Err(error) if error.reason() != Reason::LimitExceeded => return Err(error),
            _ => {}
        }
        let text = routes.text(self.start.as_deref().unwrap_or_default());
        write_atomically(&self.path, text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: impl AsRef<[u8]>) -> Result<Routes> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        Routes::read(file.path(), Some("game-dmg"))
    }

    #[test]
    fn a_file_reads_alike_with_a_bom_crlf_capitals_comments_and_repeated_lines() {
        let clean = read("framestep-routes 1 game-dmg\na - start:2\nb a right:9 a+b:1\n").unwrap();
        let other = "\u{FEFF}# mine\r\nFRAMESTEP-ROUTES 1\r\nA - START:2\r\n\r\nA - start:2\r\nB\ta RIGHT:9 B+A:1 # jump";
        assert_eq!(read(other).unwrap().legs(), clean.legs());
        assert_eq!(read(clean.text("game-dmg")).unwrap().legs(), clean.legs());
        assert_eq!(clean.legs()[1], v1::Leg { after: 1, inputs: "right:9 a+b:1".into() });
    }

    #[test]
    fn cutting_a_leg_in_two_leaves_the_lines_after_it_as_they_were() {
        let last_line = |legs: &str| {
            let text = read(format!("framestep-routes 1\n{legs}\nz y up:3")).unwrap().text("x");
            text.lines().last().unwrap().to_string()
        };
        assert_eq!(last_line("y - a:10 b:2"), last_line("x - a:4\ny x a:6 b:2"));
    }

    #[test]
    fn a_bad_file_is_refused_with_its_cause() {
        for (text, reason, words) in [
            ("", Reason::InvalidFile, "not a routes file"),
            ("framestep-routes 2", Reason::NewerFormat, "version 2"),
            ("framestep-routes 1 game-cgb", Reason::InvalidArgument, "begin at game-cgb"),
            ("framestep-routes 1\na b up:1", Reason::InvalidFile, "line 2: no earlier leg"),
            ("framestep-routes 1\na - jump:1", Reason::InvalidFile, "jump"),
            ("framestep-routes 1\na - up:1\na - up:2", Reason::InvalidFile, "two legs"),
            ("framestep-routes 1\na - up:4000000000", Reason::LimitExceeded, "4000000 frames"),
        ] {
            let error = read(text).unwrap_err();
            assert_eq!(error.reason(), reason, "{text}");
            assert!(error.to_string().contains(words), "{error}");
        }
    }
}
