//! The operators that take a tensor of parameters.

use twinrand_core::plan::order::key::KeySource;
use twinrand_core::plan::order::sample::{self, Sample};

use super::philox::PhiloxOperator;
use super::require_elements;
use crate::error::require_output_type;
use crate::memory::Runnable;
use crate::{AnyInput, AnyView, DType, Float, Memory, Result};

/// How far the `exec` of each `…RNGImpl` moves its offset.
const GAMMA_WORDS: u64 = 16;
const BETA_WORDS: u64 = 32;
const POISSON_WORDS: u64 = 20;

philox_operator! {
    /// `GammaRNG`.
    Gamma
}

impl Gamma {
    /// Gamma variates, each with its own shape and scale.
    ///
    /// The density is `x^(shape - 1) e^(-x / scale)`, normalised, for `x` above 0. The method is Marsaglia
    /// and Tsang's (2000).
    ///
    /// The values are not checked. A shape that is not positive gives 0. Otherwise a NaN gives NaN, and
    /// an infinity acts as a factor.
    ///
    /// # Errors
    /// Unless all three have one length, from 1 to 2^32 - 1.
    pub fn fill<T: Float<Real = f32>>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        shape: &(impl Memory<T> + ?Sized),
        scale: &(impl Memory<T> + ?Sized),
    ) -> Result<()> {
        self.stream.gamma(
            AnyView::new(out),
            AnyInput::new(shape),
            AnyInput::new(scale),
        )
    }
}

philox_operator! {
    /// `BetaRNG`.
    Beta
}

impl Beta {
    /// Beta variates, each with its own parameters.
    ///
    /// The density is `x^(alpha - 1) (1 - x)^(beta - 1)`, normalised, on [0, 1]. With both parameters below 1
    /// the method is Jöhnk's (1964), and otherwise `g / (g + h)` for two gamma variates.
    ///
    /// The values are not checked. A parameter that is not positive gives 0. Otherwise a NaN or an
    /// infinite `alpha` gives NaN, and an infinite `beta` gives 0.
    ///
    /// # Errors
    /// Unless all three have one length, from 1 to 2^32 - 1.
    pub fn fill<T: Float<Real = f32>>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        alpha: &(impl Memory<T> + ?Sized),
        beta: &(impl Memory<T> + ?Sized),
    ) -> Result<()> {
        self.stream
            .beta(AnyView::new(out), AnyInput::new(alpha), AnyInput::new(beta))
    }
}

philox_operator! {
    /// `PoissonRNG`.
    Poisson
}

impl Poisson {
    /// Poisson counts, each with its own rate, rounded to `T`.
    ///
    /// A count `k` from 0 up has probability `e^-rate rate^k / k!`. The method is that of
    /// [`curand_poisson`](crate::device::State::poisson).
    ///
    /// The values are not checked. A negative or NaN rate gives 0, and counts stop at 2^32 - 1. An
    /// infinite rate gives that or 2^31, at random.
    ///
    /// # Errors
    /// Unless both have one length, from 1 to 2^32 - 1.
    pub fn fill<T: Float<Real = f32>>(
        &mut self,
        out: &mut (impl Memory<T> + ?Sized),
        rate: &(impl Memory<T> + ?Sized),
    ) -> Result<()> {
        self.stream.poisson(AnyView::new(out), AnyInput::new(rate))
    }
}

impl PhiloxOperator {
    pub fn gamma(&mut self, out: AnyView, shape: AnyInput, scale: AnyInput) -> Result<()> {
        let tensors = [("the shape", shape), ("the scale", scale)];
        self.sample::<sample::ScaledGamma>(out, &tensors, GAMMA_WORDS)
    }

    pub fn beta(&mut self, out: AnyView, alpha: AnyInput, beta: AnyInput) -> Result<()> {
        self.sample::<sample::Beta>(out, &[("alpha", alpha), ("beta", beta)], BETA_WORDS)
    }

    pub fn poisson(&mut self, out: AnyView, rate: AnyInput) -> Result<()> {
        self.sample::<sample::MegEnginePoisson>(out, &[("the rate", rate)], POISSON_WORDS)
    }

    fn sample<S>(
        &mut self,
        out: AnyView,
        tensors: &[(&'static str, AnyInput)],
        words: u64,
    ) -> Result<()>
    where
        Sample<S>: Runnable,
    {
        require_output_type(
            "this sampler",
            out.dtype(),
            &[DType::F16, DType::BF16, DType::F32],
        )?;
        require_elements(out.len() as u64)?;
        self.operate(words, |operation| {
            let key = KeySource::by_value(operation.key);
            crate::ops::sample::run::<S>(&mut operation.call, key, out, tensors)
        })
    }
}
