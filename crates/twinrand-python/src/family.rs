//! The three families of generators behind one type.

use pyo3::prelude::*;
use twinrand::request::Argument;
use twinrand::{AnyView, Device, curand, torch};

use crate::error::{Result, value_error};

#[pyclass(frozen, from_py_object, module = "twinrand._native")]
#[derive(Clone, Copy)]
pub enum Family {
    Curand,
    TorchCuda,
    TorchCpu,
}

impl Family {
    /// A generator on `device` that goes on from `state`.
    pub fn resumed(self, device: Device, state: &str) -> Result<Generator> {
        use serde_json::from_str;

        Ok(match self {
            Self::Curand => {
                Generator::Curand(curand::Generator::resume(device, &from_str(state)?)?)
            }
            Self::TorchCuda => {
                Generator::TorchCuda(torch::Generator::resume(device, &from_str(state)?)?)
            }
            Self::TorchCpu => {
                Generator::TorchCpu(torch::MtGenerator::resume(device, &from_str(state)?)?)
            }
        })
    }
}

#[allow(clippy::large_enum_variant, reason = "it lives in a Python object")]
pub enum Generator {
    Curand(curand::Generator<Device>),
    TorchCuda(torch::Generator<Device>),
    TorchCpu(torch::MtGenerator<Device>),
}

impl Generator {
    pub fn state(&self) -> Result<String> {
        Ok(match self {
            Self::Curand(rng) => serde_json::to_string(&rng.state()?),
            Self::TorchCuda(rng) => serde_json::to_string(&rng.state()?),
            Self::TorchCpu(rng) => serde_json::to_string(&rng.state()),
        }?)
    }

    /// A generator on `device` that goes on from the same place.
    pub fn copied_to(&self, device: Device) -> Result<Self> {
        Ok(match self {
            Self::Curand(rng) => Self::Curand(curand::Generator::resume(device, &rng.state()?)?),
            Self::TorchCuda(rng) => {
                Self::TorchCuda(torch::Generator::resume(device, &rng.state()?)?)
            }
            Self::TorchCpu(rng) => {
                Self::TorchCpu(torch::MtGenerator::resume(device, &rng.state())?)
            }
        })
    }

    pub fn release(&self) -> Result<torch::Release> {
        match self {
            Self::Curand(_) => Err(value_error("only PyTorch's generators have its release")),
            Self::TorchCuda(rng) => Ok(rng.release()),
            Self::TorchCpu(rng) => Ok(rng.release()),
        }
    }

    pub fn move_to(&mut self, device: Device) -> Result<()> {
        Ok(match self {
            Self::Curand(rng) => rng.move_to(device),
            Self::TorchCuda(rng) => rng.move_to(device),
            Self::TorchCpu(rng) => rng.move_to(device),
        }?)
    }

    pub fn seed(&mut self, seed: u64) -> Result<()> {
        match self {
            Self::Curand(rng) => rng.seed(seed)?,
            Self::TorchCuda(rng) => rng.manual_seed(seed)?,
            Self::TorchCpu(rng) => rng.manual_seed(seed),
        }
        Ok(())
    }

    pub fn rng_state(&self) -> Result<Vec<u8>> {
        match self {
            Self::Curand(_) => Err(value_error("only PyTorch's generators have its state")),
            Self::TorchCuda(rng) => Ok(rng.rng_state()?.into()),
            Self::TorchCpu(rng) => Ok(rng.rng_state().into()),
        }
    }

    pub fn set_rng_state(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Curand(_) => Err(value_error("only PyTorch's generators have its state")),
            Self::TorchCuda(rng) => Ok(rng.set_rng_state(bytes)?),
            Self::TorchCpu(rng) => Ok(rng.set_rng_state(bytes)?),
        }
    }

    pub fn fill<'a>(
        &mut self,
        operator: &str,
        arguments: Vec<(&str, Argument<'a>)>,
        out: AnyView<'a>,
    ) -> Result<()> {
        Ok(match self {
            Self::Curand(rng) => {
                rng.fill(curand::Request::from_arguments(operator, arguments)?, out)
            }
            Self::TorchCuda(rng) => {
                rng.fill(torch::Request::from_arguments(operator, arguments)?, out)
            }
            Self::TorchCpu(rng) => {
                rng.fill(torch::Request::from_arguments(operator, arguments)?, out)
            }
        }?)
    }
}
