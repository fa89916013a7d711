//! A generator's state as JSON.

use pyo3::prelude::*;
use serde_json::{from_str, to_string};
use twinrand::any::State;

use crate::error::Result;

/// The class that a state is for.
#[pyclass(frozen, from_py_object, module = "twinrand._native")]
#[derive(Clone, Copy)]
pub enum Family {
    Curand,
    TorchCuda,
    TorchCpu,
    Rocrand,
    Paddle,
    Cutlass4,
}

pub fn from_json(family: Family, text: &str) -> Result<State> {
    Ok(match family {
        Family::Curand => State::Curand(from_str(text)?),
        Family::TorchCuda => State::TorchCuda(from_str(text)?),
        Family::TorchCpu => State::TorchCpu(from_str(text)?),
        Family::Rocrand => State::Rocrand(from_str(text)?),
        Family::Paddle => State::Paddle(from_str(text)?),
        Family::Cutlass4 => State::Cutlass4(from_str(text)?),
    })
}

pub fn to_json(state: &State) -> Result<String> {
    Ok(match state {
        State::Curand(state) => to_string(state),
        State::TorchCuda(state) => to_string(state),
        State::TorchCpu(state) => to_string(state),
        State::Rocrand(state) => to_string(state),
        State::Paddle(state) => to_string(state),
        State::Cutlass4(state) => to_string(state),
    }?)
}
