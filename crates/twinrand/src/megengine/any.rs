//! An operator that is chosen at run time.

use super::host::Host;
use super::philox::PhiloxOperator;
use crate::{AnyInput, AnyView, Device, Result};

requests! {
    /// An operator and its arguments, for [`AnyOperator::fill`]. The operator's own type has the details
    /// and the errors.
    #[derive(Debug)]
    pub enum Request<'a> {
        /// Values in (0, 1].
        Uniform = uniform -> F32,
        /// Normal values.
        Gaussian = normal -> F32 { mean: f32 = 0.0, std: f32 = 1.0 },
        /// Gamma variates, each with its own shape and scale.
        Gamma = gamma -> F32 { shape: AnyInput<'a>, scale: AnyInput<'a> },
        /// Beta variates, each with its own parameters.
        Beta = beta -> F32 { alpha: AnyInput<'a>, beta: AnyInput<'a> },
        /// Poisson counts, each with its own rate.
        Poisson = poisson -> F32 { rate: AnyInput<'a> },
        /// The numbers below the output's length, in a random order.
        Permutation = permutation -> I32,
        /// The input's rows in a random order, and in `indices`, of `i32`, where each came from.
        Shuffle = shuffle -> F32 { indices: AnyView<'a>, input: AnyInput<'a> },
    }
}

/// One of MegEngine's operators, of the kind that its requests name. In MegEngine each has a position of
/// its own, so keep one of these for each.
#[derive(Debug)]
pub struct AnyOperator {
    operators: Operators,
}

#[derive(Debug)]
struct Operators {
    host: Host,
    philox: PhiloxOperator,
}

impl AnyOperator {
    /// A new operator with this seed.
    pub fn new(device: impl Into<Device>, seed: u64) -> Self {
        let device: Device = device.into();
        let (host, philox) = (
            Host::new(device.clone(), seed),
            PhiloxOperator::new(device, seed),
        );
        Self {
            operators: Operators { host, philox },
        }
    }

    /// Sets `param().seed`. As in MegEngine, the position stays.
    pub fn set_seed_without_rewind(&mut self, seed: u64) {
        (self.operators.host.seed, self.operators.philox.key.seed) = (seed, seed);
    }

    /// The word of each Philox subsequence at which the next call starts. Uniforms and normals leave it.
    pub fn offset(&self) -> u64 {
        self.operators.philox.key.offset
    }

    /// Runs the operator into memory of any type.
    ///
    /// # Errors
    /// As the operator's own type, and if a tensor has a type that the operator does not take.
    pub fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        self.operators.fill(request, out)
    }

    beside_fill!(Request, operators);
}

impl Operators {
    fn fill(&mut self, request: Request, out: AnyView) -> Result<()> {
        let Self { host, philox } = self;
        match request {
            Request::Uniform => host.uniform(out),
            Request::Gaussian { mean, std } => host.gaussian(out, mean, std),
            Request::Gamma { shape, scale } => philox.gamma(out, shape, scale),
            Request::Beta { alpha, beta } => philox.beta(out, alpha, beta),
            Request::Poisson { rate } => philox.poisson(out, rate),
            Request::Permutation => philox.permutation(out, None),
            Request::Shuffle { indices, input } => philox.forward(out, indices, input, None),
        }
    }

    fn device(&self) -> &Device {
        self.philox.workspace.device()
    }

    fn move_to(&mut self, device: Device) -> Result<()> {
        self.host.move_to(device.clone())?;
        self.philox.workspace.move_to(device)
    }
}
