//! Making sessions: from a ROM, or from a checkpoint.

use std::{path::Path, time::Duration};

use bytes::Bytes;
use framestep_api::{Reason, v1};
use framestep_types::Model;
use futures::future::BoxFuture;

use crate::{Client, Result, Rom, Session, SymbolFile, random_key};

/// What a new session has besides its machine, whether it boots or is forked.
#[derive(Debug, Clone, Default)]
pub struct Setup {
    /// `symbol_files` here names files that are uploaded already.
    pub options: v1::SessionOptions,
    /// Uploaded when the node lacks them.
    pub symbols: Vec<SymbolFile>,
    /// Empty: a fresh one.
    pub request_id: String,
}

impl Setup {
    pub(crate) fn wire_options(&self, more: &[SymbolFile]) -> Option<v1::SessionOptions> {
        let mut options = self.options.clone();
        options.symbol_files.extend(self.symbols.iter().chain(more).map(Into::into));
        Some(options)
    }

    pub(crate) fn request_id(&self) -> String {
        if self.request_id.is_empty() { random_key() } else { self.request_id.clone() }
    }
}

/// How to start a ROM. A file that could not be read is reported by [`Client::run`].
#[derive(Debug, Clone)]
pub struct Boot {
    pub(crate) rom: Result<Rom>,
    /// Without the hash, id and options.
    pub(crate) request: v1::CreateSessionRequest,
    pub(crate) setup: Setup,
    /// Found beside the ROM. Nobody asked for these, so one that is unreadable is only a warning.
    pub(crate) found: Vec<SymbolFile>,
    pub(crate) warnings: Vec<String>,
    pub(crate) link: Option<Box<Boot>>,
}

impl From<Result<Rom>> for Boot {
    fn from(rom: Result<Rom>) -> Self {
        let (request, setup, found, warnings) = Default::default();
        Self { rom, request, setup, found, warnings, link: None }
    }
}

impl From<&Rom> for Boot {
    fn from(rom: &Rom) -> Self {
        Ok(rom.clone()).into()
    }
}

impl From<&[u8]> for Boot {
    fn from(file: &[u8]) -> Self {
        Rom::new(file).into()
    }
}

impl From<Vec<u8>> for Boot {
    fn from(file: Vec<u8>) -> Self {
        Rom::new(file).into()
    }
}

impl Boot {
    /// From a [`Rom`], or the bytes of a ROM or of a zip or gzip of one.
    pub fn new(rom: impl Into<Self>) -> Self {
        rom.into()
    }

    /// From a file, with the symbol files beside it. A battery save beside it is never read.
    pub fn from_path(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let mut boot = Self::from(Rom::read(path));
        boot.found = SymbolFile::read_beside(path, &mut boot.warnings);
        boot
    }

    /// Starts another ROM, such as a patched one, with the same files and settings.
    pub fn rom(self, rom: Rom) -> Self {
        Self { rom: Ok(rom), ..self }
    }

    /// Unset, the model follows the cartridge.
    pub fn model(mut self, model: Model) -> Self {
        self.request.set_model(model.into());
        self
    }

    /// Unset, 120 frames run with nothing held.
    pub fn initial_frames(mut self, frames: u32) -> Self {
        self.request.initial_frames = Some(frames);
        self
    }

    /// The bytes of a `.sav` file.
    pub fn save(mut self, save: impl Into<Bytes>) -> Self {
        self.request.save = save.into();
        self
    }

    /// Where the cartridge clock starts, from day 0.
    pub fn clock_seconds(mut self, seconds: u64) -> Self {
        self.request.clock_seconds = Some(seconds);
        self
    }

    /// Fills WRAM and HRAM from this seed, as hardware leaves them arbitrary. Unset, they are zeros.
    pub fn ram_seed(mut self, seed: u64) -> Self {
        self.request.ram_seed = Some(seed);
        self
    }

    /// Adds a second console on a link cable. Its ROM, model, save, clock, seed, symbols, watches,
    /// frozen values, start inputs and task count; the rest is this boot's.
    pub fn link(self, partner: impl Into<Self>) -> Self {
        Self { link: Some(Box::new(partner.into())), ..self }
    }

    /// Replaces all that the methods below set.
    pub fn setup(self, setup: Setup) -> Self {
        Self { setup, ..self }
    }

    pub fn symbols(mut self, file: SymbolFile) -> Self {
        self.setup.symbols.push(file);
        self
    }

    pub fn ttl(mut self, ttl: Duration) -> Self {
        self.setup.options.ttl_ms = millis(ttl);
        self
    }

    /// Waits this long for room on a full node.
    pub fn wait(mut self, wait: Duration) -> Self {
        self.setup.options.wait_ms = millis(wait);
        self
    }

    pub fn label(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.setup.options.labels.insert(key.into(), value.into());
        self
    }

    pub fn watch(mut self, watch: v1::Watch) -> Self {
        self.setup.options.watches.push(watch);
        self
    }

    /// Holds a value for as long as the game runs: `VARIABLE=VALUE`, or a GameShark code.
    pub fn freeze(mut self, value: impl Into<String>) -> Self {
        self.setup.options.freeze.push(value.into());
        self
    }

    /// Records from the first frame.
    pub fn record(self) -> Self {
        self.record_with(v1::RecordingOptions::default())
    }

    pub fn record_with(mut self, options: v1::RecordingOptions) -> Self {
        self.setup.options.recording = Some(options);
        self
    }

    pub fn task(mut self, task: v1::Task) -> Self {
        self.setup.options.task = Some(task);
        self
    }

    pub fn request_id(mut self, id: impl Into<String>) -> Self {
        self.setup.request_id = id.into();
        self
    }
}

pub(crate) fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

impl Client {
    /// Boots a ROM on one of the emptier nodes, uploading what that node lacks.
    pub async fn run(&self, boot: impl Into<Boot>) -> Result<Session> {
        self.run_boxed(boot.into()).await
    }

    /// Not generic, so that it is compiled in this crate alone.
    fn run_boxed(&self, boot: Boot) -> BoxFuture<'_, Result<Session>> {
        Box::pin(self.place_and_create(boot))
    }

    async fn place_and_create(&self, mut boot: Boot) -> Result<Session> {
        let rom = boot.rom.clone()?;
        boot.request.rom_sha256 = rom.sha256().to_string();
        boot.request.request_id = boot.setup.request_id();
        boot.request.options = boot.setup.wire_options(&boot.found);
        if let Some(partner) = &mut boot.link {
            let v1::CreateSessionRequest { model, save, clock_seconds, ram_seed, .. } =
                partner.request.clone();
            let rom_sha256 = partner.rom.clone()?.sha256().to_string();
            boot.request.link = Some(v1::Link { rom_sha256, model, save, clock_seconds, ram_seed });
            let v1::SessionOptions {
                symbol_files,
                watches,
                task,
                listen,
                freeze,
                start_inputs,
                ..
            } = partner.setup.wire_options(&partner.found).unwrap_or_default();
            // A setup that has the partner's options already keeps them.
            let options =
                v1::PartnerOptions { symbol_files, watches, task, listen, freeze, start_inputs };
            boot.request.options.get_or_insert_default().partner.get_or_insert(options);
            partner.warnings.retain(|warning| !boot.warnings.contains(warning));
            boot.warnings.append(&mut partner.warnings);
        }
        let mut tried = Vec::new();
        loop {
            let placement = self.place_avoiding(&tried).await?;
            match placement.client.create(&rom, &boot).await {
                Ok(mut created) => {
                    created.warnings.append(&mut boot.warnings);
                    return Ok(Session::new(self.clone(), created));
                }
                Err(error) => match error.reason() {
                    Reason::NoRoom | Reason::Draining | Reason::DiskFull
                        if placement.has_alternatives =>
                    {
                        tried.push(placement.node.clone());
                    }
                    _ => return Err(error),
                },
            }
        }
    }

    async fn create(&self, rom: &Rom, boot: &Boot) -> Result<v1::CreateSessionResponse> {
        let request = boot.request.clone();
        match self.call(request.clone()).await {
            Err(error) if error.reason() == Reason::FileNotFound => {
                self.upload_game(rom, boot).await?;
                if let Some(partner) = &boot.link {
                    self.upload_game(&partner.rom.clone()?, partner).await?;
                }
                self.call(request).await
            }
            reply => reply,
        }
    }

    pub(crate) async fn upload_game(&self, rom: &Rom, boot: &Boot) -> Result<()> {
        self.upload_rom(rom).await?;
        for file in boot.setup.symbols.iter().chain(&boot.found) {
            self.upload_symbols(file).await?;
        }
        Ok(())
    }

    /// Makes `count` sessions from a checkpoint, on its node, all or none.
    pub async fn fork(&self, checkpoint_id: &str, count: u32) -> Result<Vec<Session>> {
        self.fork_with(checkpoint_id, count, &Setup::default()).await
    }

    pub async fn fork_with(
        &self,
        checkpoint_id: &str,
        count: u32,
        setup: &Setup,
    ) -> Result<Vec<Session>> {
        let node =
            self.node_for(checkpoint_id).map_or_else(|| self.clone(), |node| self.on_node(node));
        for file in &setup.symbols {
            node.upload_symbols(file).await?;
        }
        let request = v1::ForkCheckpointRequest {
            request_id: setup.request_id(),
            checkpoint_id: checkpoint_id.into(),
            count,
            options: setup.wire_options(&[]),
        };
        let mut forked = self.call(request).await?;
        if let (true, [first, rest @ ..]) = (forked.abridged, &mut forked.sessions[..]) {
            for session in rest {
                session.labels = first.labels.clone();
                session.symbol_files = first.symbol_files.clone();
                session.watches = first.watches.clone();
                session.task = first.task.clone();
            }
        }
        Ok(forked.sessions.into_iter().map(|status| self.handle(status)).collect())
    }
}
