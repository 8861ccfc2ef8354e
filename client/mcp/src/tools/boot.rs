//! Beginning and ending sessions.

use std::path::Path;

use framestep_client::{
    Boot, HasMoment, Reason, Rom, Session, Setup, SymbolFile, read_limited, v1,
};
use framestep_types::Model;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Call;
use crate::{
    answer::Answer,
    arguments::{Record, Within, or},
    host::{Host, has_ended},
    problem::{Problem, Result},
    shelf::GameFile,
    views,
};

const MAX_SAVE_BYTES: u64 = 1 << 20;

/// Describe a ROM file: size, SHA-256, title, colour mode, mapper and whether its header is valid.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct InspectRom {
    /// A .gb or .gbc file in the workspace.
    rom_path: String,
}

impl InspectRom {
    pub async fn run(self, Call { host, .. }: &Call<'_>) -> Result<Answer> {
        let path = host.workspace.input(&self.rom_path)?;
        let rom = host.client.place().await?.upload_rom(&Rom::read(&path)?).await?;
        let answer = Answer::new(json!({
            "romPath": path.to_string_lossy(),
            "size": rom.size,
            "sha256": rom.sha256,
            "title": rom.title,
            "colorMode": views::word(rom.colour_mode()),
            "cartridgeType": rom.cartridge_type,
            "mapper": rom.mapper,
            "supported": rom.supported,
            "hasBattery": rom.has_battery,
            "hasClock": rom.has_clock,
            "declaredRomSize": rom.declared_rom_size,
            "declaredRamSize": rom.declared_ram_size,
            "logoValid": rom.logo_valid,
            "headerChecksumValid": rom.header_checksum_valid,
        }));
        Ok(answer.warn(rom.warnings))
    }
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum DebugMode {
    Rom,
    Source,
}

/// Boot a ROM and pause. The running session is reused, at its frame, when the ROM's bytes and the
/// model are unchanged and no restart, recording, save or rtc is asked for; otherwise a fresh boot
/// replaces it. Next: emulator_observe or emulator_step.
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
    /// .sym, .noi, .map, .cdb, globals.i or .gbsres files. Default: those beside the ROM.
    symbol_paths: Option<Vec<String>>,
    /// A .sav file to start with. It is never written.
    save: Option<String>,
    /// Where the cartridge clock starts, in seconds.
    rtc: Option<u64>,
    /// The session to reuse or replace. Default: the newest.
    session: Option<String>,
}

struct Game {
    rom: Rom,
    symbols: Vec<SymbolFile>,
    warnings: Vec<String>,
}

impl Game {
    fn files(&self) -> Vec<GameFile> {
        let symbols = self.symbols.iter().map(|file| (file.sha256(), file.bytes()));
        let files = symbols.chain([(self.rom.sha256(), self.rom.bytes())]);
        files.map(|(sha256, bytes)| (sha256.to_string(), bytes.clone())).collect()
    }

    fn has_symbols_of(&self, status: &v1::Session) -> bool {
        let loaded = status.symbol_files.iter().flat_map(|summary| &summary.file);
        loaded
            .map(|file| file.sha256.clone())
            .eq(self.symbols.iter().map(|file| file.sha256().to_string()))
    }
}

impl Run {
    pub async fn run(self, Call { host, .. }: &Call<'_>) -> Result<Answer> {
        if host.client.granted_session_id().is_some() {
            let message = "your game is already running, and a grant cannot boot another; look with emulator_observe";
            return Err(Problem::new("permission_denied", message));
        }
        let path = host.workspace.input(&self.rom_path)?;
        let mut game = self.read_game(host, &path)?;
        let _alone = host.lifecycle.lock().await;
        let old = match (&self.session, host.find(None)) {
            (None, None) => None,
            _ => Some(host.session(&self.session)?),
        };
        let (session, reused) = loop {
            match self.open(host, &mut game, old.as_ref()).await {
                // Nobody asked for the files beside the ROM, so a bad one must not stop the run.
                Err(problem)
                    if problem.reason == "invalid_symbols"
                        && !self.insists_on_symbols()
                        && !game.symbols.is_empty() =>
                {
                    let blamed =
                        game.symbols.iter().position(|file| problem.message.contains(file.name()));
                    game.symbols.remove(blamed.unwrap_or(0));
                    game.warnings.push(format!("a file beside the ROM was not used: {problem}"));
                }
                opened => break opened?,
            }
        };
        let mut cleanup = None;
        if old.as_ref().is_none_or(|old| old.id() != session.id()) {
            host.hold(session.clone(), game.files());
            if let Some(old) = &old {
                let failed = host.close(old).await.err();
                cleanup = failed
                    .map(|problem| format!("{problem}; call emulator_close for {}", old.id()));
            }
        }

        let status = session.status().await?;
        let symbols = status.symbol_files.iter().flat_map(|summary| &summary.file);
        let answer = Answer::new(views::moment(status.moment())).with(json!({
            "reused": reused,
            "title": status.title,
            "model": views::word(status.model()),
            "romSha256": status.rom_sha256,
            "symbolFiles": symbols.map(|file| &file.name).collect::<Vec<_>>(),
            "cleanup": cleanup,
        }));
        let created = if reused { &Default::default() } else { session.created() };
        let answer = answer.with(views::happenings(&created.events, &created.errors, 0));
        Ok(answer.warn(created.warnings.clone()).warn(game.warnings))
    }

    fn insists_on_symbols(&self) -> bool {
        self.symbol_paths.is_some() || self.debug_mode == Some(DebugMode::Source)
    }

    fn read_game(&self, host: &Host, rom: &Path) -> Result<Game> {
        let mut game = Game { rom: Rom::read(rom)?, symbols: Vec::new(), warnings: Vec::new() };
        let paths = match &self.symbol_paths {
            Some(paths) => paths.iter().map(Into::into).collect(),
            None => SymbolFile::find_beside(rom),
        };
        for path in paths {
            match host.workspace.input(&path).and_then(|real| Ok((SymbolFile::read(&real)?, real)))
            {
                Ok((file, real)) => {
                    game.symbols.push(file);
                    game.warnings.extend(SymbolFile::warn_if_stale(&real, rom));
                }
                Err(problem) if self.insists_on_symbols() => return Err(problem),
                Err(problem) => {
                    game.warnings.push(format!("a file beside the ROM was not used: {problem}"))
                }
            }
        }
        if self.debug_mode == Some(DebugMode::Source) && game.symbols.is_empty() {
            let message = "debugMode source needs symbols; build with a .noi, .sym or .map beside the ROM, or pass symbolPaths";
            return Err(Problem::new("no_symbols", message));
        }
        Ok(game)
    }

    /// The session, and whether it goes on from `old`.
    async fn open(
        &self,
        host: &Host,
        game: &mut Game,
        old: Option<&Session>,
    ) -> Result<(Session, bool)> {
        if let Some(old) = old
            && let Some(status) = self.reusable(game, old).await?
        {
            if game.has_symbols_of(&status) || game.symbols.is_empty() {
                return Ok((old.clone(), true));
            }
            if status.moment().recording_id.is_empty() {
                return Ok((with_symbols(old, game).await?, true));
            }
            game.warnings.push(
                "the symbols changed, and a recording keeps those it began with; pass restart:true"
                    .into(),
            );
            return Ok((old.clone(), true));
        }
        let boot = self.boot(host, game)?;
        // The old session goes last, so that a bad ROM costs nothing, unless its place is needed.
        let session = match (host.client.run(boot.clone()).await, old) {
            (Err(error), Some(old)) if error.reason() == Reason::NoRoom => {
                host.close(old).await?;
                host.client.run(boot).await?
            }
            (booted, _) => booted?,
        };
        Ok((session, false))
    }

    fn model(&self) -> Option<Model> {
        self.cgb.map(|cgb| if cgb { Model::Cgb } else { Model::Dmg })
    }

    async fn reusable(&self, game: &Game, old: &Session) -> Result<Option<v1::Session>> {
        let fresh = self.restart == Some(true) || self.save.is_some() || self.rtc.is_some();
        if fresh || old.info().rom_sha256 != game.rom.sha256().to_string() {
            return Ok(None);
        }
        let status = match old.status().await {
            Err(error) if has_ended(&error) => return Ok(None),
            status => status?,
        };
        let model = match self.model() {
            Some(model) => model,
            None => match super::checkpoint::node_of(old.client(), old.id())
                .upload_rom(&game.rom)
                .await?
                .colour_mode()
            {
                v1::ColourMode::DmgOnly => Model::Dmg,
                _ => Model::Cgb,
            },
        };
        let recording_fits = match &self.recording {
            None => true,
            Some(Record(wanted)) => wanted.is_none() && status.moment().recording_id.is_empty(),
        };
        Ok((recording_fits && status.model() == model.into()).then_some(status))
    }

    fn boot(&self, host: &Host, game: &Game) -> Result<Boot> {
        let setup = Setup { symbols: game.symbols.clone(), ..Setup::default() };
        let mut boot =
            Boot::new(&game.rom).setup(setup).initial_frames(or(self.initial_frames, 120));
        if let Some(model) = self.model() {
            boot = boot.model(model);
        }
        if let Some(Record(Some(options))) = &self.recording {
            boot = boot.record_with(options.clone().into());
        }
        if let Some(path) = &self.save {
            boot = boot.save(read_limited(&host.workspace.input(path)?, "a save", MAX_SAVE_BYTES)?);
        }
        Ok(self.rtc.into_iter().fold(boot, Boot::clock_seconds))
    }
}

/// A session's symbols are fixed, so new ones need a fork of it.
async fn with_symbols(old: &Session, game: &Game) -> Result<Session> {
    let id = old.save_checkpoint("").await?.checkpoint_id;
    let setup = Setup { symbols: game.symbols.clone(), ..Setup::default() };
    let forked = old.client().fork_with(&id, 1, &setup).await;
    // Retention takes a checkpoint that could not be deleted.
    let _ = old.client().delete_checkpoint(&id, false).await;
    forked?.pop().ok_or_else(|| Problem::new("internal", "the daemon made no session"))
}

/// Cancel a session's work, seal its recording and free it. Deletes nothing, and is safe to repeat.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Close {
    /// Default: the newest.
    session: Option<String>,
}

impl Close {
    pub async fn run(self, Call { host, .. }: &Call<'_>) -> Result<Answer> {
        let _alone = host.lifecycle.lock().await;
        let Some(held) = host.find(self.session.as_deref()) else {
            return Ok(Answer::new(json!({"closed": false, "openSessions": host.session_ids()})));
        };
        Ok(match host.close(&held.session).await {
            Ok(closed) => Answer::new(json!({
                "closed": true,
                "session": held.session.id(),
                "recordingId": closed.recording,
                "archivePath": closed.archive.as_deref().map(Path::to_string_lossy),
                "openSessions": host.session_ids(),
            })),
            Err(problem) => Answer::from(problem).with(json!({"cleanup": "failed"})),
        })
    }
}
