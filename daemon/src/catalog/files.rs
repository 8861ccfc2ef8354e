//! ROMs and symbol files. Each principal has its own copy, so a hash alone opens nothing.

use std::{sync::Arc, time::Instant};

use framestep_api::Reason;
use framestep_gameboy::Rom;
use framestep_session::{CommandError, Game, Saved, Session, State, SymbolSource};
use framestep_store::{Batch, StoreError, Table};
use framestep_symbols::SymbolFile;
use framestep_types::{Console, ContentHash, Model};

use super::{
    Catalog, FileRecord, GameFiles, Metadata, ParsedSymbols, Pin, WhenFull,
    format::{FileV1, Stored, keys},
};
use crate::{Owner, Principal, Refusal, Result};

/// A game, and the files that it was made from.
#[derive(Clone)]
pub(crate) struct LoadedGame {
    pub game: Game,
    pub sources: Vec<SymbolSource>,
    _pins: Arc<[Pin]>,
    _parsed: Arc<ParsedSymbols>,
    /// Of the second of two linked consoles.
    pub partner: Option<Arc<LoadedGame>>,
}

impl LoadedGame {
    pub fn side(&self, console: Console) -> &Self {
        console.pick(self, self.partner.as_deref())
    }

    pub fn files(&self) -> GameFiles {
        GameFiles { rom: self.game.rom.info().sha256, symbols: self.sources.clone() }
    }

    /// About the most memory that a session's machines take.
    pub fn machine_bytes(&self) -> u64 {
        const BOARD_AND_SCREEN: usize = 76 << 10;
        const COLOUR_WRAM: usize = 24 << 10;
        let info = self.game.rom.info();
        let wram = if info.default_model() == Model::Cgb { COLOUR_WRAM } else { 0 };
        let own = BOARD_AND_SCREEN + wram + info.declared_ram_size.unwrap_or(0);
        own as u64 + self.partner.as_deref().map_or(0, Self::machine_bytes)
    }

    pub fn resume(&self, state: &State) -> Result<Session, CommandError> {
        Session::resume_with(&self.game, self.partner.as_ref().map(|partner| &partner.game), state)
    }

    /// A state of this game, or of these two.
    pub fn saved(&self, file: Vec<u8>) -> Result<Saved, CommandError> {
        let second_rom = self.partner.as_ref().map(|partner| &partner.game.rom);
        Saved::load_with(file, &self.game.rom, second_rom)
    }
}

/// Every method that reads or writes the store blocks.
impl Catalog {
    /// Notes a use of the file, if the principal has it.
    fn pin(&self, principal: &Principal, hash: ContentHash) -> Option<Pin> {
        let mut index = self.index.lock();
        let entry = index.files.get_mut(&(principal.clone(), hash))?;
        entry.last_used = Instant::now();
        Some(entry.pin.clone())
    }

    pub fn add_file(&self, owner: &Owner, hash: ContentHash, bytes: Vec<u8>) -> Result<Pin> {
        if let Some(pin) = self.pin(&owner.principal, hash) {
            return Ok(pin);
        }
        let record = FileRecord { hash, meta: Metadata::new(owner, bytes.len() as u64, None) };
        self.room(&owner.principal, record.meta.size)?;
        let key = keys::file(&owner.principal, hash);
        let mut batch = Batch::new();
        batch.put(Table::Blobs, &key, bytes).put(Table::Objects, &key, FileV1::encode(&record));
        self.store.write(batch).wait()?;
        Ok(self.index.lock().add_file(record))
    }

    pub fn read_file(
        &self,
        principal: &Principal,
        hash: ContentHash,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        match self.pin(principal, hash) {
            Some(_pin) => self.store.get(Table::Blobs, keys::file(principal, hash)),
            None => Ok(None),
        }
    }

    pub fn read_rom(&self, principal: &Principal, hash: ContentHash) -> Result<Vec<u8>> {
        self.read_file(principal, hash)?.ok_or_else(|| not_uploaded("ROM", hash))
    }

    pub fn rom(&self, principal: &Principal, hash: ContentHash) -> Result<(Arc<Rom>, Pin)> {
        let pin = self.pin(principal, hash).ok_or_else(|| not_uploaded("ROM", hash))?;
        let load = || Ok::<_, Refusal>(Rom::new(self.read_rom(principal, hash)?)?);
        Ok((self.roms.get_or_make(hash, load)?, pin))
    }

    pub(super) fn symbol_file_bytes(&self, principal: &Principal, sources: &[SymbolSource]) -> u64 {
        let index = self.index.lock();
        let files =
            sources.iter().flat_map(|source| index.files.get(&(principal.clone(), source.sha256)));
        files.map(|file| file.meta.size).sum()
    }

    pub fn load(
        &self,
        owner: &Owner,
        rom: ContentHash,
        sources: Vec<SymbolSource>,
        when_full: WhenFull,
    ) -> Result<LoadedGame> {
        let principal = &owner.principal;
        let (rom, rom_pin) = self.rom(principal, rom)?;
        let missing = |source: &SymbolSource| not_uploaded("symbol file", source.sha256);
        let mut pins = vec![rom_pin];
        for source in &sources {
            pins.push(self.pin(principal, source.sha256).ok_or_else(|| missing(source))?);
        }
        let file_bytes = self.symbol_file_bytes(principal, &sources);
        let read = |source: &SymbolSource| {
            let bytes = self.read_file(principal, source.sha256)?.ok_or_else(|| missing(source))?;
            Ok(SymbolFile { name: source.name.clone(), bytes })
        };
        let read_all = || sources.iter().map(read).collect();
        let parsed = self.symbols.get(owner, &sources, file_bytes, when_full, read_all)?;
        let game = Game { rom, symbols: parsed.symbols.clone() };
        Ok(LoadedGame { game, sources, _pins: pins.into(), _parsed: parsed, partner: None })
    }

    /// The game of each of a session's consoles.
    pub fn load_consoles(
        &self,
        owner: &Owner,
        first: GameFiles,
        second: Option<GameFiles>,
        when_full: WhenFull,
    ) -> Result<LoadedGame> {
        let load = |files: GameFiles| self.load(owner, files.rom, files.symbols, when_full);
        let first = load(first)?;
        Ok(LoadedGame { partner: second.map(load).transpose()?.map(Arc::new), ..first })
    }
}

fn not_uploaded(what: &str, hash: ContentHash) -> Refusal {
    let message = format!("no {what} with SHA-256 {hash} has been uploaded here; upload it first");
    Refusal::new(Reason::FileNotFound, message)
}
