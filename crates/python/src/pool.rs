//! An environment's sessions, stepped together on threads of their own.

use std::sync::Arc;

use framestep_media::{Channels, Palette, RawFormat};
use framestep_monitor::{MachineMemory, Trigger, WatchSpec, read_memory};
use framestep_session::{Command, Digests, Effect, Receipt, Session, Step, TaskProgress, complete};
use framestep_symbols::Variable;
use framestep_types::{Buttons, Region, Screen};
use numpy::PyReadwriteArrayDyn;
use parking_lot::Mutex;
use pyo3::{prelude::*, types::PyBytes};
use rayon::{ThreadPool, ThreadPoolBuilder, prelude::*};

use crate::{
    error::{bad_argument, invalid, refused},
    game::{Game, Inputs, Rules, State, task},
};

#[pyclass(frozen)]
pub struct Pool {
    sessions: Vec<Mutex<Session>>,
    variables: Vec<Variable>,
    memory: Vec<(Region, Option<u16>, usize, usize)>,
    format: RawFormat,
    /// None where the caller's thread is enough.
    threads: Option<ThreadPool>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    rules: Option<Rules>,
    /// Each a name, whether it is of code, its subject, and what it captures.
    watches: Vec<(String, bool, String, Vec<String>)>,
    variables: Vec<String>,
    memory: Vec<(String, Option<u16>, usize, usize)>,
    grey: bool,
    downscale: u32,
    pyboy_colours: bool,
    shades: Vec<u32>,
    threads: usize,
}

#[derive(FromPyObject)]
enum Order {
    Play(Py<Inputs>),
    Restore(Py<State>),
}

/// A session after an order, with the reads that the pool was made with.
#[pyclass(frozen)]
pub struct Outcome {
    #[pyo3(get)]
    frame: u64,
    #[pyo3(get)]
    variables: Vec<String>,
    memory: Vec<Vec<u8>>,
    receipt: Receipt,
    progress: TaskProgress,
    buttons: Buttons,
    digests: Digests,
    screen: Arc<Screen>,
    format: RawFormat,
}

impl Pool {
    /// In order, on the pool's threads if it has any.
    fn each<T: Send, R: Send>(&self, items: Vec<T>, work: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
        match &self.threads {
            Some(threads) if items.len() > 1 => {
                threads.install(|| items.into_par_iter().with_max_len(1).map(work).collect())
            }
            _ => items.into_iter().map(work).collect(),
        }
    }

    fn obey(&self, index: usize, order: &Order) -> PyResult<Outcome> {
        let mut session = self.sessions[index].lock();
        let command = match order {
            Order::Play(inputs) => Command::Step(Box::new(Step::of(inputs.get().0.clone()))),
            Order::Restore(state) => {
                Command::Restore { saved: state.get().0.clone(), from_entry: None }
            }
        };
        let Effect { session: next, receipt, .. } =
            complete(session.execute(command, |_| None)).map_err(refused)?;
        *session = next;
        let machine = session.machine();
        let value = |variable: &Variable| variable.json(&MachineMemory::of(machine)).to_string();
        let read = |&(region, bank, offset, length)| {
            read_memory(machine, region, bank, offset, length).map_err(bad_argument)
        };
        Ok(Outcome {
            frame: session.frame(),
            variables: self.variables.iter().map(value).collect(),
            memory: self.memory.iter().map(read).collect::<PyResult<_>>()?,
            receipt,
            progress: session.task().map(|(_, progress)| progress).unwrap_or_default(),
            buttons: machine.buttons(),
            digests: *session.digests(),
            screen: machine.shared_screen(),
            format: self.format,
        })
    }
}

#[pymethods]
impl Pool {
    #[new]
    fn new(game: &Game, start: &State, count: usize, settings: Settings) -> PyResult<Self> {
        let symbols = &game.game.symbols;
        let watch = |(name, is_code, subject, capture)| {
            let trigger =
                if is_code { Trigger::Reaches(subject) } else { Trigger::Changes(subject) };
            WatchSpec { name, trigger, capture }
        };
        let watches = settings.watches.into_iter().map(watch).collect();
        let mut session = Session::fork(&start.0, symbols, watches).map_err(refused)?;
        if let Some(rules) = settings.rules {
            let begun = complete(session.execute(Command::BeginTask(task(rules)), |_| None));
            session = begun.map_err(refused)?.session;
        }
        let variable =
            |name: &String| symbols.variable(name).map_err(|it| invalid("INVALID_EXPRESSION", it));
        let range = |(region, bank, offset, length): (String, _, _, _)| {
            Ok((region.parse().map_err(bad_argument)?, bank, offset, length))
        };
        let threads = (settings.threads > 1).then(|| {
            let named = ThreadPoolBuilder::new().thread_name(|index| format!("framestep-{index}"));
            named.num_threads(settings.threads).build()
        });
        Ok(Self {
            sessions: (0..count).map(|_| Mutex::new(session.clone())).collect(),
            variables: settings.variables.iter().map(variable).collect::<PyResult<_>>()?,
            memory: settings.memory.into_iter().map(range).collect::<PyResult<_>>()?,
            format: RawFormat {
                channels: if settings.grey { Channels::Grey } else { Channels::Rgb },
                downscale: settings.downscale,
                palette: Palette::choose(settings.pyboy_colours, &settings.shades)
                    .map_err(bad_argument)?,
            },
            threads: threads.transpose().map_err(bad_argument)?,
        })
    }

    fn send(&self, py: Python, orders: Vec<(usize, Order)>) -> PyResult<Vec<Outcome>> {
        let obey = |(index, order): &(usize, Order)| self.obey(*index, order);
        py.detach(|| self.each(orders.iter().collect(), obey)).into_iter().collect()
    }

    fn draw(
        &self,
        py: Python,
        outcomes: Vec<Py<Outcome>>,
        mut pixels: PyReadwriteArrayDyn<u8>,
    ) -> PyResult<()> {
        let pictures = pixels.as_slice_mut()?.chunks_exact_mut(self.format.size());
        let work = outcomes.iter().map(|outcome| &outcome.get().screen).zip(pictures).collect();
        py.detach(|| self.each(work, |(screen, picture)| self.format.write(screen, picture)));
        Ok(())
    }

    fn render(&self, index: usize) -> Vec<u8> {
        let whole = RawFormat { channels: Channels::Rgb, downscale: 1, ..self.format };
        whole.pixels(self.sessions[index].lock().machine().screen())
    }

    fn save_state(&self, index: usize) -> Vec<u8> {
        self.sessions[index].lock().checkpoint().encode()
    }
}

#[pymethods]
impl Outcome {
    #[getter]
    fn score(&self) -> f64 {
        self.progress.score
    }

    #[getter]
    fn done(&self) -> bool {
        self.progress.done
    }

    #[getter]
    fn reward(&self) -> f64 {
        self.receipt.reward
    }

    #[getter]
    fn advanced_frames(&self) -> u64 {
        self.receipt.advanced
    }

    #[getter]
    fn stop_reason(&self) -> String {
        serde_json::json!(self.receipt.stop).as_str().unwrap_or_default().into()
    }

    #[getter]
    fn memory<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, PyBytes>> {
        self.memory.iter().map(|block| PyBytes::new(py, block)).collect()
    }

    fn pixels(&self) -> Vec<u8> {
        self.format.pixels(&self.screen)
    }

    fn details(&self) -> String {
        let Self { receipt, progress, buttons, digests, .. } = self;
        let details = serde_json::json!({
            "events": receipt.events,
            "pad_read": receipt.pad_read,
            "task": progress,
            "buttons": buttons,
            "digests": digests,
        });
        details.to_string()
    }
}
