//! Parsed symbol files, shared by all who use the same ones and counted against a budget.

use std::sync::Arc;

use framestep_api::Reason;
use framestep_session::SymbolSource;
use framestep_symbols::{SymbolFile, Symbols};
use parking_lot::Mutex;

use super::Cache;
use crate::{Budget, Charge, Owner, Refusal, Result};

/// About what a name takes beside its own letters, at the height of parsing.
const BYTES_PER_NAME: u64 = 200;
/// The parser refuses more.
const MOST_NAMES: u64 = 1_000_000;
const LARGE_FILES_BYTES: u64 = 4 << 20;

pub(super) struct ParsedSymbols {
    pub symbols: Arc<Symbols>,
    _charge: Charge,
}

/// What becomes of symbols for which there is no room.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WhenFull {
    Refuse,
    /// For a session that existed before a restart.
    LoadAnyway,
}

pub(super) struct SymbolCache {
    pub budget: Arc<Budget>,
    limit: u64,
    parsed: Cache<Vec<SymbolSource>, ParsedSymbols, 4>,
    /// One at a time, so that many who want the same files parse them once. Small files have a lock
    /// of their own, and so never wait for large ones.
    parsing: [Mutex<()>; 2],
}

impl SymbolCache {
    pub fn new(limit: u64) -> Self {
        let budget = Budget::new("symbol_memory_bytes", limit, "bytes of symbols are in use");
        Self { budget, limit, parsed: Cache::default(), parsing: Default::default() }
    }

    /// `read` gives the files, which have `file_bytes` in all. Blocks.
    pub fn get(
        &self,
        owner: &Owner,
        sources: &Vec<SymbolSource>,
        file_bytes: u64,
        when_full: WhenFull,
        read: impl FnOnce() -> Result<Vec<SymbolFile>>,
    ) -> Result<Arc<ParsedSymbols>> {
        if let Some(parsed) = self.parsed.get(sources) {
            return Ok(parsed);
        }
        if when_full == WhenFull::Refuse {
            let what = "bytes of symbol files for one session";
            crate::limits::check(self.budget.name(), self.limit, file_bytes, what)?;
        }
        let _turn = self.parsing[usize::from(file_bytes >= LARGE_FILES_BYTES)].lock();
        self.parsed.get_or_make(sources.clone(), || {
            let charge = self.budget.open(owner);
            self.grow(&charge, file_bytes, when_full)?;
            let files = read()?;
            let lines =
                files.iter().flat_map(|file| &file.bytes).filter(|&&byte| byte == b'\n').count();
            self.grow(
                &charge,
                file_bytes + BYTES_PER_NAME * MOST_NAMES.min(lines as u64),
                when_full,
            )?;
            let symbols = Symbols::parse(&files)
                .map_err(|error| Refusal::new(Reason::InvalidSymbols, error))?;
            Ok(ParsedSymbols { symbols: Arc::new(symbols), _charge: charge })
        })
    }

    fn grow(&self, charge: &Charge, bytes: u64, when_full: WhenFull) -> Result<()> {
        if when_full == WhenFull::LoadAnyway {
            charge.force_to(bytes);
        } else if charge.grow_to(bytes).is_err() {
            self.parsed.forget_unused();
        }
        charge.grow_to(bytes).map_err(|_| {
            let (name, limit) = (self.budget.name(), self.limit);
            let message = format!(
                "no room for these symbols, which take about {bytes} bytes: the limit is {limit} ({name}), and one \
                 owner may have three quarters; close sessions of other builds, or try again later"
            );
            Refusal::new(Reason::NoRoom, message).with_limit(name, limit).retry_after(std::time::Duration::from_secs(1))
        })
    }
}
