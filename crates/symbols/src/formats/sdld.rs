//! The `.noi` and `.map` files of SDCC's linker, and so of GBDK and GB Studio.

use framestep_types::Location;

use super::{CUT_NAMES_WARNING, Contents, Label, cut_short, uncommented};
use crate::numbers::hex;

/// The linker's lengths, starts and bank numbers, and GB Studio's own constants.
const CONSTANT_PREFIXES: [&str; 6] =
    ["l_", "s_", "b_", "___bank_", "___mute_mask_", "__start_save"];
const NARROW_NAME_BYTES: usize = 9;

/// The linker's values have the bank above the address.
pub(super) fn location(value: u32) -> Location {
    Location { bank: (value >> 16) as u16, address: value as u16 }
}

/// Adds a linker symbol.
pub(super) fn add<'a>(
    all: &'a mut Contents,
    name: &str,
    value: u32,
    maybe_cut: bool,
) -> Option<&'a mut Label> {
    if CONSTANT_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
        all.constants.push((name.into(), value.into()));
        return None;
    }
    if name.starts_with("___func_") || name == ".__.ABS." {
        return None;
    }
    // A build with --debug lists its records here too, and they are the only trace of statics.
    let name =
        if name.contains('$') { static_name(name).filter(|_| !maybe_cut)? } else { name.into() };
    let label = all.label(&name, location(value));
    (label.from_c, label.maybe_cut) = (true, maybe_cut);
    Some(label)
}

/// The name of a file's static (`Fmain$count$0_0$0`) or a function's (`Lmain.update$n$1_0$3`).
fn static_name(key: &str) -> Option<String> {
    let mut parts = key.split('$');
    let (scope, name) = (parts.next()?, parts.next()?);
    match scope.split_at_checked(1)? {
        ("F", _) => Some(format!("_{name}")),
        ("L", function) => Some(format!("_{}.{name}", function.rsplit('.').next()?)),
        _ => None,
    }
}

/// `DEF _level2 0x24000`
pub(super) fn definition(line: &str) -> Option<(&str, u32)> {
    let mut words = line.split_whitespace();
    let (keyword, name, value) = (words.next()?, words.next()?, words.next()?);
    let digits = value.strip_prefix("0x").or(value.strip_prefix("0X"))?;
    keyword.eq_ignore_ascii_case("DEF").then_some((name, hex(digits)?))
}

pub(super) fn read_noi(text: &str, all: &mut Contents) -> Result<(), String> {
    const OTHER_COMMANDS: [&str; 8] =
        ["LOAD", "FILE", "LINE", "FUNC", "SFUNC", "ENDF", "DEFS", "CLEARPAGES"];
    // The linker ends every line, so an open one whose number is too short has lost digits.
    let mut last =
        text.lines().rev().map(|line| definition(line).map(|(_, value)| value.checked_ilog(16)));
    if !text.ends_with('\n')
        && let (Some(Some(last)), Some(Some(before))) = (last.next(), last.next())
        && last < before
    {
        return Err(cut_short("it ends in the middle of an address"));
    }
    if text.contains(".__.ABS.") && !text.lines().any(|line| line.trim_start().starts_with("LOAD"))
    {
        all.warnings.push("it lacks the linker's closing LOAD line, so it may be cut short".into());
    }
    all.each_line(text, |all, line| {
        let line = uncommented(line);
        if let Some((name, value)) = definition(line) {
            add(all, name, value, false);
            return Some(());
        }
        let command = line.split_whitespace().next();
        command.is_none_or(|word| OTHER_COMMANDS.contains(&word)).then_some(())
    })
}

pub(super) fn read_map(text: &str, all: &mut Contents) -> Result<(), String> {
    let (areas, _) =
        text.split_once("Files Linked").ok_or(cut_short("its list of linked files is missing"))?;
    let narrow = !areas.contains("Defined In Module");
    if narrow {
        all.warnings.push(CUT_NAMES_WARNING.into());
    }
    all.each_line(areas, |all, line| {
        // Headings and rules start otherwise.
        if line.starts_with(|c: char| c.is_ascii_digit()) {
            for cell in line.split('|').filter(|cell| !cell.trim().is_empty()) {
                let mut words = cell.split_whitespace();
                let (value, name) = (hex(words.next()?)?, words.next()?);
                add(all, name, value, name.len() == if narrow { NARROW_NAME_BYTES } else { 32 });
            }
        }
        Some(())
    })
}
