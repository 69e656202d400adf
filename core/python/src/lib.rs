//! The Python package's native module. It converts types and holds no logic. `_hyperframes.pyi` documents it.
#![expect(clippy::needless_pass_by_value, reason = "PyO3 hands its arguments over")]

mod arrays;
mod assembler;
mod recording;
mod settings;

use pyo3::create_exception;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

create_exception!(hyperframes, Error, PyException, "Any failure of Hyperframes.");
create_exception!(hyperframes, OpenError, Error, "A recording, a project or a profile cannot be read.");
create_exception!(hyperframes, StreamError, Error, "A name means no stream, or that has no such frame.");
create_exception!(hyperframes, SettingsError, Error, "Settings or times that give no hyperframes.");
create_exception!(hyperframes, ExpressionError, Error, "A condition has a mistake.");
create_exception!(hyperframes, ExportError, Error, "An output cannot be written.");

/// An exception of that type, with the engine's sentence.
fn raise<Kind: pyo3::PyTypeInfo>(cause: impl ToString) -> PyErr {
    PyErr::new::<Kind, _>(cause.to_string())
}

#[pymodule(name = "_hyperframes")]
mod module {
    #[pymodule_export]
    use super::arrays::Table;
    #[pymodule_export]
    use super::assembler::{Assembler, Hyperframe};
    #[pymodule_export]
    use super::recording::{Recording, open};
    #[pymodule_export]
    use super::{Error, ExportError, ExpressionError, OpenError, SettingsError, StreamError};
}
