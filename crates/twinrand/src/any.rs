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
use crate::{AnyView, Device, Error, Result, curand, cutlass4, paddle, rocrand, torch};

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
    /// rocRAND's host API.
    Rocrand(rocrand::Generator),
    /// Paddle's GPU generator.
    Paddle(paddle::Generator),
    /// CUTLASS 4's fills.
    Cutlass4(cutlass4::Generator),
}

/// A [`Generator`]'s position. The feature `serde` stores the state in each variant.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "a program has few states")]
#[allow(missing_docs, reason = "`Generator` has the same variants")]
pub enum State {
    Curand(curand::State),
    TorchCuda(torch::State),
    TorchCpu(torch::MtState),
    Rocrand(rocrand::State),
    Paddle(paddle::State),
    Cutlass4(cutlass4::State),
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
            State::Rocrand(state) => rocrand::Generator::resume(device, state).map(Self::Rocrand),
            State::Paddle(state) => paddle::Generator::resume(device, state).map(Self::Paddle),
            State::Cutlass4(state) => {
                cutlass4::Generator::resume(device, state).map(Self::Cutlass4)
            }
        }
    }

    /// The current position.
    pub fn state(&self) -> Result<State> {
        match self {
            Self::Curand(rng) => rng.state().map(State::Curand),
            Self::TorchCuda(rng) => rng.state().map(State::TorchCuda),
            Self::TorchCpu(rng) => Ok(State::TorchCpu(rng.state())),
            Self::Rocrand(rng) => Ok(State::Rocrand(rng.state())),
            Self::Paddle(rng) => Ok(State::Paddle(rng.state())),
            Self::Cutlass4(rng) => Ok(State::Cutlass4(rng.state())),
        }
    }

    /// Goes on with another stream, as [`curand::Generator::move_to`] does.
    pub fn move_to(&mut self, device: impl Into<Device>) -> Result<()> {
        match self {
            Self::Curand(rng) => rng.move_to(device),
            Self::TorchCuda(rng) => rng.move_to(device),
            Self::TorchCpu(rng) => rng.move_to(device),
            Self::Rocrand(rng) => rng.move_to(device),
            Self::Paddle(rng) => rng.move_to(device),
            Self::Cutlass4(rng) => rng.move_to(device),
        }
    }

    /// Goes to the start of this seed's stream.
    pub fn seed(&mut self, seed: u64) -> Result<()> {
        match self {
            Self::Curand(rng) => rng.seed(seed)?,
            Self::TorchCuda(rng) => rng.manual_seed(seed)?,
            Self::TorchCpu(rng) => rng.manual_seed(seed),
            Self::Rocrand(rng) => rng.seed(seed),
            Self::Paddle(rng) => rng.seed(seed),
            Self::Cutlass4(rng) => rng.seed(seed),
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
            Self::Rocrand(rng) => {
                rng.fill(rocrand::Request::from_arguments(operator, arguments)?, out)
            }
            Self::Paddle(rng) => {
                rng.fill(paddle::Request::from_arguments(operator, arguments)?, out)
            }
            Self::Cutlass4(rng) => {
                rng.fill(cutlass4::Request::from_arguments(operator, arguments)?, out)
            }
        }
    }

    /// The release that one of PyTorch's generators follows.
    pub fn release(&self) -> Result<torch::Release> {
        match self {
            Self::TorchCuda(rng) => Ok(rng.release()),
            Self::TorchCpu(rng) => Ok(rng.release()),
            _ => Err(self.only_in_torch("release of PyTorch")),
        }
    }

    /// The bytes of PyTorch's `get_state`.
    pub fn rng_state(&self) -> Result<Vec<u8>> {
        match self {
            Self::TorchCuda(rng) => Ok(rng.rng_state()?.into()),
            Self::TorchCpu(rng) => Ok(rng.rng_state().into()),
            _ => Err(self.only_in_torch("state in PyTorch's form")),
        }
    }

    /// PyTorch's `set_state`.
    pub fn set_rng_state(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::TorchCuda(rng) => rng.set_rng_state(bytes),
            Self::TorchCpu(rng) => rng.set_rng_state(bytes),
            _ => Err(self.only_in_torch("state in PyTorch's form")),
        }
    }

    fn only_in_torch(&self, what: &'static str) -> Error {
        let owner = match self {
            Self::Curand(_) => "cuRAND",
            Self::TorchCuda(_) | Self::TorchCpu(_) => "PyTorch",
            Self::Rocrand(_) => "rocRAND",
            Self::Paddle(_) => "Paddle",
            Self::Cutlass4(_) => "CUTLASS",
        };
        let generator = format!("{owner}'s generator");
        Error::Unsupported { generator, what }
    }
}
