//! What the library says about its operators, from which the package makes its methods.

use pyo3::prelude::*;
use twinrand::request::{self, dtype_named};
use twinrand::{Card, Preset, Vendor, curand, cutlass4, paddle, rocrand, torch};

use crate::error::{Result, value_error};

#[pyclass(frozen, module = "twinrand._native")]
pub struct Operator(pub &'static request::Operator);

#[pymethods]
impl Operator {
    #[staticmethod]
    fn of_curand() -> Vec<Self> {
        curand::Request::OPERATORS.iter().map(Self).collect()
    }

    #[staticmethod]
    fn of_torch() -> Vec<Self> {
        torch::Request::OPERATORS.iter().map(Self).collect()
    }

    #[staticmethod]
    fn of_rocrand() -> Vec<Self> {
        rocrand::Request::OPERATORS.iter().map(Self).collect()
    }

    #[staticmethod]
    fn of_paddle() -> Vec<Self> {
        paddle::Request::OPERATORS.iter().map(Self).collect()
    }

    #[staticmethod]
    fn of_cutlass4() -> Vec<Self> {
        cutlass4::Request::OPERATORS.iter().map(Self).collect()
    }

    #[staticmethod]
    fn of_fused() -> Vec<Self> {
        torch::fused::Request::OPERATORS.iter().map(Self).collect()
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name
    }

    #[getter]
    fn summary(&self) -> &str {
        self.0.summary
    }

    #[getter]
    fn usual_dtype(&self) -> &str {
        self.0.usual_dtype.name()
    }

    /// Each parameter's name, kind and default.
    #[getter]
    fn parameters(&self) -> Vec<(&str, String, Option<&str>)> {
        let parameters = self.0.parameters.iter();
        (parameters.map(|it| (it.name, format!("{:?}", it.kind), it.default))).collect()
    }
}

/// How many elements a thread of dropout takes, in a dense tensor `offset` bytes into its allocation.
#[pyfunction]
pub fn dropout_width(release: &str, dtype: &str, len: u64, offset: u64) -> Result<u32> {
    let release: torch::Release = release.parse()?;
    Ok(release.dropout_width(dtype_named(dtype)?, len, offset) as u32)
}

/// The releases of PyTorch that the library knows, oldest first.
#[pyfunction]
pub fn releases() -> Vec<String> {
    torch::Release::ALL
        .iter()
        .map(|it| it.to_string())
        .collect()
}

/// The release of a version such as `2.7.1+cu126`.
#[pyfunction]
pub fn release_of(version: &str) -> Result<String> {
    Ok(version.parse::<torch::Release>()?.to_string())
}

/// What the library knows of a card.
#[pyclass(frozen, get_all, module = "twinrand._native")]
pub struct Hardware {
    multiprocessors: u32,
    threads: u32,
    /// The name and the compute capability of each model that it may be.
    models: Vec<(&'static str, (u32, u32))>,
    rnn_states_len: usize,
}

#[pymethods]
impl Hardware {
    #[new]
    fn new(name: &str) -> Result<Self> {
        let (card, presets): (Card, _) = (name.parse()?, Preset::all_named(name)?);
        if card.vendor() == Vendor::Amd {
            return Err(value_error(format!(
                "{name:?} is an AMD card, and whole programs run only as on NVIDIA's: twinrand.TorchCuda \
                 has an AMD card's integers, uniforms and dropout"
            )));
        }
        let models = presets
            .iter()
            .filter_map(|it| Some((it.name, it.capability?)));
        Ok(Self {
            multiprocessors: card.sm_count(),
            threads: card.threads_per_sm(),
            models: models.collect(),
            rnn_states_len: torch::fused::rnn_states_len(card),
        })
    }
}
