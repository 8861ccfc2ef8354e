//! Stored states: checkpoints, keyframes and shutdown snapshots. `docs/format-checkpoint.md`
//! describes the file.

use std::sync::Arc;

use framestep_gameboy::{EMULATION_REVISION, Framing, Machine, Rom, Snapshot, check_link};
use framestep_monitor::{MonitorConfig, MonitorState};
use framestep_symbols::History;
use framestep_types::{Buttons, Console, ContentHash, Digest};
use serde::{Deserialize, Serialize};
use zstd::zstd_safe::{self, CCtx, DCtx};

use crate::{
    CommandError, Digests, MAX_STATE_BYTES, Paired, STATE_FORMAT_VERSION, StateError, TaskProgress,
    TaskSpec,
};

const MAGIC: &[u8; 8] = b"FSSTATE\0";
const HEADER_BYTES: usize = MAGIC.len() + 4 + 4 + 16;
const ZSTD_LEVEL: i32 = 3;
/// Frames are counted in 53 bits, so that every JSON reader gets them exactly.
const MAX_FRAME: u64 = 1 << 53;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub rom: ContentHash,
    pub emulation_revision: u32,
    pub frame: u64,
    pub buttons: Buttons,
    pub digests: Digests,
    pub machine: Snapshot,
    /// Absent in a checkpoint, which carries the game and nothing of who was watching it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) context: Option<Context>,
    /// The second of two linked consoles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partner: Option<Box<State>>,
}

impl Paired for State {
    fn partner_mut(&mut self) -> &mut Option<Box<Self>> {
        &mut self.partner
    }
}

/// What a session needs beside its machine to go on exactly as it would have.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Context {
    pub config: MonitorConfig,
    pub monitor: MonitorState,
    pub task: Option<(TaskSpec, TaskProgress)>,
    pub histories: Vec<History>,
}

impl State {
    pub(crate) fn of(machine: &Machine, frame: u64, digests: Digests) -> Self {
        Self {
            rom: machine.rom().info().sha256,
            emulation_revision: EMULATION_REVISION,
            frame,
            buttons: machine.buttons(),
            digests,
            machine: machine.snapshot(),
            context: None,
            partner: None,
        }
    }

    /// Makes a checkpoint file, at frame 0, of another emulator's state. Any other file is given back.
    pub fn convert(file: Vec<u8>, rom: &Arc<Rom>) -> Result<Vec<u8>, StateError> {
        if file.starts_with(MAGIC) || !framestep_foreign::is_state(&file) {
            return Ok(file);
        }
        if file.len() > MAX_STATE_BYTES {
            return Err(StateError::TooLarge);
        }
        let machine = framestep_foreign::load_state(&file, rom)?;
        Ok(Self::of(&machine, 0, Digests::of(&machine)).encode())
    }

    fn cbor(&self) -> Vec<u8> {
        let mut cbor = Vec::with_capacity(256 << 10);
        ciborium::into_writer(self, &mut cbor)
            .expect("a state is plain data, and a vector takes any write");
        cbor
    }

    pub fn encode(&self) -> Vec<u8> {
        self.file_of(&self.cbor())
    }

    /// `cbor` is this state, as any release wrote it.
    fn file_of(&self, cbor: &[u8]) -> Vec<u8> {
        let body =
            zstd::bulk::compress(cbor, ZSTD_LEVEL).expect("compressing into memory cannot fail");
        let length = body.len() as u32;
        // A reader of version 1 would ignore these, and play another game.
        let machine = &self.machine;
        let is_plain = machine.ram_seed().is_none()
            && machine.framing() == Framing::VBlank
            && !machine.is_altered()
            && self.partner.is_none();
        let version: u32 = if is_plain { 1 } else { 2 };
        [&MAGIC[..], &version.to_le_bytes(), &length.to_le_bytes(), &Digest::of(&body).0, &body]
            .concat()
    }

    pub fn decode(file: &[u8]) -> Result<Self, StateError> {
        Self::from_cbor(&Self::cbor_of(file)?)
    }

    /// Compresses it against the state file `base`, so that what they share takes no room.
    pub fn pack(&self, base: &[u8]) -> Result<Vec<u8>, StateError> {
        let cbor = self.cbor();
        let mut packed = Vec::with_capacity(zstd_safe::compress_bound(cbor.len()));
        CCtx::create()
            .compress_using_dict(&mut packed, &cbor, &Self::cbor_of(base)?, ZSTD_LEVEL)
            .expect("compressing into memory cannot fail");
        Ok(packed[..].into())
    }

    pub fn unpack(packed: &[u8], base: &[u8]) -> Result<Self, StateError> {
        Self::from_cbor(&decompress(packed, &Self::cbor_of(base)?)?)
    }

    /// Gives a state file of the very CBOR that was packed, since other states may be packed against
    /// it, and another release may write the same state differently.
    pub fn unpack_file(packed: &[u8], base: &[u8]) -> Result<Vec<u8>, StateError> {
        let cbor = decompress(packed, &Self::cbor_of(base)?)?;
        Ok(Self::from_cbor(&cbor)?.file_of(&cbor))
    }

    fn cbor_of(file: &[u8]) -> Result<Vec<u8>, StateError> {
        if !file.starts_with(MAGIC) {
            let is_state = framestep_foreign::is_state(file);
            return Err(if is_state { StateError::NeedsRom } else { StateError::Foreign });
        }
        let cut = |expected| StateError::Cut { found: file.len(), expected };
        let (header, body) = file.split_first_chunk::<HEADER_BYTES>().ok_or(cut(HEADER_BYTES))?;
        let word = |at: usize| {
            u32::from_le_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]])
        };
        let (version, length) = (word(8), word(12) as usize);
        match version {
            0 => return Err(StateError::Malformed("there is no format version 0".into())),
            1..=STATE_FORMAT_VERSION => {}
            _ => return Err(StateError::Newer(version)),
        }
        if length.max(file.len()) > MAX_STATE_BYTES {
            return Err(StateError::TooLarge);
        }
        if body.len() < length {
            return Err(cut(HEADER_BYTES + length));
        }
        if body.len() != length || Digest::of(body).0 != header[16..] {
            return Err(StateError::Checksum);
        }
        decompress(body, &[])
    }

    fn from_cbor(cbor: &[u8]) -> Result<Self, StateError> {
        let state: Self = ciborium::from_reader(cbor).map_err(|error| malformed(&error))?;
        if state.frame >= MAX_FRAME {
            return Err(malformed(&"its frame number is out of range"));
        }
        if state.partner.as_ref().is_some_and(|it| it.frame != state.frame || it.partner.is_some())
        {
            return Err(malformed(&"its second console does not go with its first"));
        }
        Ok(state)
    }

    /// The names of what differs, field for field. `analysis` says whether to look beyond the game.
    pub fn differences(&self, other: &Self, analysis: bool) -> Vec<&'static str> {
        let mut names = self.machine.differences(&other.machine);
        let partners_differ = match (&self.partner, &other.partner) {
            (Some(ours), Some(theirs)) => {
                !ours.differences(theirs, analysis).is_empty()
                    || (ours.emulation_revision == self.emulation_revision)
                        != (theirs.emulation_revision == other.emulation_revision)
            }
            (ours, theirs) => ours.is_some() != theirs.is_some(),
        };
        let rest = [
            ("rom", self.rom != other.rom),
            ("frame", self.frame != other.frame),
            ("buttons", self.buttons != other.buttons),
            ("digests", names.is_empty() && self.digests != other.digests),
            ("analysis", analysis && self.context != other.context),
            ("partner", partners_differ),
        ];
        names.extend(rest.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name));
        names
    }

    /// The task that was running, if this is a keyframe.
    pub fn task(&self) -> Option<&TaskSpec> {
        self.context.as_ref()?.task.as_ref().map(|(spec, _)| spec)
    }

    /// The second console's state beside what was given for it, which must be both or neither.
    pub(crate) fn partner_with<T>(
        &self,
        given: Option<T>,
    ) -> Result<Option<(&Self, T)>, CommandError> {
        match (self.partner.as_deref(), given) {
            (Some(_), None) => Err(CommandError::StateIsLinked),
            (None, Some(_)) => Err(CommandError::StateIsNotLinked),
            (state, given) => Ok(state.zip(given)),
        }
    }

    pub(crate) fn machine(&self, rom: &Arc<Rom>) -> Result<Machine, CommandError> {
        let running = rom.info().sha256;
        if self.rom != running {
            return Err(CommandError::OtherRom { saved: self.rom, running });
        }
        Ok(Machine::from_snapshot(rom.clone(), &self.machine).map_err(StateError::from)?)
    }
}

fn malformed(cause: &dyn std::fmt::Display) -> StateError {
    StateError::Malformed(format!("{:.200}", cause.to_string()))
}

fn decompress(frame: &[u8], dictionary: &[u8]) -> Result<Vec<u8>, StateError> {
    let size = zstd_safe::get_frame_content_size(frame).ok().flatten();
    let size = size.ok_or_else(|| malformed(&"its body is not a zstd frame of stated size"))?;
    if size > MAX_STATE_BYTES as u64 {
        return Err(StateError::TooLarge);
    }
    let mut cbor = Vec::with_capacity(size as usize);
    DCtx::create()
        .decompress_using_dict(&mut cbor, frame, dictionary)
        .map_err(|code| malformed(&zstd_safe::get_error_name(code)))?;
    Ok(cbor)
}

/// A checkpoint that has been decoded and checked, so that restoring it costs only a copy.
pub struct Saved {
    pub file: Vec<u8>,
    pub hash: ContentHash,
    pub(crate) frame: u64,
    /// One, or two that are linked.
    consoles: Vec<(Machine, Digests)>,
}

impl Saved {
    pub fn load(file: Vec<u8>, rom: &Arc<Rom>) -> Result<Self, CommandError> {
        Self::load_with(file, rom, None)
    }

    /// A state of two linked consoles needs the second one's ROM too.
    pub fn load_with(
        file: Vec<u8>,
        rom: &Arc<Rom>,
        second_rom: Option<&Arc<Rom>>,
    ) -> Result<Self, CommandError> {
        let state = State::decode(&file)?;
        let partner = state.partner_with(second_rom)?.map(|(state, rom)| state.machine(rom));
        let machines = [state.machine(rom)].into_iter().chain(partner);
        let machines = machines.collect::<Result<Vec<_>, _>>()?;
        if let [first, second] = &machines[..] {
            check_pair([first, second])?;
        }
        let with_digests = |machine| {
            let digests = Digests::of(&machine);
            (machine, digests)
        };
        let consoles = machines.into_iter().map(with_digests).collect();
        Ok(Self { hash: ContentHash::of(&file), file, frame: state.frame, consoles })
    }

    /// The first console's.
    pub fn machine(&self) -> &Machine {
        &self.consoles[0].0
    }

    pub fn frame(&self) -> u64 {
        self.frame
    }

    pub fn is_linked(&self) -> bool {
        self.consoles.len() > 1
    }

    pub(crate) fn console(&self, console: Console) -> Result<&(Machine, Digests), CommandError> {
        self.consoles.get(console.index()).ok_or(CommandError::StateIsNotLinked)
    }

    /// Whether it can take the place of `running`.
    pub fn check_fit(&self, running: &Machine) -> Result<(), CommandError> {
        self.check_fit_of(Console::First, running)
    }

    pub(crate) fn check_fit_of(
        &self,
        console: Console,
        running: &Machine,
    ) -> Result<(), CommandError> {
        let hash = |machine: &Machine| machine.rom().info().sha256;
        let saved = &self.console(console)?.0;
        if hash(saved) != hash(running) {
            return Err(CommandError::OtherRom { saved: hash(saved), running: hash(running) });
        }
        if saved.model() != running.model() {
            return Err(CommandError::OtherModel {
                saved: saved.model(),
                running: running.model(),
            });
        }
        Ok(())
    }
}

/// A state file may put any two machines together.
pub(crate) fn check_pair(pair: [&Machine; 2]) -> Result<(), StateError> {
    if pair.iter().any(|machine| machine.framing() != Framing::VBlank) {
        return Err(StateError::Malformed("a linked console's frames end at V-blank".into()));
    }
    check_link(pair).map_err(|error| StateError::Malformed(error.to_string()))
}
