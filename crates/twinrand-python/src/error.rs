//! The library's errors as Python's built-in exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{
    PyMemoryError, PyNotImplementedError, PyRuntimeError, PyTypeError, PyValueError,
};
use twinrand::Error;

pub type Result<T> = std::result::Result<T, Raised>;

/// What `?` makes of each kind of error. It can be made without the GIL.
pub struct Raised(PyErr);

pub fn value_error(message: impl Into<String>) -> Raised {
    Raised(PyValueError::new_err(message.into()))
}

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self(match error {
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            Error::ElementType { .. } | Error::TensorType { .. } => PyTypeError::new_err(message),
            Error::NotWhole { .. } => PyNotImplementedError::new_err(message),
            // The library's message advises a method that Python lacks.
            Error::NotCapturable => PyRuntimeError::new_err(
                "a fill cannot be captured in a CUDA graph: fill the array before each replay",
            ),
            Error::NoGpu { .. }
            | Error::NoSuchGpu { .. }
            | Error::GpuTooOld { .. }
            | Error::Driver { .. }
            | Error::Forked
            | Error::NoLibcurand { .. } => PyRuntimeError::new_err(message),
            _ => PyValueError::new_err(message),
        })
    }
}

impl From<serde_json::Error> for Raised {
    fn from(error: serde_json::Error) -> Self {
        value_error(format!("the state cannot be read: {error}"))
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> Self {
        raised.0
    }
}
