//! One console that Python drives call by call. `framestep.pyboy` is built on it.

use framestep_gameboy::{Edit, Framing, Hooks, SoundSink, Store};
use framestep_recording::Outset;
use framestep_session::{Action, Handheld, Move};
use framestep_types::{Buttons, ContentHash, Input, Location, Registers};
use numpy::{PyArray1, PyReadwriteArray3};
use parking_lot::{Mutex, MutexGuard};
use pyo3::{exceptions::PyRuntimeError, prelude::*};

use crate::{
    error::{bad_argument, refused},
    game::{Game, PowerOn, archive},
    latest_frame::{self, Colours},
    wram_copy::WramCopy,
};

/// Another thread may read while one plays. The lock is never held while waiting for the GIL.
#[pyclass(frozen)]
pub struct Console {
    game: Py<Game>,
    parts: Mutex<Parts>,
    wram: WramCopy,
}

struct Parts {
    handheld: Handheld,
    hooks: Hooks,
    sink: SoundSink,
    /// Where the running recording began.
    outset: Option<Outset>,
}

type Bytes = Vec<u8>;
type RegisterList = (u8, u8, u8, u8, u8, u8, u16, u16, u16);

impl Console {
    #[inline]
    pub fn peek(&self, address: u16) -> u8 {
        self.wram.get(address).unwrap_or_else(|| {
            let parts = self.parts.lock();
            let view = parts.handheld.machine().view();
            self.wram.refresh_for(address, &view);
            view.peek_bus(address)
        })
    }

    /// The lock, for whatever may change memory.
    fn change(&self) -> MutexGuard<'_, Parts> {
        let parts = self.parts.lock();
        self.wram.outdate();
        parts
    }

    fn edit(&self, edit: Edit) -> PyResult<()> {
        self.change().handheld.edit(edit).map_err(refused)
    }
}

#[pymethods]
impl Console {
    #[new]
    fn new(game: Py<Game>, power_on: PowerOn, record: bool) -> PyResult<Self> {
        let outset = game.get().switch_on(power_on, Framing::PyBoy)?;
        let mut handheld = Handheld::new(&outset.session);
        if record {
            handheld.begin_noting();
        }
        let (hooks, sink) = Default::default();
        let parts = Parts { handheld, hooks, sink, outset: record.then_some(outset) };
        Ok(Self { game, parts: Mutex::new(parts), wram: WramCopy::default() })
    }

    fn play(&self, py: Python, buttons: u8, frames: u32, draw: bool) -> u32 {
        let input = Input { buttons: Buttons::from_bits(buttons), frames };
        py.detach(|| {
            let Parts { handheld, hooks, .. } = &mut *self.change();
            handheld.play(input, draw, hooks)
        })
    }

    fn paint(&self, mut rgba: PyReadwriteArray3<u8>, colours: Colours) -> PyResult<()> {
        let screen = self.parts.lock().handheld.machine().shared_screen();
        colours.paint(&screen, rgba.as_slice_mut()?);
        Ok(())
    }

    fn sound<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i16>> {
        let samples = py.detach(|| {
            let Parts { handheld, sink, .. } = &mut *self.parts.lock();
            handheld.latest_frame().iter_mut().for_each(|it| it.run_frame_with_sound(false, sink));
            sink.take_samples()
        });
        PyArray1::from_vec(py, samples.into_flattened())
    }

    fn line_positions(&self, py: Python) -> Bytes {
        py.detach(|| latest_frame::line_positions(&self.parts.lock().handheld).into_flattened())
    }

    fn set_hook(&self, bank: u16, address: u16, is_set: bool) {
        let (hooks, at) = (&mut self.parts.lock().hooks, Location { bank, address });
        if is_set { hooks.insert(at) } else { hooks.remove(at) }
    }

    #[getter]
    fn location(&self) -> (u16, u16) {
        let at = self.parts.lock().handheld.machine().view().location();
        (at.bank, at.address)
    }

    #[getter]
    fn buttons(&self) -> u8 {
        self.parts.lock().handheld.machine().buttons().bits()
    }

    #[getter]
    fn halted(&self) -> bool {
        self.parts.lock().handheld.machine().halted()
    }

    #[getter]
    fn rumbles(&self) -> bool {
        self.parts.lock().handheld.machine().view().rumbles()
    }

    fn read(&self, start: u16, length: usize) -> Bytes {
        let parts = self.parts.lock();
        let view = parts.handheld.machine().view();
        (start..=u16::MAX).take(length).map(|address| view.peek_bus(address)).collect()
    }

    fn read_bank(&self, bank: u16, start: u16, length: usize) -> Bytes {
        let parts = self.parts.lock();
        let view = parts.handheld.machine().view();
        let peek = |address| view.peek(Location { bank, address });
        (start..=u16::MAX).take(length).map(peek).collect()
    }

    fn store(&self, bank: Option<u16>, address: u16, bytes: Bytes) -> PyResult<()> {
        self.edit(Edit::Store(Store { bank, address, bytes }))
    }

    fn freeze(&self, values: Vec<(u16, u8)>) -> PyResult<()> {
        let store = |(address, value)| Store { bank: None, address, bytes: vec![value] };
        let stores: Vec<_> = values.into_iter().map(store).collect();
        let is_new = self.parts.lock().handheld.machine().frozen() != stores;
        if is_new { self.edit(Edit::Freeze(stores)) } else { Ok(()) }
    }

    fn set_divider(&self, value: u8) -> PyResult<()> {
        self.edit(Edit::Divider(value))
    }

    fn lock_clock(&self, locked: bool) -> PyResult<()> {
        self.edit(Edit::LockClock(locked))
    }

    #[getter]
    fn registers(&self) -> RegisterList {
        let Registers { a, f, b, c, d, e, h, l, sp, pc } =
            self.parts.lock().handheld.machine().registers();
        (a, f, b, c, d, e, u16::from_be_bytes([h, l]), sp, pc)
    }

    #[setter]
    fn set_registers(&self, registers: RegisterList) -> PyResult<()> {
        let (a, f, b, c, d, e, hl, sp, pc) = registers;
        let [h, l] = hl.to_be_bytes();
        self.edit(Edit::Registers(Registers { a, f, b, c, d, e, h, l, sp, pc }))
    }

    fn battery_save(&self) -> Option<Bytes> {
        self.parts.lock().handheld.machine().battery_save()
    }

    fn save_state(&self, py: Python) -> Bytes {
        py.detach(|| {
            let handheld = &mut self.parts.lock().handheld;
            let file = handheld.checkpoint().encode();
            if !handheld.machine().is_in_frame() {
                handheld.note(Move::Save(ContentHash::of(&file)));
            }
            file
        })
    }

    fn load_state(&self, py: Python, file: Bytes) -> PyResult<()> {
        py.detach(|| {
            let saved = self.game.get().load(file)?;
            self.change().handheld.restore(saved).map_err(refused)
        })
    }

    fn start_recording(&self) -> PyResult<()> {
        let (game, parts) = (self.game.get(), &mut *self.parts.lock());
        parts.outset = Some(game.outset(&*game.load(parts.handheld.checkpoint().encode())?)?);
        parts.handheld.begin_noting();
        Ok(())
    }

    fn mark(&self, label: String) {
        self.parts.lock().handheld.note(Move::Note(Action::Mark { label }));
    }

    fn export_recording(&self, py: Python, name: String, with_rom: bool) -> PyResult<Bytes> {
        py.detach(|| {
            let Parts { handheld, outset, .. } = &*self.parts.lock();
            let outset = outset.clone().ok_or_else(|| bad_argument("nothing is being recorded"))?;
            let (file, end) = archive(Outset { name, ..outset }, handheld.moves(), with_rom)?;
            // Such an archive would verify, and be of another run.
            if end.digests().state != handheld.machine().state_digests().whole {
                return Err(PyRuntimeError::new_err(
                    "the recording does not end where the game is",
                ));
            }
            Ok(file)
        })
    }

    fn end_recording(&self) {
        let parts = &mut *self.parts.lock();
        parts.outset = None;
        parts.handheld.end_noting();
    }
}
