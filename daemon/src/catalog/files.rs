//! ROMs and symbol files. Each principal has its own copy, so a hash alone opens nothing.

use std::{sync::Arc, time::Instant};

use framestep_api::Reason;
use framestep_gameboy::Rom;
use framestep_session::{Game, SymbolSource};
use framestep_store::{Batch, Table};
use framestep_symbols::{SymbolFile, Symbols};
use framestep_types::ContentHash;
use serde::{Deserialize, Serialize};

use super::{Catalog, Index, Tag, kind};
use crate::{
    auth::{Owner, Principal},
    records,
    refusal::{Refusal, Result},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct FileRecord {
    hash: ContentHash,
    tag: Tag,
}

/// Keeps a file from being collected while it is held.
pub(crate) type Pin = Arc<()>;

pub(super) struct FileEntry {
    pub tag: Tag,
    pub last_used: Instant,
    pub pin: Pin,
}

/// A game, and the files that it was made from.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub game: Game,
    pub sources: Vec<SymbolSource>,
    _pins: Arc<[Pin]>,
}

/// In both [`Table::Objects`] and [`Table::Blobs`].
pub(super) fn file_key(principal: &Principal, hash: ContentHash) -> Vec<u8> {
    [kind::FILE, &ContentHash::of(principal.as_bytes()).0, &hash.0].concat()
}

impl Index {
    pub(super) fn add_file(&mut self, FileRecord { hash, tag }: FileRecord) {
        let key = (tag.owner.principal.clone(), hash);
        if !self.files.contains_key(&key) {
            self.account(None, Some(&tag), |usage| &mut usage.files);
            self.files
                .insert(key, FileEntry { tag, last_used: Instant::now(), pin: Pin::default() });
        }
    }
}

/// Every method that reads or writes the store blocks.
impl Catalog {
    /// Notes a use of the file, if the principal has it.
    pub fn pin(&self, principal: &Principal, hash: ContentHash) -> Option<Pin> {
        let mut index = self.index.lock();
        let entry = index.files.get_mut(&(principal.clone(), hash))?;
        entry.last_used = Instant::now();
        Some(entry.pin.clone())
    }

    pub fn add_file(&self, owner: &Owner, hash: ContentHash, bytes: Vec<u8>) -> Result<Pin> {
        if let Some(pin) = self.pin(&owner.principal, hash) {
            return Ok(pin);
        }
        let record = FileRecord { hash, tag: Tag::new(owner, bytes.len() as u64, None) };
        self.room(&owner.principal, record.tag.size)?;
        let (key, mut batch) = (file_key(&owner.principal, hash), Batch::new());
        batch.put(Table::Blobs, &key, bytes).put(Table::Objects, &key, records::encode(&record));
        self.store.write(batch).wait()?;
        let mut index = self.index.lock();
        index.add_file(record);
        Ok(index.files[&(owner.principal.clone(), hash)].pin.clone())
    }

    pub fn read_file(
        &self,
        principal: &Principal,
        hash: ContentHash,
    ) -> Result<Option<Vec<u8>>, framestep_store::StoreError> {
        match self.pin(principal, hash) {
            Some(_pin) => self.store.get(Table::Blobs, file_key(principal, hash)),
            None => Ok(None),
        }
    }

    pub fn read_rom(&self, principal: &Principal, hash: ContentHash) -> Result<Vec<u8>> {
        self.read_file(principal, hash)?.ok_or_else(|| not_uploaded("ROM", hash))
    }

    pub fn rom(&self, principal: &Principal, hash: ContentHash) -> Result<(Arc<Rom>, Pin)> {
        let pin = self.pin(principal, hash).ok_or_else(|| not_uploaded("ROM", hash))?;
        let rom = self
            .roms
            .get_or_make(hash, || Ok::<_, Refusal>(Rom::new(self.read_rom(principal, hash)?)?))?;
        Ok((rom, pin))
    }

    pub fn load(
        &self,
        principal: &Principal,
        rom: ContentHash,
        sources: Vec<SymbolSource>,
    ) -> Result<Loaded> {
        let (rom, rom_pin) = self.rom(principal, rom)?;
        let missing = |source: &SymbolSource| not_uploaded("symbol file", source.sha256);
        let pins = sources
            .iter()
            .map(|source| self.pin(principal, source.sha256).ok_or_else(|| missing(source)));
        let _pins = pins.chain([Ok(rom_pin)]).collect::<Result<_>>()?;
        let symbols = self.symbols.get_or_make(sources.clone(), || {
            let files = sources.iter().map(|source| {
                let bytes =
                    self.read_file(principal, source.sha256)?.ok_or_else(|| missing(source))?;
                Ok(SymbolFile { name: source.name.clone(), bytes })
            });
            Symbols::parse(&files.collect::<Result<Vec<_>>>()?)
                .map_err(|error| Refusal::new(Reason::InvalidSymbols, error))
        })?;
        Ok(Loaded { game: Game { rom, symbols }, sources, _pins })
    }
}

fn not_uploaded(what: &str, hash: ContentHash) -> Refusal {
    Refusal::new(
        Reason::FileNotFound,
        format!("no {what} with SHA-256 {hash} has been uploaded here; upload it first"),
    )
}
