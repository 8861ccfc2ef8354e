//! Opens a ROM, an archive or the end of a scenario in the play page.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use framestep_client::{Rom, SymbolFile, v1};
use framestep_recording::{Archive, Part, Position, Replay, ReplayError};
use framestep_session::{Action, complete};
use framestep_toolkit::{
    files::extension,
    game::{PowerOn, cartridge},
};
use framestep_types::Model;
use framestep_web::{Move, PlayOptions, PlayPage};

use super::{
    Build, Error, RunOptions, Selection, Suite, TemporaryOwner,
    draft::{self, Attachment, Draft, quoted},
    model::Game,
    read::Games,
    run::Origin,
    slug,
};

const DEFAULT_IDLE_FRAMES: u64 = 120;
const MAX_IDLE_FRAMES: u64 = 216_000;

#[derive(Debug, Clone, Default)]
pub struct OpenOptions {
    /// A ROM, a `.fsrec` archive or a scenario file.
    pub target: PathBuf,
    /// Default: an archive's last, and 120 for a ROM.
    pub frame: Option<u64>,
    pub branch: Option<u32>,
    /// For an archive that lacks its ROM, or a scenario on another build.
    pub rom: Option<PathBuf>,
    pub symbols: Vec<PathBuf>,
    pub model: Option<Model>,
    pub save: Option<PathBuf>,
    pub clock_seconds: Option<u64>,
    /// Where scenarios are saved.
    pub folder: PathBuf,
    /// Where a scenario that fails leaves its evidence.
    pub out: PathBuf,
    pub port: u16,
}

/// Where play begins, and how a scenario would get there.
struct StartingPoint {
    game: Arc<Game>,
    origin: Origin,
    draft: Draft,
    variables: Vec<String>,
    watches: Vec<v1::Watch>,
    idle_frames: u64,
}

fn input(error: impl ToString) -> Error {
    Error::Input(error.to_string())
}

pub async fn open(owner: &TemporaryOwner, options: &OpenOptions) -> Result<PlayPage, Error> {
    let StartingPoint { game, origin, draft, variables, watches, idle_frames } =
        match &*extension(&options.target) {
            "fsrec" => from_archive(owner, options).await?,
            "toml" => from_scenario(owner, options).await?,
            _ => from_rom(options)?,
        };
    let watching = v1::SessionOptions { watches, ..Default::default() };
    let session = owner.session(&game, &origin, watching).await?;
    let model = if session.info().model() == v1::Model::Cgb { Model::Cgb } else { Model::Dmg };
    let folder = options.folder.clone();
    let page = PlayOptions {
        title: options.target.display().to_string(),
        port: options.port,
        checkpoint_id: session.save_checkpoint("opened").await?.checkpoint_id,
        idle_frames: idle_frames as u32,
        variables,
        keeper: Box::new(move |name, moves| draft.save(&folder, name, model, moves)),
    };
    PlayPage::start(session, page)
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
    let OpenOptions { target, symbols, clock_seconds, .. } = options.clone();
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
            ..PowerOn::default()
        }),
        draft: Draft {
            files,
            symbols: symbols.into_iter().map(Attachment::Existing).collect(),
            clock_seconds,
            steps: Vec::new(),
        },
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
    let suite = Suite::plan(&selection).map_err(|mistakes| {
        input(mistakes.iter().map(ToString::to_string).collect::<String>().trim_end())
    })?;
    let run_options = RunOptions { out: options.out.clone(), jobs: None, keep_traces: false };
    let origin = suite.play_to_end(owner, &run_options).await?;
    let scenario = &suite.cases[0].scenario;
    let draft = Draft {
        files: vec![("setup", Attachment::Existing(options.target.clone()))],
        ..Draft::default()
    };
    Ok(StartingPoint {
        game: scenario.game.clone(),
        origin,
        draft,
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
        ("--symbols", !options.symbols.is_empty()),
    ];
    refuse_unless_absent("an archive, which holds its own", &flags)?;
    let (game, state, draft) = replay(options).map_err(|error| {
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
        draft,
        idle_frames: 0,
    })
}

/// The archive's game, and its state at the frame.
fn replay(options: &OpenOptions) -> Result<(Game, Vec<u8>, Draft), Box<dyn std::error::Error>> {
    let archive = Archive::open(&options.target)?;
    let given = match &options.rom {
        Some(path) => Some(cartridge(&Rom::read(path)?)?),
        None => None,
    };
    let replayed = archive.game(given)?;
    let journal = archive.journal();
    let branch = journal.branch(options.branch)?;
    let frame = options.frame.unwrap_or(branch.last_frame());
    // After any pokes and reboots on that frame, as a scenario's next step saw it.
    let last_on_frame = branch
        .lines()
        .rfind(|(_, line)| line.entry.frame == frame)
        .map(|(entry, _)| journal.end_of(entry));
    let position = last_on_frame.map_or_else(|| branch.position(frame), Ok)?;
    let state =
        complete(Replay::at(&archive, &replayed, position))?.session().checkpoint().encode();

    let mut files = Vec::new();
    for source in &journal.start().symbols {
        files.push(SymbolFile::new(&source.name, archive.read(Part::Symbols(source.sha256))?));
    }
    let game = Game {
        rom: Rom::new(replayed.rom.bytes())?,
        cartridge: replayed.rom,
        files,
        symbols: replayed.symbols,
    };
    let rom = options.rom.clone().map_or_else(
        || Attachment::Copy("game.gb".into(), game.rom.bytes().to_vec()),
        Attachment::Existing,
    );
    let has_own_symbols =
        options.rom.as_ref().is_some_and(|rom| !SymbolFile::find_beside(rom).is_empty());
    let symbols = if has_own_symbols { Vec::new() } else { copies(&game.files) };
    let mut draft = Draft { files: vec![("rom", rom)], symbols, ..Draft::default() };

    // Inputs from power-on serve for later builds too. A state fits this one alone.
    match (&journal.start().origin, steps_until(&archive, branch.entries(), position)) {
        (&framestep_session::Origin::PowerOn { save, clock_seconds }, Some(steps)) => {
            let save = save.map(|hash| archive.read(Part::Save(hash))).transpose()?;
            draft
                .files
                .extend(save.map(|bytes| ("save", Attachment::Copy("start.sav".into(), bytes))));
            (draft.clock_seconds, draft.steps) = (clock_seconds, steps);
        }
        _ => draft.files.push(("state", Attachment::Copy("start.fsstate".into(), state.clone()))),
    }
    Ok((game, state, draft))
}

/// The archive says what its files were called, so those names are made harmless and distinct.
fn copies(files: &[SymbolFile]) -> Vec<Attachment> {
    let mut taken = HashSet::new();
    let copy = |(index, file): (usize, &SymbolFile)| {
        let part =
            |part: Option<&std::ffi::OsStr>| slug(&part.unwrap_or_default().to_string_lossy());
        let path = Path::new(file.name());
        let name = format!("{}.{}", part(path.file_stem()), part(path.extension()));
        let is_usable = !name.starts_with('.')
            && !name.ends_with(".gb")
            && !name.starts_with("start.")
            && taken.insert(name.clone());
        let name = if is_usable { name } else { format!("{index}_{name}") };
        Attachment::Copy(name, file.bytes().to_vec())
    };
    files.iter().enumerate().map(copy).collect()
}

/// `None` when the branch does not go back to the recording's start.
fn steps_until(archive: &Archive, entries: &[usize], end: Position) -> Option<Vec<String>> {
    entries.first().filter(|&&root| root == 0)?;
    let (mut steps, mut inputs) = (Vec::new(), Vec::new());
    for &index in entries.iter().take_while(|&&index| index <= end.entry) {
        let other = match &archive.journal().lines()[index].entry.action {
            Action::Step { inputs: played } => {
                let frames = if index == end.entry { end.offset } else { u64::MAX };
                inputs.extend(framestep_types::Input::window(played, 0, frames));
                continue;
            }
            Action::Poke { at, bytes } => {
                format!("{{ poke = {{ \"{at}:u8[{}]\" = {bytes:?} }} }}", bytes.len())
            }
            Action::Reboot => "{ reboot = true }".into(),
            Action::Clock { seconds } => format!("{{ advance_clock = {seconds} }}"),
            Action::Mark { label } => format!("{{ mark = {} }}", quoted(label)),
            _ => continue,
        };
        steps.extend(draft::steps(&Move::Play { inputs: std::mem::take(&mut inputs) }));
        steps.push(other);
    }
    steps.extend(draft::steps(&Move::Play { inputs }));
    Some(steps)
}
