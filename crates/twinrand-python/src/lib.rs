//! `twinrand._native`: the run-time layer as Python objects. The package in `python/` is the public face.
#![cfg(feature = "module")]

mod argument;
mod dlpack;
mod engine;
mod error;
mod fork;
mod memory;
mod operators;
mod placed;
mod position;
mod saved;
mod stream;
mod uninterrupted;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        engine::Engine,
        memory::Memory,
        operators::{Hardware, Operator, dropout_width, release_of, releases},
        position::position_of,
        saved::Family,
        stream::Stream,
        uninterrupted::Uninterrupted,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `twinrand` command, and ends the process.
    #[pyo3::pyfunction]
    fn run_command(arguments: Vec<std::ffi::OsString>) {
        twinrand_cli::command::run_and_exit(arguments)
    }

    #[pymodule_init]
    fn init(module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        crate::fork::watch(module)
    }
}
