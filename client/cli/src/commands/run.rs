use std::path::{Path, PathBuf};

use framestep_client::{Boot, Rom, Setup, SymbolFile};
use framestep_toolkit::{
    game::{self, PowerOn},
    rtc_file,
    sources::Sources,
};
use framestep_types::Model;

use super::recording::RecordingArgs;
use crate::prelude::*;

#[derive(clap::Args)]
pub struct Run {
    /// A ROM, or a zip or gzip of one
    rom: PathBuf,
    /// Apply an IPS or BPS patch first; the ROM's file is not changed
    #[arg(long, value_name = "FILE")]
    patch: Vec<PathBuf>,
    /// Add a second console with this ROM, on a link cable
    #[arg(long, value_name = "ROM2")]
    link: Option<PathBuf>,
    /// The second console's model [default: --model]
    #[arg(long, value_name = "MODEL", requires = "link")]
    link_model: Option<Model>,
    /// The second console's battery RAM
    #[arg(long, value_name = "FILE.sav", requires = "link")]
    link_save: Option<PathBuf>,
    /// The second console's symbols [default: those beside ROM2, or for one ROM the first's]
    #[arg(long, value_name = "FILE", requires = "link")]
    link_symbols: Vec<PathBuf>,
    /// Frames to run first, with nothing held [default: 120]
    #[arg(long, value_name = "N")]
    initial_frames: Option<u32>,
    #[command(flatten)]
    power_on: PowerOnArgs,
    /// Do not use the symbol files beside the ROM
    #[arg(long, conflicts_with = "symbols")]
    no_symbols: bool,
    #[command(flatten)]
    setup: SetupArgs,
}

/// How `run`, `open` and `explore` switch a console on.
#[derive(clap::Args)]
pub struct PowerOnArgs {
    /// dmg or cgb [default: what the cartridge asks for]
    #[arg(long)]
    pub model: Option<Model>,
    /// Battery RAM to start with; it is never written, and a save beside the ROM is never used unasked
    #[arg(long, value_name = "FILE.sav")]
    pub save: Option<PathBuf>,
    /// Where the cartridge clock starts: seconds, 3d4h5m, D:HH:MM:SS, or PyBoy's .rtc file
    #[arg(long, value_name = "TIME", value_parser = parse::clock)]
    pub rtc: Option<u64>,
    /// Fill WRAM and HRAM from this seed, as hardware leaves them arbitrary [default: zeros]
    #[arg(long, value_name = "N")]
    pub ram_seed: Option<u64>,
}

impl PowerOnArgs {
    pub fn read(&self) -> Result<PowerOn> {
        let read_save = |path: &Path| {
            let advice = "leave --save out to start with blank RAM";
            game::read_save(path, &format!("{} is empty; {advice}", path.display()))
        };
        Ok(PowerOn {
            model: self.model,
            initial_frames: None,
            save: self.save.as_deref().map(read_save).transpose()?,
            clock_seconds: self.rtc,
            ram_seed: self.ram_seed,
        })
    }

    /// When a save is given without the clock file that lies beside it.
    pub fn warning(&self) -> Option<String> {
        let path = rtc_file::beside(self.save.as_ref()?).filter(|_| self.rtc.is_none())?;
        Some(rtc_file::unused(&path, "name it with --rtc to start the clock where it stood"))
    }
}

/// What `run` and `checkpoint fork` have in common.
#[derive(Clone, clap::Args)]
pub struct SetupArgs {
    /// A .noi, .sym, .map, .cdb, globals.i or .gbsres file, a character map or a data.json [default: those beside the ROM, or the checkpoint's]
    #[arg(long, value_name = "FILE")]
    symbols: Vec<PathBuf>,
    /// Make an event when VARIABLE changes or @SYMBOL runs: [NAME=]VARIABLE|@SYMBOL[,CAPTURE]...
    #[arg(long, value_parser = parse::watch)]
    watch: Vec<v1::Watch>,
    /// In a GB Studio game, make the events `said` and `scene_changed`
    #[arg(long)]
    listen: bool,
    /// Hold a value for as long as the game runs: VARIABLE=VALUE, or a GameShark code
    #[arg(long, value_name = "VALUE")]
    freeze: Vec<String>,
    /// How long the session may idle [default: the daemon's, 15m]
    #[arg(long, value_name = "TIME", value_parser = parse::positive_millis)]
    ttl: Option<u64>,
    /// Shown by status and ls
    #[arg(long, value_name = "K=V", value_parser = parse::label)]
    label: Vec<(String, String)>,
    /// How long to wait for room on a full daemon
    #[arg(long, value_name = "TIME", value_parser = parse::millis)]
    wait: Option<u64>,
    /// Repeating the command with the same id gives the same session
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,
    /// Record from the first frame; any recording option implies it
    #[arg(long)]
    record: bool,
    #[command(flatten)]
    recording: RecordingArgs,
}

impl SetupArgs {
    pub fn read(self) -> Result<Setup> {
        let recording = self.recording.options();
        let options = v1::SessionOptions {
            ttl_ms: self.ttl.unwrap_or(0),
            labels: self.label.into_iter().collect(),
            wait_ms: self.wait.unwrap_or(0),
            watches: self.watch,
            listen: self.listen,
            freeze: self.freeze,
            recording: (self.record || recording != Default::default()).then_some(recording),
            ..Default::default()
        };
        let symbols = self.symbols.iter().map(SymbolFile::read).collect::<Result<_, _>>()?;
        Ok(Setup { options, symbols, request_id: self.request_id.unwrap_or_default() })
    }
}

impl Run {
    fn boot(&self, rom: &Path, symbols: &[SymbolFile]) -> Boot {
        match self.no_symbols || !symbols.is_empty() {
            true => Boot::new(Rom::read(rom)),
            false => Boot::from_path(rom),
        }
    }

    /// It has the first console's clock and seed.
    fn partner(&self, rom: &Path) -> Result<Boot> {
        let symbols: Vec<_> =
            self.link_symbols.iter().map(SymbolFile::read).collect::<Result<_, _>>()?;
        let model = self.link_model.or(self.power_on.model);
        let power_on =
            PowerOnArgs { model, save: self.link_save.clone(), ..self.power_on }.read()?;
        Ok(power_on.apply(self.boot(rom, &symbols)).setup(Setup { symbols, ..Setup::default() }))
    }

    pub async fn run(self, context: &Context) -> Result<Output> {
        let mut setup = self.setup.clone().read()?;
        let mut boot = self.boot(&self.rom, &setup.symbols);
        if let Some(rom) = &self.link {
            boot = boot.link(self.partner(rom)?);
        }
        if !self.patch.is_empty() {
            let (rom, patches) = game::patch(Rom::read(&self.rom)?, &self.patch)?;
            boot = boot.rom(rom);
            setup.symbols.extend(patches);
        }
        let power_on = PowerOn { initial_frames: self.initial_frames, ..self.power_on.read()? };
        let session = context.owner()?.run(power_on.apply(boot).setup(setup)).await?;

        let created = session.created();
        let moment = session.info().moment();
        let symbols = text::symbol_files(session.info());
        let notes = lines([
            when(!symbols.is_empty(), format!("symbols: {symbols}")),
            when(!moment.recording_id.is_empty(), format!("recording: {}", moment.recording_id)),
            text::runtime_errors(&created.errors),
            text::faults(&created.faults, &Sources::default(), session.id()),
            text::lock(moment),
        ]);
        if !context.json() && !notes.is_empty() {
            note(&notes);
        }
        let more = json!({
            "duplicate": created.duplicate,
            "events": json::each(&created.events, json::event),
            "errors": json::each(&created.errors, json::runtime_error),
            "faults": json::each(&created.faults, json::fault),
            "warnings": created.warnings,
        });
        let output = Output::new(json::session(session.info()), session.id()).with(more);
        let output = output.warnings(created.warnings.clone()).warnings(self.power_on.warning());
        Ok(output.exit(Exit::check(moment.lock.is_none())))
    }
}
