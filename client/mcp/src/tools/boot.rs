//! Beginning and ending sessions.

use std::path::{Path, PathBuf};

use framestep_client::{Boot, Reason, Rom, Session, Setup, SymbolFile};
use framestep_toolkit::{
    archive::node_of,
    draft::{self, Attachment, Draft},
    error::session_has_ended,
    game::{PowerOn, fork_one, read_save},
    rtc_file,
};
use framestep_types::{Buttons, Input, Model};

use crate::{
    arguments::{Record, description},
    local_store::GameFile,
    prelude::*,
    server::OpenSession,
    subject::causes,
};

/// Describe a ROM file's header.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct InspectRom {
    /// A .gb or .gbc file in the workspace.
    rom_path: String,
}

impl InspectRom {
    pub async fn run(self, Call { server, .. }: &Call<'_>) -> Result<Output> {
        let path = server.workspace.input(&self.rom_path)?;
        let rom = server.client.place().await?.upload_rom(&Rom::read(&path)?).await?;
        let header = fields!(
            rom; rom_path: path.to_string_lossy(), size, sha256, title, color_mode: hyphenated(rom.colour_mode()),
            cartridge_type, mapper, supported, has_battery, has_clock, declared_rom_size, declared_ram_size,
            logo_valid, header_checksum_valid,
        );
        Ok(Output::new(camel_case(header)).warn(rom.warnings))
    }
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum DebugMode {
    Rom,
    Source,
}

/// Boot a ROM and pause, or go on if it is running unchanged. Symbols beside it are loaded.
/// recording:{} records, for review and replay.
///
/// The running session is reused, at its frame, when the ROM's bytes and the model are unchanged
/// and no restart, recording, save, rtc, ramSeed or link is asked for; otherwise a fresh boot replaces
/// it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Run {
    /// A .gb or .gbc file in the workspace.
    rom_path: String,
    /// true: Game Boy Color. false: monochrome. Default: as the cartridge says.
    cgb: Option<bool>,
    /// Frames that a fresh boot runs with nothing held. Default 120.
    initial_frames: Option<Within<0, 3600>>,
    /// Boot afresh even if nothing changed.
    restart: Option<bool>,
    /// {} records from power-on, for review, clips, reports and replay. Default false.
    recording: Option<Record>,
    /// source fails unless there are symbols. Default rom.
    debug_mode: Option<DebugMode>,
    /// .sym, .noi, .map, .cdb, globals.i, .gbsres, charmap, .tbl or data.json files. Default: those beside the ROM.
    symbol_paths: Option<Vec<String>>,
    /// A .sav file to start with. It is never written.
    save: Option<String>,
    /// Where the cartridge clock starts, in seconds.
    rtc: Option<u64>,
    /// PyBoy's .rtc file, in place of rtc.
    rtc_path: Option<String>,
    /// Start RAM arbitrary, as hardware does, from this seed. Default: zeros.
    ram_seed: Option<u64>,
    /// The ROM of a second console, on a link cable. Tools then take console:2, and a step partner.
    link: Option<String>,
    /// Give the scene in words. Default false.
    describe: Option<bool>,
    /// The session to reuse or replace. Default: the newest.
    session: Option<String>,
}

pub(super) struct Game {
    pub rom: Rom,
    symbols: Vec<SymbolFile>,
    pub warnings: Vec<String>,
}

impl Game {
    /// With no `symbols` it takes those beside the ROM. Unless it `insists`, a bad one is a warning.
    pub fn read(
        server: &Server,
        rom: &Path,
        symbols: Option<&[String]>,
        insists: bool,
    ) -> Result<Self> {
        let mut game = Self { rom: Rom::read(rom)?, symbols: Vec::new(), warnings: Vec::new() };
        let paths = match symbols {
            Some(paths) => paths.iter().map(Into::into).collect(),
            None => SymbolFile::find_beside(rom),
        };
        let read = |path| -> Result<_> {
            let real = server.workspace.input(path)?;
            Ok((SymbolFile::read_checked(&real)?, SymbolFile::warn_if_stale(&real, rom)))
        };
        for path in paths {
            match read(path) {
                Ok((file, stale)) => {
                    game.symbols.push(file);
                    game.warnings.extend(stale);
                }
                Err(problem) if insists => return Err(problem),
                // Nobody asked for the files beside the ROM, so a bad one must not stop the run.
                Err(problem) => {
                    game.warnings.push(format!("a file beside the ROM was not used: {problem}"))
                }
            }
        }
        Ok(game)
    }

    /// `None` for a fork of a checkpoint, whose files this server does not hold.
    pub fn of(open: &OpenSession) -> Option<Self> {
        let bytes = |wanted: &str| {
            open.files.iter().find(|(sha256, _)| sha256 == wanted).map(|(_, bytes)| bytes.clone())
        };
        let status = open.session.info();
        let files = status.symbol_files.iter().flat_map(|summary| &summary.file);
        let symbols = files.map(|file| Some(SymbolFile::new(&file.name, bytes(&file.sha256)?)));
        let rom = Rom::new(bytes(&status.rom_sha256)?).ok()?;
        Some(Self { rom, symbols: symbols.collect::<Option<_>>()?, warnings: Vec::new() })
    }

    pub fn files(&self) -> Vec<GameFile> {
        let symbols = self.symbols.iter().map(|file| (file.sha256(), file.bytes()));
        let files = symbols.chain([(self.rom.sha256(), self.rom.bytes())]);
        files.map(|(sha256, bytes)| (sha256.to_string(), bytes.clone())).collect()
    }

    pub fn setup(&self) -> Setup {
        Setup { symbols: self.symbols.clone(), ..listening() }
    }

    fn has_symbols_of(&self, status: &v1::Session) -> bool {
        let loaded = status.symbol_files.iter().flat_map(|summary| &summary.file);
        loaded
            .map(|file| file.sha256.clone())
            .eq(self.symbols.iter().map(|file| file.sha256().to_string()))
    }
}

/// So that no dialogue or change of scene falls between two pictures.
pub(super) fn listening() -> Setup {
    let options = v1::SessionOptions { listen: true, ..Default::default() };
    Setup { options, ..Setup::default() }
}

impl Run {
    pub async fn run(self, Call { server, .. }: &Call<'_>) -> Result<Output> {
        if server.client.granted_session_id().is_some() {
            let message = "your game is already running, and a grant cannot boot another; look with emulator_observe";
            return Err(Problem::new("permission_denied", message));
        }
        let path = server.workspace.input(&self.rom_path)?;
        let mut game = self.read_game(server, &path)?;
        let _alone = server.lifecycle.lock().await;
        let old = match (&self.session, server.find(None)) {
            (None, None) => None,
            _ => Some(server.session(&self.session)?),
        };
        let read = |rom| Game::read(server, &server.workspace.input(rom)?, None, false);
        let partner = self.link.as_ref().map(read).transpose()?;
        let (session, reused) =
            self.open(server, &mut game, partner.as_ref(), old.as_ref()).await?;
        let mut cleanup = None;
        if old.as_ref().is_none_or(|old| old.id() != session.id()) {
            let so_far =
                old.as_ref().filter(|_| reused).and_then(|old| server.find(Some(old.id())));
            let draft = self.draft(server, path, so_far)?;
            let files = partner.iter().chain([&game]).flat_map(Game::files).collect();
            // A draft has the inputs of one console.
            server.add(session.clone(), files).set(draft.filter(|_| partner.is_none()));
            if let Some(old) = &old {
                let failed = server.close(old).await.err();
                cleanup = failed
                    .map(|problem| format!("{problem}; call emulator_close for {}", old.id()));
            }
        }

        let status = session.status().await?;
        let symbols = status.symbol_files.iter().flat_map(|summary| &summary.file);
        let output = Output::new(views::moment(status.moment())).with(json!({
            "reused": reused,
            "title": status.title,
            "model": hyphenated(status.model()),
            "romSha256": status.rom_sha256,
            "symbolFiles": symbols.map(|file| &file.name).collect::<Vec<_>>(),
            "cleanup": cleanup,
        }));
        let created = if reused { &Default::default() } else { session.created() };
        let output = output.with(views::events(&created.events, &created.errors, 0));
        let output = output.with(causes(server, &created.faults).await);
        let describe = description(self.describe, None);
        let seen = session.observe_with(v1::Capture { describe, ..Default::default() }).await?;
        Ok(output.reads(seen.captured()).warn(created.warnings.clone()).warn(game.warnings))
    }

    /// The scenario that leads to the new session, which goes on from `old` if there is one.
    fn draft(
        &self,
        server: &Server,
        rom: PathBuf,
        old: Option<OpenSession>,
    ) -> Result<Option<Draft>> {
        let existing = |path: &String| server.workspace.input(path).map(Attachment::Existing);
        let symbols = self.symbol_paths.iter().flatten().map(existing).collect::<Result<_>>()?;
        if let Some(old) = old {
            return Ok(old.script.get().map(|draft| Draft { symbols, ..draft }));
        }
        let mut files = vec![("rom", Attachment::Existing(rom))];
        files.extend(self.save.as_ref().map(existing).transpose()?.map(|save| ("save", save)));
        let idle = Input { buttons: Buttons::NONE, frames: or(self.initial_frames, 120) };
        Ok(Some(Draft {
            files,
            symbols,
            clock_seconds: self.clock_seconds(server)?,
            ram_seed: self.ram_seed,
            steps: if idle.frames > 0 { draft::play(&[idle]) } else { Vec::new() },
            ..Draft::default()
        }))
    }

    fn insists_on_symbols(&self) -> bool {
        self.symbol_paths.is_some() || self.debug_mode == Some(DebugMode::Source)
    }

    fn read_game(&self, server: &Server, rom: &Path) -> Result<Game> {
        let game =
            Game::read(server, rom, self.symbol_paths.as_deref(), self.insists_on_symbols())?;
        if self.debug_mode == Some(DebugMode::Source) && game.symbols.is_empty() {
            let message = "debugMode source needs symbols; build with a .noi, .sym or .map beside the ROM, or pass symbolPaths";
            return Err(Problem::new("no_symbols", message));
        }
        Ok(game)
    }

    /// The session, and whether it goes on from `old`.
    async fn open(
        &self,
        server: &Server,
        game: &mut Game,
        partner: Option<&Game>,
        old: Option<&Session>,
    ) -> Result<(Session, bool)> {
        if let Some(old) = old
            && let Some(status) = self.reusable(game, old).await?
        {
            if game.has_symbols_of(&status) || game.symbols.is_empty() {
                return Ok((old.clone(), true));
            }
            if status.moment().recording_id.is_empty() {
                return Ok((with_symbols(old, game, status.watches).await?, true));
            }
            game.warnings.push(
                "the symbols changed, and a recording keeps those it began with; pass restart:true"
                    .into(),
            );
            return Ok((old.clone(), true));
        }
        let mut boot = self.boot(server, game)?;
        if let Some(partner) = partner {
            let power_on =
                PowerOn { model: self.model(), ram_seed: self.ram_seed, ..PowerOn::default() };
            boot = boot.link(power_on.apply(Boot::new(&partner.rom).setup(partner.setup())));
        }
        // The old session goes last, so that a bad ROM costs nothing, unless its place is needed.
        let session = match (server.client.run(boot.clone()).await, old) {
            (Err(error), Some(old)) if error.reason() == Reason::NoRoom => {
                server.close(old).await?;
                server.client.run(boot).await?
            }
            (booted, _) => booted?,
        };
        Ok((session, false))
    }

    fn model(&self) -> Option<Model> {
        self.cgb.map(|cgb| if cgb { Model::Cgb } else { Model::Dmg })
    }

    async fn reusable(&self, game: &Game, old: &Session) -> Result<Option<v1::Session>> {
        let sets_start = self.save.is_some() || self.ram_seed.is_some() || self.sets_clock();
        let is_linked = self.link.is_some() || old.info().console > 0;
        let fresh = self.restart == Some(true) || sets_start || is_linked;
        if fresh || old.info().rom_sha256 != game.rom.sha256().to_string() {
            return Ok(None);
        }
        let status = match old.status().await {
            Err(error) if session_has_ended(&error) => return Ok(None),
            status => status?,
        };
        let model = match self.model() {
            Some(model) => model,
            None => {
                let described =
                    old.client().on_node(node_of(old.id())).upload_rom(&game.rom).await?;
                if described.colour_mode() == v1::ColourMode::DmgOnly {
                    Model::Dmg
                } else {
                    Model::Cgb
                }
            }
        };
        let recording_fits = match &self.recording {
            None => true,
            Some(Record(wanted)) => wanted.is_none() && status.moment().recording_id.is_empty(),
        };
        Ok((recording_fits && status.model() == model.into()).then_some(status))
    }

    fn sets_clock(&self) -> bool {
        self.rtc.is_some() || self.rtc_path.is_some()
    }

    fn clock_seconds(&self, server: &Server) -> Result<Option<u64>> {
        match (&self.rtc_path, self.rtc) {
            (Some(_), Some(_)) => Err(Problem::invalid("give rtc or rtcPath, not both")),
            (Some(path), None) => Ok(Some(rtc_file::read(&server.workspace.input(path)?)?)),
            (None, seconds) => Ok(seconds),
        }
    }

    fn save(&self, server: &Server, warnings: &mut Vec<String>) -> Result<Option<Vec<u8>>> {
        let Some(name) = &self.save else { return Ok(None) };
        let path = server.workspace.input(name)?;
        if let Some(clock) = rtc_file::beside(&path).filter(|_| !self.sets_clock()) {
            let advice = "pass it as rtcPath to start the clock where it stood";
            warnings.push(rtc_file::unused(&clock, advice));
        }
        let if_empty = format!("{name} is empty; leave save out to start with blank RAM");
        Ok(Some(read_save(&path, &if_empty)?))
    }

    fn boot(&self, server: &Server, game: &mut Game) -> Result<Boot> {
        let power_on = PowerOn {
            model: self.model(),
            initial_frames: Some(or(self.initial_frames, 120)),
            save: self.save(server, &mut game.warnings)?,
            clock_seconds: self.clock_seconds(server)?,
            ram_seed: self.ram_seed,
        };
        let mut setup = game.setup();
        setup.options.recording = self.recording.clone().and_then(Record::into_options);
        Ok(power_on.apply(Boot::new(&game.rom).setup(setup)))
    }
}

/// A session's symbols are fixed, so new ones need a fork of it.
async fn with_symbols(old: &Session, game: &Game, watches: Vec<v1::Watch>) -> Result<Session> {
    let id = old.save_checkpoint("").await?.checkpoint_id;
    let mut setup = game.setup();
    setup.options.watches = watches;
    let forked = fork_one(old.client(), &id, &setup).await;
    // Retention takes a checkpoint that could not be deleted.
    let _ = old.client().delete_checkpoint(&id, false).await;
    Ok(forked?)
}

/// Close a session and seal its recording.
///
/// It cancels the session's work, deletes nothing, and is safe to repeat.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Close {
    /// Default: the newest.
    session: Option<String>,
}

impl Close {
    pub async fn run(self, Call { server, .. }: &Call<'_>) -> Result<Output> {
        let _alone = server.lifecycle.lock().await;
        let Some(open) = server.find(self.session.as_deref()) else {
            return Ok(Output::new(json!({"closed": false, "openSessions": server.session_ids()})));
        };
        Ok(match server.close(&open.session).await {
            Ok(closed) => Output::new(json!({
                "closed": true,
                "session": open.session.id(),
                "recordingId": closed.recording,
                "archivePath": closed.archive.as_deref().map(Path::to_string_lossy),
                "openSessions": server.session_ids(),
            })),
            Err(problem) => Output::from(problem).with(json!({"cleanup": "failed"})),
        })
    }
}
