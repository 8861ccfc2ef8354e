//! Where an exploration starts, and the routes that it plays first.

use std::path::Path;

use framestep_client::{
    Boot, Client, Error, Evidence, Exploration, Explore, Reason, Result, Rom, Route, RouteItem,
    SymbolFile,
};
use framestep_recording::{Archive, ArchiveError, Part};
use framestep_session::{Origin, Saved, State};
use framestep_types::Model;

use super::routes::{self, Routes};
use crate::{
    archive::{self, Locator},
    draft::slug,
    files::{extension, files_under},
    game::{Cartridge, PowerOn, cartridge, read_state},
    text::list,
};

const NAMED_OMISSIONS: usize = 3;

/// How a recording's last branch begins.
pub(super) enum Beginning {
    PowerOn(PowerOn),
    /// A `.fsstate` file.
    State(Vec<u8>),
}

impl Beginning {
    pub fn of(archive: &Archive) -> Result<Self> {
        let journal = archive.journal();
        let branch = journal.branch(None).map_err(crate::review::refusal)?;
        let root = branch.ranges(0).next().map_or(0, |entries| entries.start);
        let read = || {
            if let (0, &Origin::PowerOn { save, clock_seconds }) = (root, &journal.start().origin) {
                return Ok(Self::PowerOn(PowerOn {
                    model: Some(journal.start().model),
                    initial_frames: None,
                    save: save.map(|hash| archive.read(Part::Save(hash))).transpose()?,
                    clock_seconds,
                    ram_seed: archive.ram_seed()?,
                }));
            }
            match journal.line(root)?.kept_states().next() {
                Some((_, hash)) => archive.read(Part::State(hash)).map(Self::State),
                None => Err(ArchiveError::Damaged("it lacks its first state".into())),
            }
        };
        read().map_err(|error| Error::invalid(Reason::InvalidFile, error))
    }
}

pub struct Start {
    rom: Rom,
    cartridge: Cartridge,
    symbols: Vec<SymbolFile>,
    power_on: PowerOn,
    /// A `.fsstate` file, in place of power-on.
    state: Option<Vec<u8>>,
    state_name: String,
    frame: u64,
    has_recording: bool,
    pub routes: Routes,
    pub warnings: Vec<String>,
}

impl Start {
    pub fn new(rom: Rom, symbols: Vec<SymbolFile>, power_on: PowerOn) -> Result<Self> {
        Ok(Self {
            cartridge: cartridge(&rom)
                .map_err(|error| Error::invalid(Reason::InvalidRom, error))?,
            rom,
            symbols,
            power_on,
            state: None,
            state_name: String::new(),
            frame: 0,
            has_recording: false,
            routes: Routes::default(),
            warnings: Vec::new(),
        })
    }

    /// One word that tells this start from others of the game, and lasts from build to build.
    pub fn name(&self) -> String {
        let place = match (&self.state, &self.power_on.save) {
            (Some(_), _) => &self.state_name,
            (None, Some(_)) => "saved-game",
            (None, None) => "power-on",
        };
        let model = self.power_on.model.unwrap_or(self.cartridge.info().default_model());
        format!("{place}.{model}")
    }

    /// Starts from a `.fsstate` file, which came from the file or the id `source`.
    pub fn set_state(&mut self, source: &Path, file: Vec<u8>) -> Result<()> {
        let refuse = |cause: String| Error::in_file(Reason::InvalidArgument, source, cause);
        let PowerOn { save, clock_seconds, ram_seed, model, .. } = &self.power_on;
        if self.state.is_some() || self.has_recording {
            let cause = "there can be one start; name it once, and before any recording";
            return Err(refuse(cause.into()));
        }
        if save.is_some() || clock_seconds.is_some() || ram_seed.is_some() {
            return Err(refuse("it has its own save, clock and RAM; leave those out".into()));
        }
        let file = Saved::load(file, &self.cartridge).map_err(|it| refuse(it.to_string()))?.file;
        let state = State::decode(&file).map_err(|error| refuse(error.to_string()))?;
        let game = framestep_session::Game { rom: self.cartridge.clone(), symbols: <_>::default() };
        let session = framestep_session::Session::resume(&game, &state);
        let session = session.map_err(|error| refuse(error.to_string()))?;
        let own: Model = session.machine().model();
        if model.is_some_and(|model| model != own) {
            return Err(refuse(format!("it is a state of a {own}")));
        }
        self.power_on.model = Some(own);
        self.frame = session.frame();
        self.state_name = slug(&source.file_stem().unwrap_or_default().to_string_lossy());
        self.state = Some(file);
        Ok(())
    }

    /// Takes a `.fsstate` file as the start. Takes an archive, a trace or a routes file as routes, or
    /// a folder's archives.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        if path.is_dir() {
            let mut files = files_under(path, |name| name.starts_with('.'));
            files.retain(|file| extension(file) == "fsrec");
            if files.is_empty() {
                return Err(Error::in_file(
                    Reason::InvalidFile,
                    path,
                    "it holds no .fsrec archive",
                ));
            }
            return files.iter().try_for_each(|file| self.add_file(file));
        }
        match &*extension(path) {
            "fsstate" | "state" => self.set_state(path, read_state(path, &self.rom)?),
            routes::EXTENSION => self.routes.add_legs(Routes::read(path, None)?.legs()),
            _ => match Evidence::open(path)? {
                Evidence::Trace(_) => self.add_route(path, Route::read(path, None)?),
                Evidence::Archive(_) => self.add_archive(path, &archive::read(path)?),
            },
        }
    }

    /// The id that a word is, unless it names a file.
    pub fn id_in(word: &Path) -> Option<String> {
        let endings = ["fsrec", "fsstate", "state", "toml", "json", "jsonl", routes::EXTENSION];
        match Locator::parse(word, &endings) {
            Locator::Stored(id) if !word.exists() => Some(id),
            _ => None,
        }
    }

    /// The same for a checkpoint or a recording on a daemon.
    pub async fn add_stored(&mut self, client: &Client, id: &str) -> Result<()> {
        match client.export_checkpoint(id).await {
            Ok(file) => self.set_state(Path::new(&slug(id)), file),
            Err(error) if error.reason() == Reason::CheckpointNotFound => {
                self.add_archive(Path::new(id), &archive::fetch(client, id).await?)
            }
            Err(error) => Err(error),
        }
    }

    /// The first recording also decides the start, as far as nothing else has.
    fn add_archive(&mut self, source: &Path, archive: &Archive) -> Result<()> {
        if !self.has_recording && self.state.is_none() {
            match Beginning::of(archive)? {
                Beginning::State(file) => self.set_state(source, file)?,
                Beginning::PowerOn(recorded) => {
                    let given = &mut self.power_on;
                    given.model = given.model.or(recorded.model);
                    given.save = given.save.take().or(recorded.save);
                    given.clock_seconds = given.clock_seconds.or(recorded.clock_seconds);
                    given.ram_seed = given.ram_seed.or(recorded.ram_seed);
                }
            }
        }
        self.add_route(source, Route::of_archive(archive, None)?)
    }

    fn add_route(&mut self, source: &Path, route: Route) -> Result<()> {
        self.has_recording = true;
        let mut warn = |what: String| self.warnings.push(format!("{}: {what}", source.display()));
        if let Some(frame) = route.start_frame.filter(|&frame| frame != self.frame) {
            warn(format!(
                "it begins at frame {frame} and the exploration at {}, so its inputs may lead elsewhere",
                self.frame
            ));
        }
        if !route.left_out.is_empty() {
            warn(format!("not played: {}", list(route.left_out.iter().take(NAMED_OMISSIONS))));
        }
        let mut inputs = Vec::new();
        for (index, item) in route.items.iter().enumerate() {
            let is_tilted = route.tilts.contains_key(&index);
            if is_tilted || matches!(item, RouteItem::Reboot | RouteItem::AdvanceClock { .. }) {
                warn("it is played up to its first reboot, tilt or change of the clock".into());
                break;
            }
            inputs.extend_from_slice(item.inputs());
        }
        let added = self.routes.add(0, &inputs);
        added.map(drop).map_err(|error| Error::in_file(error.reason(), source, error))
    }

    /// Starts the exploration that `plan` makes of this start.
    pub async fn explore(
        &self,
        client: &Client,
        plan: impl FnOnce(Explore) -> Explore,
    ) -> Result<Exploration> {
        let boot = self.symbols.iter().cloned().fold(Boot::new(&self.rom), Boot::symbols);
        let explore = plan(Explore::new(self.power_on.clone().apply(boot)));
        let explore = explore.routes(self.routes.legs().into());
        let Some(state) = &self.state else { return client.explore(explore).await };
        let id = client.import_checkpoint_with(state.to_vec(), &self.rom).await?.checkpoint_id;
        let started = client.explore(explore.checkpoint(&id)).await;
        // The job has stored its own start. A copy that cannot be deleted is left to retention.
        let _ = client.delete_checkpoint(&id, false).await;
        started
    }
}
