//! One generator chosen at run time, for a command line or a binding to another language.
//!
//! ```
//! use twinrand::request::Argument;
//! use twinrand::{AnyView, Cpu, any, curand};
//!
//! let mut rng = any::Generator::Curand(curand::Generator::philox(Cpu::new(), 1234));
//! let start = rng.state()?;
//! let (mut first, mut again) = ([0.0f32; 4], [0.0f32; 4]);
//! let normal = || vec![("mean", Argument::Real(10.0))];
//! rng.fill("normal", normal(), AnyView::new(&mut first))?;
//! any::Generator::resume(Cpu::new(), &start)?.fill("normal", normal(), AnyView::new(&mut again))?;
//! assert_eq!(first, again);
//! # Ok::<(), twinrand::Error>(())
//! ```

use crate::request::Argument;
use crate::{AnyView, Device, Error, Result, curand, torch};

/// One of the generators whose operators fill a single output. Match on it for what only one of them has.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a program has few generators")]
pub enum Generator {
    /// cuRAND's host API.
    Curand(curand::Generator),
    /// PyTorch's CUDA generator.
    TorchCuda(torch::Generator),
    /// PyTorch's CPU generator.
    TorchCpu(torch::MtGenerator),
}

/// A [`Generator`]'s position. The feature `serde` stores the state in each variant.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "a program has few states")]
#[allow(missing_docs, reason = "`Generator` has the same variants")]
pub enum State {
    Curand(curand::State),
    TorchCuda(torch::State),
    TorchCpu(torch::MtState),
}

/// Each method has the errors of the generator's own.
impl Generator {
    /// A generator that goes on from `state`.
    pub fn resume(device: impl Into<Device>, state: &State) -> Result<Self> {
        let device = device.into();
        match state {
            State::Curand(state) => curand::Generator::resume(device, state).map(Self::Curand),
            State::TorchCuda(state) => torch::Generator::resume(device, state).map(Self::TorchCuda),
            State::TorchCpu(state) => torch::MtGenerator::resume(device, state).map(Self::TorchCpu),
        }
    }

    /// The current position.
    pub fn state(&self) -> Result<State> {
        match self {
            Self::Curand(rng) => rng.state().map(State::Curand),
            Self::TorchCuda(rng) => rng.state().map(State::TorchCuda),
            Self::TorchCpu(rng) => Ok(State::TorchCpu(rng.state())),
        }
    }

    /// Goes on with another stream, as [`curand::Generator::move_to`] does.
    pub fn move_to(&mut self, device: impl Into<Device>) -> Result<()> {
        match self {
            Self::Curand(rng) => rng.move_to(device),
            Self::TorchCuda(rng) => rng.move_to(device),
            Self::TorchCpu(rng) => rng.move_to(device),
        }
    }

    /// Goes to the start of this seed's stream.
    pub fn seed(&mut self, seed: u64) -> Result<()> {
        match self {
            Self::Curand(rng) => rng.seed(seed)?,
            Self::TorchCuda(rng) => rng.manual_seed(seed)?,
            Self::TorchCpu(rng) => rng.manual_seed(seed),
        }
        Ok(())
    }

    /// Runs one of the `OPERATORS` of the generator's `Request`.
    pub fn fill<'a>(
        &mut self,
        operator: &str,
        arguments: Vec<(&str, Argument<'a>)>,
        out: AnyView<'a>,
    ) -> Result<()> {
        match self {
            Self::Curand(rng) => {
                rng.fill(curand::Request::from_arguments(operator, arguments)?, out)
            }
            Self::TorchCuda(rng) => {
                rng.fill(torch::Request::from_arguments(operator, arguments)?, out)
            }
            Self::TorchCpu(rng) => {
                rng.fill(torch::Request::from_arguments(operator, arguments)?, out)
            }
        }
    }

    /// The release that one of PyTorch's generators follows.
    pub fn release(&self) -> Result<torch::Release> {
        match self {
            Self::Curand(_) => Err(only_in_torch("release of PyTorch")),
            Self::TorchCuda(rng) => Ok(rng.release()),
            Self::TorchCpu(rng) => Ok(rng.release()),
        }
    }

    /// The bytes of PyTorch's `get_state`.
    pub fn rng_state(&self) -> Result<Vec<u8>> {
        match self {
            Self::Curand(_) => Err(only_in_torch("state in PyTorch's form")),
            Self::TorchCuda(rng) => Ok(rng.rng_state()?.into()),
            Self::TorchCpu(rng) => Ok(rng.rng_state().into()),
        }
    }

    /// PyTorch's `set_state`.
    pub fn set_rng_state(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Curand(_) => Err(only_in_torch("state in PyTorch's form")),
            Self::TorchCuda(rng) => rng.set_rng_state(bytes),
            Self::TorchCpu(rng) => rng.set_rng_state(bytes),
        }
    }
}

fn only_in_torch(what: &'static str) -> Error {
    let generator = "cuRAND's generator".into();
    Error::Unsupported { generator, what }
}
