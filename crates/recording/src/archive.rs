//! A recording, wherever its files are kept.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use framestep_foreign::apply_patch;
use framestep_gameboy::{EMULATION_REVISION, Framing, Rom};
use framestep_media::Picture;
use framestep_session::{Action, Game, Paired, State, SymbolSource};
use framestep_symbols::{SymbolFile, Symbols, is_patch};
use framestep_types::{ContentHash, Digest, Model, Screen};
use serde::{Deserialize, Serialize};

use crate::{ArchiveError, Journal, Part, ReplayError, error::UNREADABLE, line_parser::Detail};

/// Where a recording's parts are: a zip, a daemon's store, memory.
pub trait Files: Send + Sync {
    fn get(&self, part: Part) -> Result<Option<Vec<u8>>, ArchiveError>;
}

impl Files for std::collections::HashMap<Part, Vec<u8>> {
    fn get(&self, part: Part) -> Result<Option<Vec<u8>>, ArchiveError> {
        Ok(self.get(&part).cloned())
    }
}

/// What the daemon knew of a recording. The chain does not cover it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Label {
    pub recording: String,
    pub created_unix_ms: u64,
}

/// What one pass over the journal finds.
#[derive(Default)]
pub(crate) struct Contents {
    pub parts: BTreeSet<Part>,
    pub has_edits: bool,
    pub has_tilts_or_claims: bool,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Archive {
    pub label: Label,
    pub(crate) journal: Arc<Journal>,
    pub(crate) files: Arc<dyn Files>,
    /// Loaded once, for all replays of a linked recording.
    pub(crate) partner_game: Arc<OnceLock<Game>>,
}

impl Archive {
    pub fn new(label: Label, journal: Journal, files: impl Files + 'static) -> Self {
        Self {
            label,
            journal: Arc::new(journal),
            files: Arc::new(files),
            partner_game: Arc::default(),
        }
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// Every file that the journal names, other than the ROM.
    pub fn try_parts(&self) -> Result<BTreeSet<Part>, ArchiveError> {
        Ok(self.contents()?.parts)
    }

    pub(crate) fn contents(&self) -> Result<Contents, ArchiveError> {
        let mut contents = Contents::default();
        for line in self.journal.read_in(self.journal.entries(), Detail::Outline) {
            let (_, line) = line?;
            contents.parts.extend(line.parts());
            contents.has_edits |= matches!(line.entry.action, Action::Edit { .. });
            contents.has_tilts_or_claims |=
                matches!(line.entry.action, Action::Tilt(_) | Action::Claim(_));
        }
        Ok(contents)
    }

    /// Whether a scenario or a route could play it from its origin: it has no edit and no partner,
    /// and its frames end where they usually do.
    pub fn is_plain(&self) -> Result<bool, ArchiveError> {
        let framing = self.first_state()?.map(|first| first.machine.framing());
        Ok(framing.unwrap_or_default() == Framing::VBlank
            && !self.is_linked()
            && !self.contents()?.has_edits)
    }

    #[deprecated = "panics if a line cannot be read; use `try_parts`"]
    pub fn parts(&self) -> BTreeSet<Part> {
        self.try_parts().expect(UNREADABLE)
    }

    /// Fails if the part is missing or, but for a picture, does not match its hash.
    pub fn read(&self, part: Part) -> Result<Vec<u8>, ArchiveError> {
        self.read_if_held(part)?.ok_or_else(|| damaged(part, "is missing"))
    }

    fn read_if_held(&self, part: Part) -> Result<Option<Vec<u8>>, ArchiveError> {
        match (part, self.files.get(part)?) {
            (
                Part::State(hash) | Part::Save(hash) | Part::Symbols(hash) | Part::Rom(hash),
                Some(bytes),
            ) if ContentHash::of(&bytes) != hash => Err(damaged(part, "does not match its hash")),
            (_, bytes) => Ok(bytes),
        }
    }

    /// Reads a part and checks all that can be checked without the ROM.
    pub fn read_checked(&self, part: Part) -> Result<Vec<u8>, ArchiveError> {
        let bytes = self.read(part)?;
        match part {
            Part::State(_) => drop(decode_state(part, &bytes)?),
            Part::Picture(digest) => drop(self.decode_picture(digest, &bytes)?),
            _ => {}
        }
        Ok(bytes)
    }

    pub fn state(&self, hash: ContentHash) -> Result<State, ArchiveError> {
        decode_state(Part::State(hash), &self.read(Part::State(hash))?)
    }

    /// The seed of RAM at the start. The first keyframe holds it, so the chain covers it.
    pub fn ram_seed(&self) -> Result<Option<u64>, ArchiveError> {
        Ok(self.first_state()?.and_then(|first| first.machine.ram_seed()))
    }

    /// With this console's outside.
    pub(crate) fn first_state(&self) -> Result<Option<State>, ArchiveError> {
        let state = |(_, first)| Ok(self.state(first)?.of_console(self.journal.console()));
        self.journal.line(0)?.kept_states().next().map(state).transpose()
    }

    pub fn picture(&self, digest: Digest) -> Result<Screen, ArchiveError> {
        self.decode_picture(digest, &self.read(Part::Picture(digest))?)
    }

    fn decode_picture(&self, digest: Digest, png: &[u8]) -> Result<Screen, ArchiveError> {
        let part = Part::Picture(digest);
        let picture = Picture::from_png(png)
            .map_err(|error| damaged(part, &format!("cannot be read ({error})")))?;
        let mut screen = Screen::filled([0; 2]);
        for (pixel, &rgb) in screen.pixels.iter_mut().zip(picture.pixels()) {
            let [red, green, blue] = rgb.map(|channel| u16::from(channel >> 3));
            *pixel = match self.journal.start().model {
                Model::Dmg => Screen::shade(3 - rgb[0] / 0x55),
                Model::Cgb => Screen::colour(red | green << 5 | blue << 10),
            };
        }
        if screen.digest() != digest || Picture::from_screen(&screen) != picture {
            return Err(damaged(part, "does not show the screen that it is named for"));
        }
        Ok(screen)
    }

    /// The ROM, if the recording has it.
    pub fn rom(&self) -> Result<Option<Arc<Rom>>, ArchiveError> {
        let part = Part::Rom(self.journal.start().rom);
        let load = |bytes| {
            Rom::new(bytes)
                .map(Arc::new)
                .map_err(|error| damaged(part, &format!("cannot run: {error}")))
        };
        self.read_if_held(part)?.map(load).transpose()
    }

    fn symbol_files(&self) -> Result<Vec<SymbolFile>, ArchiveError> {
        let read = |source: &SymbolSource| {
            let bytes = self.read(Part::Symbols(source.sha256))?;
            Ok(SymbolFile { name: source.name.clone(), bytes })
        };
        self.journal.start().symbols.iter().map(read).collect()
    }

    /// The patches that made its ROM, in order. They are kept with the symbol files.
    pub fn patches(&self) -> Result<Vec<SymbolFile>, ArchiveError> {
        Ok(self.symbol_files()?.into_iter().filter(|file| is_patch(&file.bytes)).collect())
    }

    /// What its patches make of `rom`, if that is the recording's ROM.
    fn patched(&self, rom: &Rom) -> Result<Option<Arc<Rom>>, ArchiveError> {
        let patch = |rom: Vec<u8>, patch: &SymbolFile| apply_patch(&rom, &patch.bytes).ok();
        let bytes = self.patches()?.iter().try_fold(rom.bytes().into(), patch);
        let bytes = bytes.filter(|bytes| ContentHash::of(bytes) == self.journal.start().rom);
        Ok(bytes.and_then(|bytes| Rom::new(bytes).ok()).map(Arc::new))
    }

    pub fn symbols(&self) -> Result<Arc<Symbols>, ArchiveError> {
        Symbols::parse(&self.symbol_files()?)
            .map(Arc::new)
            .map_err(|error| ArchiveError::Damaged(error.to_string()))
    }

    /// What a replay needs, or why there can be none. Without `rom`, the recording's own is used.
    /// `rom` may also be the one to which the recording's patches were applied.
    /// A recording of an older emulation revision is replayed too, since most still match.
    pub fn game(&self, rom: Option<Arc<Rom>>) -> Result<Game, ReplayError> {
        let game = self.own_game(rom)?;
        self.partner_game(&game)?;
        Ok(game)
    }

    pub(crate) fn own_game(&self, rom: Option<Arc<Rom>>) -> Result<Game, ReplayError> {
        let start = self.journal.start();
        if start.emulation_revision > EMULATION_REVISION {
            return Err(ReplayError::OtherRevision(start.emulation_revision));
        }
        let rom = match rom {
            Some(rom) => rom,
            None => self.rom()?.ok_or(ReplayError::NoRom(start.rom))?,
        };
        let (recorded, given) = (start.rom, rom.info().sha256);
        let rom = match given == recorded {
            true => rom,
            false => self.patched(&rom)?.ok_or(ReplayError::OtherRom { recorded, given })?,
        };
        Ok(Game { rom, symbols: self.symbols()? })
    }
}

fn damaged(part: Part, cause: &str) -> ArchiveError {
    ArchiveError::Damaged(format!("{} {cause}", part.path()))
}

fn decode_state(part: Part, bytes: &[u8]) -> Result<State, ArchiveError> {
    State::decode(bytes).map_err(|error| damaged(part, &format!("cannot be read ({error})")))
}
