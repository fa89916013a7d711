//! Keeping `fork` out of the middle of a fill.
//!
//! A child has only the thread that forked. A generator that another thread was using would stay locked in
//! it for ever, so the package has `os.fork` call [`before_fork`], which waits until none is in use.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

static FILLS: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// No lock would do: a child could not release one for the threads that it has lost.
fn wait_for_none(count: &AtomicUsize) {
    while count.load(SeqCst) > 0 {
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Counts itself in [`FILLS`] until it is dropped, which a panic does too.
struct Fill;

impl Fill {
    fn between_forks() -> Self {
        loop {
            wait_for_none(&FORKS);
            FILLS.fetch_add(1, SeqCst);
            let fill = Self;
            if FORKS.load(SeqCst) == 0 {
                return fill;
            }
        }
    }
}

impl Drop for Fill {
    fn drop(&mut self) {
        FILLS.fetch_sub(1, SeqCst);
    }
}

/// Runs `work` with the GIL released.
pub fn without_gil<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| {
        let _fill = Fill::between_forks();
        work()
    })
}

/// Tells Python to call the three below, where it can fork.
pub fn watch(module: &Bound<PyModule>) -> PyResult<()> {
    let py = module.py();
    if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
        let handlers = [
            ("before", wrap_pyfunction!(before_fork, module)?),
            (
                "after_in_parent",
                wrap_pyfunction!(after_fork_in_parent, module)?,
            ),
            (
                "after_in_child",
                wrap_pyfunction!(after_fork_in_child, module)?,
            ),
        ];
        register.call((), Some(&handlers.into_py_dict(py)?))?;
    }
    Ok(())
}

#[pyfunction]
fn before_fork() {
    FORKS.fetch_add(1, SeqCst);
    wait_for_none(&FILLS);
}

#[pyfunction]
fn after_fork_in_parent() {
    FORKS.fetch_sub(1, SeqCst);
}

#[pyfunction]
fn after_fork_in_child() {
    FILLS.store(0, SeqCst);
    FORKS.store(0, SeqCst);
}
