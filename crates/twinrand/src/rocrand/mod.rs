//! rocRAND's host API, which is hipRAND's on an AMD card: integers and uniforms from Philox and XORWOW.
//!
//! ```
//! use twinrand::{Cpu, rocrand};
//!
//! let mut rng = rocrand::Generator::xorwow(Cpu::new(), 42);
//! let mut uniforms = vec![0.0f32; 1000];
//! rng.uniform(&mut uniforms)?; // rocrand_generate_uniform
//! # Ok::<(), twinrand::Error>(())
//! ```
//!
//! The device API is in [`device::rocrand`](crate::device::rocrand).

mod state;
mod stream;

use twinrand_core::device::rocrand::Uniform;
use twinrand_core::transform::Bits;

pub use state::{Kind, State};
use stream::Stream;

use crate::error::needs_amds_math;
use crate::memory::Workspace;
use crate::{AnyView, Device, Float, Memory, Result};

/// A `rocrand_generator` in the default ordering. Every fill serves a [`Window`](crate::Window) too.
///
/// The values are those of an output that is aligned to 16 bytes, wherever yours lies.
///
/// # Errors
/// Any call on a GPU fails if its output is on another GPU, during the capture of a CUDA graph, or if the
/// driver reports an error.
#[doc(alias("rocrand_generator", "hiprandGenerator_t"))]
#[derive(Debug)]
pub struct Generator {
    workspace: Workspace,
    stream: Stream,
}

requests! {
    /// An operator and its arguments, for [`Generator::fill`].
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Request {
        /// The generator's own words.
        Bits = bits -> U32,
        /// Values in (0, 1].
        Uniform = uniform -> F32,
        /// Refused, since it needs AMD's own math.
        Normal = normal -> F32 { mean: f64 = 0.0, std: f64 = 1.0 },
        /// Refused, since it needs AMD's own math.
        LogNormal = log_normal -> F32 { mean: f64 = 0.0, std: f64 = 1.0 },
        /// Refused, since it needs AMD's own math.
        Poisson = poisson -> U32 { rate: f64 = 1.0 },
    }
}

impl Generator {
    /// `rocrand_create_generator`, and then `rocrand_set_seed`. Without that call, rocRAND's seed is 0.
    pub fn new(device: impl Into<Device>, kind: Kind, seed: u64) -> Self {
        Self {
            workspace: Workspace::new(device.into()),
            stream: Stream::new(kind, seed),
        }
    }

    /// `ROCRAND_RNG_PSEUDO_PHILOX4_32_10`.
    pub fn philox(device: impl Into<Device>, seed: u64) -> Self {
        Self::new(device, Kind::Philox, seed)
    }

    /// `ROCRAND_RNG_PSEUDO_XORWOW`, which is the default generator.
    pub fn xorwow(device: impl Into<Device>, seed: u64) -> Self {
        Self::new(device, Kind::Xorwow, seed)
    }

    /// A generator that goes on from `state`.
    ///
    /// # Errors
    /// If the state was loaded from a damaged file.
    pub fn resume(device: impl Into<Device>, state: &State) -> Result<Self> {
        Ok(Self {
            workspace: Workspace::new(device.into()),
            stream: Stream::resume(state)?,
        })
    }

    /// The current position.
    pub fn state(&self) -> State {
        self.stream.state()
    }

    /// `rocrand_set_seed`: goes to the offset that was last set, in this seed's stream.
    #[doc(alias = "rocrand_set_seed")]
    pub fn set_seed(&mut self, seed: u64) {
        self.stream.restart(seed, self.stream.offset);
    }

    /// `rocrand_set_offset`: goes to the place after `offset` words.
    #[doc(alias = "rocrand_set_offset")]
    pub fn set_offset(&mut self, offset: u64) {
        self.stream.restart(self.stream.seed, offset);
    }

    /// Goes to the start of this seed's stream.
    pub fn seed(&mut self, seed: u64) {
        self.stream.restart(seed, 0);
    }

    /// `rocrand_generate`: 32 random bits in each element.
    #[doc(alias("rocrand_generate", "hiprandGenerate"))]
    pub fn bits(&mut self, out: &mut (impl Memory<u32> + ?Sized)) -> Result<()> {
        self.fill(Request::Bits, AnyView::new(out))
    }

    /// `rocrand_generate_uniform` and `rocrand_generate_uniform_double`: values in (0, 1].
    #[doc(alias("rocrand_generate_uniform", "hiprandGenerateUniform"))]
    pub fn uniform<T: Float<Real = T>>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
    ) -> Result<()> {
        self.fill(Request::Uniform, AnyView::new(out))
    }

    /// Runs any operator into memory of any type. The typed methods all come here.
    ///
    /// # Errors
    /// If the operator needs AMD's own math, or has no form for the output's type.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        let (name, dtype, call) = (request.name(), out.dtype(), &mut self.workspace.call());
        call.device().refuse_capture()?;
        let target = call.target(out)?;
        match request {
            Request::Bits => {
                with_dtype!(name, dtype, [u32], |_E| self.stream.run(call, Bits, target))
            }
            Request::Uniform => with_dtype!(name, dtype, [f32, f64], |E| {
                self.stream.run(call, Uniform::<E>::default(), target)
            }),
            Request::Normal { .. } | Request::LogNormal { .. } | Request::Poisson { .. } => {
                Err(needs_amds_math(name, dtype))
            }
        }
    }

    beside_fill!(Request, workspace);
}
