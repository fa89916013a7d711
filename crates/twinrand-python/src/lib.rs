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
        fork::{after_fork_in_child, after_fork_in_parent, before_fork},
        memory::Memory,
        operators::{Operator, dropout_width, release_of, releases},
        position::position_of,
        saved::Family,
        stream::Stream,
        uninterrupted::Uninterrupted,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
