//! SDCC's `.cdb` debug records, the one format with types and source lines.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{Contents, cut_short, sdld};
use crate::{
    layout::{Encoding, Field, Layout, Scalar, Struct},
    lines::LineRecords,
    numbers::hex,
};

/// How deep arrays and structs may lie within each other.
const MAX_DEPTH: usize = 16;

pub(super) fn is_record(line: &str) -> bool {
    matches!(line.as_bytes(), [b'M' | b'F' | b'S' | b'T' | b'L', b':', _, ..])
}

struct Declaration<'a> {
    module: &'a str,
    /// `{2}SI:U`
    chain: &'a str,
    is_hardware_register: bool,
}

#[derive(Default)]
struct Structs<'a> {
    /// Members by module and tag.
    sources: BTreeMap<(&'a str, &'a str), &'a str>,
    /// Each is built once for each depth, so no file can make the work explode.
    built: BTreeMap<(&'a str, &'a str, usize), Option<Layout>>,
}

pub(super) fn read(text: &str, all: &mut Contents) -> Result<(), String> {
    let (mut module, mut structs) = ("", Structs::default());
    let (mut declarations, mut addresses) = (BTreeMap::new(), Vec::new());
    let (mut compiled, mut functions) = (BTreeSet::new(), BTreeMap::new());
    // Only the line's end shows that an address has all its digits.
    let (whole, open) = text.split_at(text.rfind('\n').map_or(0, |end| end + 1));
    let is_cut =
        open.starts_with("L:") && open.rsplit_once(':').and_then(|it| hex(it.1.trim())).is_some();
    let mut has_addresses = is_cut;
    all.each_line(if is_cut { whole } else { text }, |all, line| {
        match line.split_once(':')? {
            ("M", name) => {
                module = name;
                compiled.insert(name);
            }
            ("F", record) => functions.extend(function_key(record).map(|key| (key, [None; 2]))),
            ("S", record) => {
                let (key, rest) = record.split_once('(')?;
                let (chain, space) = rest.split_once("),")?;
                let declaration =
                    Declaration { module, chain, is_hardware_register: space.starts_with('I') };
                // An `extern` array has no size, so its definition must win.
                if !chain.starts_with("{0}") || !declarations.contains_key(key) {
                    declarations.insert(key, declaration);
                }
            }
            ("T", record) => {
                let (key, members) = record.strip_suffix(']')?.split_once('[')?;
                structs.sources.insert((module, key.split_once('$')?.1), members);
            }
            ("L", record) => {
                let (key, address) = record.rsplit_once(':')?;
                let value = hex(address)?;
                has_addresses = true;
                if key.starts_with("C$") || key.starts_with("A$") {
                    add_line(&mut all.lines, key, value, &compiled);
                } else {
                    addresses.push((key, value));
                }
            }
            _ => return None,
        }
        Some(())
    })?;
    if !has_addresses {
        return Err(cut_short("it has none of the linker's L: records, which give the addresses"));
    }
    if is_cut {
        all.warnings.push("its last line has no end and was left out: it may be cut short".into());
    }
    for (key, value) in addresses {
        let start_key = key.strip_prefix('X').unwrap_or(key);
        if let Some(extent) = function_key(start_key).and_then(|key| functions.get_mut(key)) {
            extent[usize::from(start_key != key)] = Some(sdld::location(value));
        }
        let declaration = declarations.get(key);
        let global = key.strip_prefix("G$").and_then(|rest| rest.split('$').next());
        let name = global.map_or(key.into(), |name| format!("_{name}"));
        let high = if declaration.is_some_and(|it| it.is_hardware_register) { 0xFF00 } else { 0 };
        if let Some(label) = sdld::add(all, &name, value | high, false) {
            label.layout = declaration.and_then(|it| structs.layout(it.module, it.chain, 0));
        }
    }
    for [start, last_step] in functions.into_values() {
        if let Some(start) = start {
            all.lines.add_function(start, last_step);
        }
    }
    Ok(())
}

/// The scope and name that a function's records share: `G$main`, or `Fplayer$jump` for a static.
fn function_key(record: &str) -> Option<&str> {
    record.match_indices('$').nth(1).map(|(end, _)| &record[..end])
}

/// `C$player.c$42$1_0$7` or `A$start$42`.
fn add_line(lines: &mut LineRecords, key: &str, value: u32, compiled: &BTreeSet<&str>) {
    let mut parts = key.split('$').skip(1);
    let (Some(name), Some(Ok(line))) = (parts.next(), parts.next().map(str::parse)) else { return };
    if key.starts_with('C') {
        lines.add_c(name, line, sdld::location(value));
        return;
    }
    // The assembly that the compiler wrote for a module is not the user's source.
    let module = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if !compiled.contains(&*module) && !compiled.contains(&*format!("_{module}")) {
        lines.add_assembly(&format!("{name}.s"), line, sdld::location(value));
    }
}

impl<'a> Structs<'a> {
    /// Reads `{18}DA2d,STfoe:S`: the whole size, then the type from the outside in.
    fn layout(&mut self, module: &'a str, chain: &'a str, depth: usize) -> Option<Layout> {
        let (size, chain) = chain.strip_prefix('{')?.split_once('}')?;
        let (chain, sign) = chain.rsplit_once(':')?;
        self.link(module, chain, size.parse::<u16>().ok()?.into(), sign == "S", depth)
    }

    fn link(
        &mut self,
        module: &'a str,
        chain: &'a str,
        bytes: usize,
        signed: bool,
        depth: usize,
    ) -> Option<Layout> {
        if depth > MAX_DEPTH || bytes == 0 {
            return None;
        }
        let (outer, inner) = chain.split_once(',').unwrap_or((chain, ""));
        let encoding = match outer.split_at_checked(2).unwrap_or((outer, "")) {
            ("DA", length) => {
                let length: usize = length.trim_end_matches('d').parse().ok()?;
                let element =
                    self.link(module, inner, bytes.checked_div(length)?, signed, depth + 1)?;
                return Some(Layout::Array(Arc::new(element), length));
            }
            ("ST", tag) => return self.structure(module, tag, bytes, depth),
            ("DF" | "SV", _) => return None,
            ("SB", bits) => {
                let (first, width) = bits.split_once('$')?;
                let (first, width): (u8, u8) = (first.parse().ok()?, width.parse().ok()?);
                (first < 8 && (1..=32).contains(&width)).then_some(Encoding::BitField {
                    first,
                    width,
                    signed,
                })?
            }
            ("SF", _) => Encoding::Float,
            ("SC" | "SS" | "SI" | "SL", _) if signed => Encoding::Signed,
            // Pointers, and `_Bool`, which has no letters at all.
            _ => Encoding::Unsigned,
        };
        (bytes <= 8).then_some(Layout::Scalar(Scalar::new(bytes as u8, encoding)))
    }

    fn structure(
        &mut self,
        module: &'a str,
        tag: &'a str,
        bytes: usize,
        depth: usize,
    ) -> Option<Layout> {
        if let Some(layout) = self.built.get(&(module, tag, depth)) {
            return layout.clone();
        }
        // Each member is `({1}S:S$y$0_0$0({2}SI:S),Z,0,0)`.
        let members = self.sources.get(&(module, tag))?.split(")({");
        let field = |member: &'a str| {
            let (offset, rest) = member.trim_start_matches("({").split_once('}')?;
            let chain = rest.split_once('(')?.1.split_once(')')?.0;
            let (name, offset) =
                (rest.split('$').nth(1)?.into(), offset.parse::<u16>().ok()?.into());
            Some(Field { name, offset, layout: self.layout(module, chain, depth + 1)? })
        };
        let fields: Vec<_> = members.filter_map(field).collect();
        let values =
            fields.iter().fold(0usize, |sum, field| sum.saturating_add(field.layout.values()));
        let layout = (!fields.is_empty())
            .then(|| Layout::Struct(Arc::new(Struct { name: tag.into(), fields, bytes, values })));
        self.built.insert((module, tag, depth), layout.clone());
        layout
    }
}
