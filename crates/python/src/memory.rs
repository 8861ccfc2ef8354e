//! `memory[address]`, which reward code calls hundreds of times a step.

use pyo3::{intern, prelude::*, types::PyInt};

use crate::console::Console;

/// Reads one plain byte itself, and leaves every other key to its subclass's `_read`.
#[pyclass(frozen, subclass, mapping)]
pub struct Memory {
    console: Py<Console>,
}

#[pymethods]
impl Memory {
    #[new]
    #[pyo3(signature = (console, *_rest))]
    fn new(console: Py<Console>, _rest: &Bound<PyAny>) -> Self {
        Self { console }
    }

    fn __getitem__<'py>(
        this: &Bound<'py, Self>,
        key: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let number = key.cast_exact::<PyInt>().ok().and_then(|key| key.extract::<isize>().ok());
        let Some(address @ (0..0xFEA0 | 0xFF01..0x10000)) = number else {
            return this.call_method1(intern!(this.py(), "_read"), (key,));
        };
        let byte = this.get().console.get().peek(address as u16);
        Ok(byte.into_pyobject(this.py())?.into_any())
    }
}
