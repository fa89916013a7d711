//! A context manager that Ctrl-C cannot leave half open.
//!
//! A signal's handler can run, and raise, at almost any step of Python code, even before the first line of an
//! `__exit__`. But it runs only on the main thread. So these methods are native, and hand the work to another.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

/// A subclass has `_prepare`, which may be interrupted, and `_open` and `_close`, which are not. All three see
/// the caller's context variables.
#[pyclass(frozen, subclass, module = "twinrand._native")]
pub struct Uninterrupted;

#[pymethods]
impl Uninterrupted {
    #[new]
    #[pyo3(signature = (*_arguments, **_keywords))]
    fn new(_arguments: &Bound<PyTuple>, _keywords: Option<&Bound<PyDict>>) -> Self {
        Self
    }

    fn __enter__(this: &Bound<Self>) -> PyResult<()> {
        let py = this.py();
        this.call_method0(intern!(py, "_prepare"))?;
        call_aside(this, "_open")?;
        // If a handler raised just after the return, nobody would call `__exit__`.
        py.check_signals()
            .or_else(|interrupt| call_aside(this, "_close").and(Err(interrupt)))
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(this: &Bound<Self>, _exception: &Bound<PyTuple>) -> PyResult<()> {
        call_aside(this, "_close")
    }
}

fn call_aside(object: &Bound<PyAny>, method: &str) -> PyResult<()> {
    static COPY_CONTEXT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static IS_FINALIZING: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

    let py = object.py();
    let context = COPY_CONTEXT.import(py, "contextvars", "copy_context")?;
    let (context, method) = (context.call0()?.unbind(), object.getattr(method)?.unbind());
    let call = |py: Python| context.call_method1(py, "run", (&method,)).map(drop);
    // An interpreter that is shutting down lets no other thread run.
    let is_finalizing = IS_FINALIZING.import(py, "sys", "is_finalizing")?;
    if is_finalizing.call0()?.is_truthy()? {
        return call(py);
    }
    let outcome = py.detach(|| {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, || Python::attach(call));
            let joined = thread.ok()?.join();
            Some(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    });
    // A process that is out of threads must still be able to close its block.
    outcome.unwrap_or_else(|| call(py))
}
