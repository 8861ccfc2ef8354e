//! Finds a variable in a game with no symbols, by what happened to its value.

use std::collections::BTreeMap;

use framestep_api::v1;
use framestep_gameboy::Machine;
use framestep_session::pause;
use framestep_types::{Location, Region};

use crate::{DebugError, Debugger, Result};

const MAX_CLUES: usize = 64;
const SHOWN_CANDIDATES: usize = 32;
/// Games that have more keep pictures or saves in the rest.
const CARTRIDGE_BYTES: usize = 0x8000;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Binary,
    Bcd,
    Digits,
}

/// One way to read a number.
#[derive(Clone, Copy)]
struct Type {
    encoding: Encoding,
    bytes: usize,
    is_big_endian: bool,
}

#[derive(Clone, Copy)]
enum Test {
    Any,
    Equals(i64),
    Same,
    Changed,
    Rose,
    Fell,
}

/// What has fitted every clue so far.
struct Search {
    places: Vec<Location>,
    types: Vec<Type>,
    /// At the last clue. Empty before the first.
    memory: Vec<u8>,
    /// A bit for each place, for each type in turn.
    fits: Vec<u8>,
}

impl Debugger {
    pub async fn search_memory(
        &self,
        request: &v1::SearchMemoryRequest,
    ) -> Result<v1::SearchMemoryResponse> {
        if !(1..=MAX_CLUES).contains(&request.clues.len()) {
            return Err(DebugError::invalid(format!("give 1 to {MAX_CLUES} clues, such as 20")));
        }
        let clues: Vec<_> = request.clues.iter().map(|it| clue(it)).collect::<Result<_>>()?;
        let rom = self.game.rom.info().sha256.to_string();
        let mut search = None;
        for (frame, test) in clues {
            let (machine, _) = self.machine_at(frame).await?;
            let search = match &mut search {
                Some(search) => search,
                None => search.insert(Search::resume(&machine, &rom, &request.search)?),
            };
            search.narrow(&machine, test).await?;
        }
        Ok(search.map(|search| search.reply(&rom)).unwrap_or_default())
    }
}

fn clue(text: &str) -> Result<(Option<u64>, Test)> {
    let wrong = || {
        DebugError::invalid(format!(
            "{text:.40?} is no clue; write a number, changed, same, rose, fell or any, after FRAME: for an earlier frame"
        ))
    };
    let (frame, test) = match text.split_once(':') {
        Some((frame, test)) => (Some(frame.trim().parse().map_err(|_| wrong())?), test),
        None => (None, text),
    };
    let test = match test.trim().to_lowercase().as_str() {
        "any" => Test::Any,
        "same" | "equal" => Test::Same,
        "changed" => Test::Changed,
        "rose" => Test::Rose,
        "fell" => Test::Fell,
        number => Test::Equals(number.trim_start_matches('=').parse().map_err(|_| wrong())?),
    };
    Ok((frame, test))
}

impl Search {
    /// `kept` is empty, or the ROM's hash, the memory and the bits of an earlier reply.
    fn resume(machine: &Machine, rom: &str, kept: &[u8]) -> Result<Self> {
        let (places, types) = (places(machine), Type::all());
        let fits = vec![0xFF; (places.len() * types.len()).div_ceil(8)];
        if kept.is_empty() {
            return Ok(Self { places, types, memory: Vec::new(), fits });
        }
        let parts =
            kept.strip_prefix(rom.as_bytes()).and_then(|it| it.split_at_checked(places.len()));
        let (memory, fits) =
            parts.filter(|(_, bits)| bits.len() == fits.len()).ok_or_else(|| {
                DebugError::invalid(
                    "the search is not one of this ROM and console; begin a new one",
                )
            })?;
        Ok(Self { places, types, memory: memory.into(), fits: fits.into() })
    }

    async fn narrow(&mut self, machine: &Machine, test: Test) -> Result<()> {
        if self.memory.is_empty() && !matches!(test, Test::Any | Test::Equals(_)) {
            let message = "the first clue has nothing to compare with; begin with a number, or any";
            return Err(DebugError::invalid(message));
        }
        let memory: Vec<_> = self.places.iter().map(|&at| machine.view().peek(at)).collect();
        for (number, of) in self.types.iter().enumerate() {
            for index in 0..self.places.len() {
                let bit = number * self.places.len() + index;
                if self.fits[bit / 8] >> (bit % 8) & 1 == 0 {
                    continue;
                }
                let now = of.read(&memory, index).filter(|_| self.is_in_a_row(index, of.bytes));
                let before = of.read(&self.memory, index);
                if !now.is_some_and(|now| test.holds(*of, before, now)) {
                    self.fits[bit / 8] &= !(1 << (bit % 8));
                }
            }
            pause().await;
        }
        self.memory = memory;
        Ok(())
    }

    fn is_in_a_row(&self, index: usize, bytes: usize) -> bool {
        let span = |last: &Location| last.address.wrapping_sub(self.places[index].address);
        self.places.get(index + bytes - 1).is_some_and(|last| usize::from(span(last)) == bytes - 1)
    }

    fn reply(self, rom: &str) -> v1::SearchMemoryResponse {
        let mut by_lowest_byte = BTreeMap::<usize, Vec<(Type, usize)>>::new();
        for (number, &of) in self.types.iter().enumerate() {
            for index in 0..self.places.len() {
                let bit = number * self.places.len() + index;
                if self.fits[bit / 8] >> (bit % 8) & 1 != 0 {
                    let lowest = if of.is_big_endian { index + of.bytes - 1 } else { index };
                    by_lowest_byte.entry(lowest).or_default().push((of, index));
                }
            }
        }
        let reading = |&(of, index): &(Type, usize)| {
            of.reading(self.places[index], of.read(&self.memory, index).unwrap_or_default())
        };
        let shown = by_lowest_byte.values().take(SHOWN_CANDIDATES);
        v1::SearchMemoryResponse {
            count: by_lowest_byte.len() as u64,
            candidates: shown
                .map(|all| v1::Candidate { readings: all.iter().map(reading).collect() })
                .collect(),
            search: [rom.as_bytes(), &self.memory, &self.fits].concat().into(),
        }
    }
}

/// WRAM, HRAM and the start of cartridge RAM.
fn places(machine: &Machine) -> Vec<Location> {
    let wram = (0..machine.region_len(Region::Wram)).map(|offset| {
        let bank = offset / 0x1000;
        (bank, 0xC000 + 0x1000 * bank.min(1) + offset % 0x1000)
    });
    let cartridge_bytes = machine.region_len(Region::CartridgeRam).min(CARTRIDGE_BYTES);
    let cartridge = (0..cartridge_bytes).map(|offset| (offset / 0x2000, 0xA000 + offset % 0x2000));
    let all = wram.chain((0xFF80..0xFFFF).map(|address| (0, address))).chain(cartridge);
    all.map(|(bank, address)| Location { bank: bank as u16, address: address as u16 }).collect()
}

impl Test {
    fn holds(self, of: Type, before: Option<i64>, now: i64) -> bool {
        match self {
            Self::Any => true,
            Self::Equals(negative @ ..0) if of.encoding == Encoding::Binary => {
                now >> (8 * of.bytes - 1) == 1 && now - (1 << (8 * of.bytes)) == negative
            }
            Self::Equals(value) => now == value,
            Self::Same => before == Some(now),
            Self::Changed => before != Some(now),
            Self::Rose => before < Some(now),
            Self::Fell => before > Some(now),
        }
    }
}

impl Type {
    /// Narrowest first.
    fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for bytes in 1..=8 {
            let sizes =
                [(Encoding::Binary, 1..=3), (Encoding::Bcd, 1..=4), (Encoding::Digits, 2..=8)];
            for (encoding, _) in sizes.into_iter().filter(|(_, sizes)| sizes.contains(&bytes)) {
                all.push(Self { encoding, bytes, is_big_endian: false });
                all.extend((bytes > 1).then_some(Self { encoding, bytes, is_big_endian: true }));
            }
        }
        all
    }

    /// `None` past the end, or if a decimal digit is over 9.
    fn read(self, memory: &[u8], index: usize) -> Option<i64> {
        let bytes = memory.get(index..index + self.bytes)?.iter().copied().map(i64::from);
        let digit = |digit: i64| (digit < 10).then_some(digit);
        let push = |sum: i64, byte: i64| match self.encoding {
            Encoding::Binary => Some(sum << 8 | byte),
            Encoding::Bcd => Some(100 * sum + 10 * digit(byte >> 4)? + digit(byte & 15)?),
            Encoding::Digits => Some(10 * sum + digit(byte & 15)?),
        };
        if self.is_big_endian { { bytes }.try_fold(0, push) } else { bytes.rev().try_fold(0, push) }
    }

    fn reading(self, at: Location, value: i64) -> v1::CandidateReading {
        let Self { encoding, bytes, is_big_endian } = self;
        let decimal_order = if is_big_endian || bytes == 1 { "" } else { "le" };
        let (name, format) = match encoding {
            Encoding::Binary => {
                (format!("u{}{}", 8 * bytes, if is_big_endian { "be" } else { "" }), 'u')
            }
            Encoding::Bcd => (format!("bcd{bytes}{decimal_order}"), 'd'),
            Encoding::Digits => (format!("digits{bytes}{decimal_order}"), 'n'),
        };
        let order = match (bytes, is_big_endian) {
            (1, _) => '|',
            (_, true) => '>',
            (_, false) => '<',
        };
        let mut entry =
            serde_json::json!({"address": at.address, "type": format!("{order}{format}{bytes}")});
        let mut place = format!("${:04X}", at.address);
        if at.bank > u16::from((0xD000..0xE000).contains(&at.address)) {
            (entry["bank"], place) = (at.bank.into(), at.to_string());
        }
        v1::CandidateReading {
            variable: format!("{place}:{name}"),
            value,
            entry_json: entry.to_string(),
        }
    }
}
