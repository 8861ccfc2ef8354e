//! `.sym` files, which several tools write, and rgblink's `.map`.

use framestep_types::Location;

use super::{Contents, MAKEBIN_NAME_BYTES, sdld, uncommented};
use crate::numbers::hex;

/// `01:4a20 Player.update`
pub(super) fn banked_label(line: &str) -> Option<(Location, &str)> {
    let mut words = line.split_whitespace();
    let (bank, address) =
        words.next()?.split_once(':').filter(|(_, address)| address.len() >= 3)?;
    let location =
        Location { bank: hex(bank)?.try_into().ok()?, address: hex(address)?.try_into().ok()? };
    Some((location, words.next()?))
}

pub(super) fn read_sym(text: &str, all: &mut Contents) -> Result<(), String> {
    let makebin = text.contains("by makebin") || text.contains(" s__CODE");
    if !text.ends_with('\n') && (makebin || text.contains("by rgblink")) {
        all.warnings.push("its last line has no end, so it may be cut short".into());
    }
    let mut in_labels = true;
    let (old_labels, old_constants) = (all.labels.len(), all.constants.len());
    all.each_line(text, |all, line| {
        let line = uncommented(line);
        if line.starts_with('[') {
            // WLA-DX lists much else, each kind under a heading.
            in_labels = line.eq_ignore_ascii_case("[labels]");
        } else if line.is_empty() || !in_labels || line.to_ascii_uppercase().starts_with("BOOT:") {
            // No boot ROM is ever mapped, so its labels name nothing.
        } else if let Some((location, name)) = banked_label(line) {
            if makebin {
                let value = u32::from(location.bank) << 16 | u32::from(location.address);
                sdld::add(all, name, value, name.len() == MAKEBIN_NAME_BYTES);
            } else {
                all.label(name, location);
            }
        } else {
            let (value, name) = line.split_once(char::is_whitespace)?;
            let name = Some(name.trim()).filter(|name| !name.contains(char::is_whitespace))?;
            all.constants.push((name.into(), hex(value)?.into()));
        }
        Some(())
    })?;
    // makebin lists bank numbers first, so they show when it stopped before the last bank.
    let last_listed =
        all.labels[old_labels..].iter().map(|label| i64::from(label.location.bank)).max();
    let banks =
        all.constants[old_constants..].iter().filter(|(name, _)| name.starts_with("___bank_"));
    if let Some((listed, used)) =
        last_listed.zip(banks.map(|&(_, bank)| bank).filter(|&bank| bank < 255).max())
        && listed < used
    {
        all.warnings.push(format!("its labels stop at bank {listed} of {used}, so it is cut short; give the build's .noi file"));
    }
    Ok(())
}

pub(super) fn read_map(text: &str, all: &mut Contents) -> Result<(), String> {
    let mut bank = 0;
    all.each_line(text, |all, line| {
        if let Some(symbol) = line.strip_prefix('$') {
            let (address, name) = uncommented(symbol).split_once('=')?;
            let address = hex(address.trim())?.try_into().ok()?;
            all.label(name.split_whitespace().next()?, Location { bank, address });
        } else if line.starts_with("SECTION") {
            line.contains(']').then_some(())?;
        } else if line.ends_with(':') {
            // `ROMX bank #2:`, `WRAM Bank #1:`, `HRAM:`
            let number = line.split_once('#').and_then(|(_, rest)| rest.split([' ', ':']).next());
            bank = number.map_or(Some(0), |number| number.parse().ok())?;
        }
        Some(())
    })
}
