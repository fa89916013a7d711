//! What the library says about its operators, from which the package makes its methods.

use pyo3::prelude::*;
use twinrand::request::{self, dtype_named};
use twinrand::{curand, torch};

use crate::error::Result;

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
