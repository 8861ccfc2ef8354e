//! Opens a ROM, an archive or the end of a scenario in the play page.

mod home;
mod options;
mod project;
mod stretch;

use std::{io::Cursor, sync::Arc};

use framestep_client::{HasMoment, Rom, v1};
use framestep_recording::{Archive, MAX_ARCHIVE_BYTES, ReplayError};
use framestep_toolkit::{
    archive::symbol_files,
    files::extension,
    game::{PowerOn, cartridge},
};
use framestep_types::Model;
use framestep_web::{PlayPage, PlayStart};

pub use options::OpenOptions;

use super::{
    Build, Error, RunOptions, Selection, Suite, TemporaryOwner,
    draft::{Attachment, Draft},
    model::Game,
    read::Games,
    run::Origin,
};
use project::{Opened, Source};
use stretch::Stretch;

const ONE_CONSOLE: &str =
    "it has two linked consoles, and this plays one; `framestep review` shows a linked recording";

const DEFAULT_IDLE_FRAMES: u64 = 120;
const MAX_IDLE_FRAMES: u64 = 216_000;

/// Where play begins, and how the game got there.
struct StartingPoint {
    game: Arc<Game>,
    origin: Origin,
    source: Source,
    stretches: Vec<Stretch>,
    variables: Vec<String>,
    watches: Vec<v1::Watch>,
    idle_frames: u64,
}

fn input(error: impl ToString) -> Error {
    Error::Input(error.to_string())
}

pub async fn open(owner: &TemporaryOwner, options: &OpenOptions) -> Result<PlayPage, Error> {
    let StartingPoint { game, origin, source, stretches, variables, watches, idle_frames } =
        match &*extension(&options.target) {
            "fsrec" => from_archive(owner, options).await?,
            "toml" => from_scenario(owner, options).await?,
            _ => from_rom(options)?,
        };
    let watching = v1::SessionOptions { watches, ..Default::default() };
    let session = owner.session(&game, &origin, watching).await?;
    let model = if session.info().model() == v1::Model::Cgb { Model::Cgb } else { Model::Dmg };
    let opened = Opened {
        options: options.clone(),
        owner: owner.without_waiting(),
        game,
        model,
        frame: session.info().moment().frame,
        source,
        stretches,
    };
    let start = PlayStart {
        title: options.target.display().to_string(),
        port: options.port,
        checkpoint_id: session.save_checkpoint("opened").await?.checkpoint_id,
        idle_frames: idle_frames as u32,
        variables,
        history: opened.history().map_err(input)?,
        project: Arc::new(opened),
    };
    PlayPage::start_from(session, start)
        .await
        .map_err(|error| input(format!("cannot serve the page: {error}")))
}

fn refuse_unless_absent(kind: &str, flags: &[(&str, bool)]) -> Result<(), Error> {
    match flags.iter().find(|(_, given)| *given) {
        Some((flag, _)) => Err(input(format!("{flag} does not go with {kind}"))),
        None => Ok(()),
    }
}

fn from_rom(options: &OpenOptions) -> Result<StartingPoint, Error> {
    let OpenOptions { target, symbols, clock_seconds, ram_seed, .. } = options.clone();
    let flags = [("--branch", options.branch.is_some()), ("--rom", options.rom.is_some())];
    refuse_unless_absent("a ROM", &flags)?;
    let idle_frames = options.frame.unwrap_or(DEFAULT_IDLE_FRAMES);
    if idle_frames > MAX_IDLE_FRAMES {
        return Err(input(format!("a ROM can be opened at frame {MAX_IDLE_FRAMES} at the latest")));
    }
    let game = Games::default()
        .load(&Build { rom: target.clone(), symbols: symbols.clone() })
        .map_err(|error| input(error.message))?;
    let save = options.save.as_ref().map(|path| game.read_save(path)).transpose().map_err(input)?;
    let model = options.model.unwrap_or(game.cartridge.info().default_model());
    let saves = options.save.iter().map(|path| ("save", Attachment::Existing(path.clone())));
    let files = std::iter::once(("rom", Attachment::Existing(target))).chain(saves).collect();
    Ok(StartingPoint {
        origin: Origin::PowerOn(PowerOn {
            model: Some(model),
            save,
            clock_seconds,
            ram_seed,
            ..PowerOn::default()
        }),
        source: Source::Rom(Draft {
            files,
            symbols: symbols.into_iter().map(Attachment::Existing).collect(),
            clock_seconds,
            ram_seed,
            ..Draft::default()
        }),
        stretches: Vec::new(),
        variables: game.default_variables(),
        watches: game.default_watches(),
        game,
        idle_frames,
    })
}

async fn from_scenario(
    owner: &TemporaryOwner,
    options: &OpenOptions,
) -> Result<StartingPoint, Error> {
    let flags = [
        ("--frame", options.frame.is_some()),
        ("--branch", options.branch.is_some()),
        ("--save", options.save.is_some()),
        ("--rtc", options.clock_seconds.is_some()),
        ("--ram-seed", options.ram_seed.is_some()),
        ("--symbols without --rom", !options.symbols.is_empty() && options.rom.is_none()),
    ];
    refuse_unless_absent("a scenario", &flags)?;
    let build = options.rom.clone().map(|rom| Build { rom, symbols: options.symbols.clone() });
    let selection = Selection {
        paths: vec![options.target.clone()],
        model: options.model,
        build,
        ..Selection::default()
    };
    let suite = Suite::plan_one(&selection)?;
    if suite.cases[0].scenario.link.is_some() {
        return Err(input(ONE_CONSOLE));
    }
    let run_options = RunOptions { out: options.out.clone(), jobs: None, keep_traces: false };
    let (checkpoint, recordings) = suite.play_to_end(owner, &run_options).await?;
    let mut stretches = Vec::new();
    for recording in &recordings {
        let file = owner.client.export_recording(recording, false).await?;
        let archive = Archive::from_zip(Cursor::new(file), MAX_ARCHIVE_BYTES).map_err(input)?;
        stretches.push(Stretch { archive, branch: None });
    }
    let scenario = &suite.cases[0].scenario;
    Ok(StartingPoint {
        game: scenario.game.clone(),
        origin: Origin::Checkpoint(checkpoint),
        source: Source::Scenario(scenario.clone()),
        stretches,
        variables: scenario.shown.clone(),
        watches: scenario.watches.clone(),
        idle_frames: 0,
    })
}

async fn from_archive(
    owner: &TemporaryOwner,
    options: &OpenOptions,
) -> Result<StartingPoint, Error> {
    let flags = [
        ("--model", options.model.is_some()),
        ("--save", options.save.is_some()),
        ("--rtc", options.clock_seconds.is_some()),
        ("--ram-seed", options.ram_seed.is_some()),
        ("--symbols", !options.symbols.is_empty()),
    ];
    refuse_unless_absent("an archive, which holds its own", &flags)?;
    let (game, stretch, state) = replay(options).map_err(|error| {
        let advice = if matches!(error.downcast_ref(), Some(ReplayError::NoRom(_))) {
            "; name it with --rom"
        } else {
            ""
        };
        input(format!("{}: {error}{advice}", options.target.display()))
    })?;
    let origin = owner.import(&game, &state).await?;
    Ok(StartingPoint {
        variables: game.default_variables(),
        watches: game.default_watches(),
        game: Arc::new(game),
        origin,
        source: Source::Archive,
        stretches: vec![stretch],
        idle_frames: 0,
    })
}

/// The archive's game and branch, and its state at the frame.
fn replay(options: &OpenOptions) -> Result<(Game, Stretch, Vec<u8>), Box<dyn std::error::Error>> {
    let archive = Archive::open(&options.target)?;
    if archive.is_linked() {
        return Err(ONE_CONSOLE.into());
    }
    let given = match &options.rom {
        Some(path) => Some(cartridge(&Rom::read(path)?)?),
        None => None,
    };
    let replayed = archive.game(given)?;
    let files = symbol_files(&archive)?;
    let game = Game {
        rom: Rom::new(replayed.rom.bytes())?,
        cartridge: replayed.rom,
        files,
        symbols: replayed.symbols,
        rom_path: options.target.clone(),
        symbol_paths: Vec::new(),
    };
    let frame = options.frame.unwrap_or(archive.journal().branch(options.branch)?.last_frame());
    let stretch = Stretch { archive, branch: options.branch };
    let state = stretch.state_at(&game, frame)?;
    Ok((game, stretch, state))
}
