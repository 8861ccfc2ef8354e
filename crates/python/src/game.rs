//! A ROM with its symbols, its states, and recordings of it.

use std::{io::Cursor, sync::Arc};

use framestep_gameboy::{Boot, ColourMode, Framing, Rom, Startup};
use framestep_recording::{Outset, record};
use framestep_session::{Command, Move, Origin, Saved, Session, Step, TaskSpec, complete, freeze};
use framestep_symbols::{SymbolFile, Symbols};
use framestep_types::{Buttons, ContentHash, Input};
use pyo3::prelude::*;

use crate::error::{bad_argument, bad_rom, invalid, refused};

#[pyclass(frozen)]
pub struct Game {
    pub game: framestep_session::Game,
    files: Vec<SymbolFile>,
}

/// A checked state, which is restored at the cost of a copy.
#[pyclass(frozen)]
pub struct State(pub Arc<Saved>);

#[pyclass(frozen)]
pub struct Inputs(pub Vec<Input>);

/// The options of the same names in the Python package.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct PowerOn {
    model: Option<String>,
    save: Option<Vec<u8>>,
    clock_seconds: Option<u64>,
    ram_seed: Option<u64>,
}

/// A task's score, reward and done. An empty one is left out.
pub type Rules = (String, String, String);

pub fn task((score, reward, done): Rules) -> TaskSpec {
    let given = |text: String| Some(text).filter(|text| !text.trim().is_empty());
    TaskSpec {
        name: String::new(),
        instructions: String::new(),
        allowed: Buttons::ALL,
        frame_budget: None,
        score: given(score),
        reward: given(reward),
        done: given(done),
        allow_describe: false,
        silence: None,
    }
}

#[pyfunction]
pub fn apply_patch(rom: &[u8], patch: &[u8]) -> PyResult<Vec<u8>> {
    framestep_foreign::apply_patch(rom, patch).map_err(|error| invalid("INVALID_FILE", error))
}

/// The archive's bytes, and the session in which it ends.
pub fn archive(outset: Outset, moves: &[Move], with_rom: bool) -> PyResult<(Vec<u8>, Session)> {
    let (archive, end) = record(outset, moves).map_err(bad_argument)?;
    let mut file = Cursor::new(Vec::new());
    archive.write_zip(&mut file, with_rom).map_err(bad_argument)?;
    Ok((file.into_inner(), end))
}

impl Game {
    pub fn switch_on(&self, power_on: PowerOn, framing: Framing) -> PyResult<Outset> {
        let PowerOn { model, save, clock_seconds, ram_seed } = power_on;
        let model = model.map(|model| model.parse()).transpose().map_err(bad_argument)?;
        let model = model.unwrap_or(self.game.rom.info().default_model());
        let boot = Boot { model, save: save.as_deref(), clock_seconds };
        let session = Session::boot_with(&self.game, boot, Startup { ram_seed, framing }, vec![]);
        let origin = Origin::PowerOn { save: save.as_deref().map(ContentHash::of), clock_seconds };
        let (session, symbols) = (session.map_err(refused)?, self.files.clone());
        Ok(Outset { name: String::new(), session, origin, save, symbols, task: None })
    }

    pub fn outset(&self, start: &Saved) -> PyResult<Outset> {
        Ok(Outset {
            name: String::new(),
            session: Session::fork(start, &self.game.symbols, Vec::new()).map_err(refused)?,
            origin: Origin::State,
            save: None,
            symbols: self.files.clone(),
            task: None,
        })
    }

    pub fn load(&self, file: Vec<u8>) -> PyResult<Arc<Saved>> {
        let file = framestep_session::State::convert(file, &self.game.rom).map_err(refused)?;
        Ok(Arc::new(Saved::load(file, &self.game.rom).map_err(refused)?))
    }

    fn prepare(&self, session: Session, values: &[String], inputs: &Inputs) -> PyResult<State> {
        let run = |session: Session, command| {
            complete(session.execute(command, |_| None)).map_err(refused)
        };
        let frozen = freeze(values, &self.game.symbols, session.machine()).map_err(refused)?;
        let session = run(session, Command::Edit(vec![frozen.into()]))?.session;
        let played = run(session, Command::Step(Box::new(Step::of(inputs.0.clone()))))?;
        if played.receipt.advanced < Input::total_frames(&inputs.0) {
            let frame = played.session.frame();
            return Err(bad_argument(format!("`start` ended at frame {frame}: cpu_locked")));
        }
        self.load(played.session.checkpoint().encode()).map(State)
    }
}

#[pymethods]
impl Game {
    #[new]
    fn new(py: Python, rom: Vec<u8>, symbols: Vec<(String, Vec<u8>)>) -> PyResult<Self> {
        py.detach(|| {
            let rom = Rom::new(rom).map_err(bad_rom)?;
            let files: Vec<_> =
                symbols.into_iter().map(|(name, bytes)| SymbolFile { name, bytes }).collect();
            let symbols = Symbols::parse(&files).map_err(|it| invalid("INVALID_SYMBOLS", it))?;
            let game = framestep_session::Game { rom: Arc::new(rom), symbols: Arc::new(symbols) };
            Ok(Self { game, files })
        })
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        let of_files = self.game.symbols.files().iter().flat_map(|file| {
            file.warnings.iter().map(|warning| format!("{}: {warning}", file.name))
        });
        self.game.rom.info().warnings.iter().cloned().chain(of_files).collect()
    }

    #[getter]
    fn has_colour(&self) -> bool {
        self.game.rom.info().colour != ColourMode::DmgOnly
    }

    #[getter]
    fn has_battery(&self) -> bool {
        self.game.rom.info().has_battery
    }

    #[getter]
    fn has_clock(&self) -> bool {
        self.game.rom.info().has_clock
    }

    #[getter]
    fn ram_size(&self) -> usize {
        self.game.rom.ram_size()
    }

    fn locate(&self, symbol: &str) -> PyResult<(u16, u16)> {
        let at = self.game.symbols.location(symbol).map_err(bad_argument)?;
        Ok((at.bank, at.address))
    }

    fn boot(
        &self,
        py: Python,
        power_on: PowerOn,
        freeze: Vec<String>,
        inputs: &Inputs,
    ) -> PyResult<State> {
        py.detach(|| {
            self.prepare(self.switch_on(power_on, Framing::VBlank)?.session, &freeze, inputs)
        })
    }

    fn state(
        &self,
        py: Python,
        file: Vec<u8>,
        freeze: Vec<String>,
        inputs: &Inputs,
    ) -> PyResult<State> {
        py.detach(|| self.prepare(self.outset(&*self.load(file)?)?.session, &freeze, inputs))
    }

    fn record(
        &self,
        py: Python,
        name: String,
        start: &State,
        rules: Option<Rules>,
        inputs: &Inputs,
    ) -> PyResult<Vec<u8>> {
        py.detach(|| {
            let outset = Outset { name, task: rules.map(task), ..self.outset(&start.0)? };
            Ok(archive(outset, &[Move::Play(inputs.0.clone())], false)?.0)
        })
    }
}

#[pymethods]
impl State {
    #[getter]
    fn data(&self) -> &[u8] {
        &self.0.file
    }

    #[getter]
    fn model(&self) -> String {
        self.0.machine().model().to_string()
    }
}

#[pymethods]
impl Inputs {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Input::parse_list(text).map(Self).map_err(bad_argument)
    }
}
