//! The operators that take a tensor of parameters.

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::key::KeySource;
use twinrand_core::plan::order::sample::{self, Sample};

use super::require_elements;
use super::stream::Stream;
use crate::backend::Plan;
use crate::{Backend, Float, Memory, Result};

philox_operator! {
    /// `GammaRNG`.
    Gamma
}

impl<B: Backend> Gamma<B> {
    /// Gamma variates, each with its own shape and scale.
    ///
    /// The values are not checked. A shape that is not positive gives 0. Otherwise a NaN gives NaN, and
    /// an infinity acts as a factor.
    ///
    /// # Errors
    /// Unless all three have one length, from 1 to 2^32 - 1.
    pub fn fill<T: Float<Real = f32>>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        shape: &(impl Memory<B, T> + ?Sized),
        scale: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let device = &self.stream.device;
        let (out, shape, scale) = (
            device.writable(out)?,
            device.readable(shape)?,
            device.readable(scale)?,
        );
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.gamma(out.into(), shape.into(), scale.into()) }
    }
}

philox_operator! {
    /// `BetaRNG`.
    Beta
}

impl<B: Backend> Beta<B> {
    /// Beta variates, each with its own parameters.
    ///
    /// The values are not checked. A parameter that is not positive gives 0. Otherwise a NaN or an
    /// infinite `alpha` gives NaN, and an infinite `beta` gives 0.
    ///
    /// # Errors
    /// Unless all three have one length, from 1 to 2^32 - 1.
    pub fn fill<T: Float<Real = f32>>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        alpha: &(impl Memory<B, T> + ?Sized),
        beta: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let device = &self.stream.device;
        let (out, alpha, beta) = (
            device.writable(out)?,
            device.readable(alpha)?,
            device.readable(beta)?,
        );
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.beta(out.into(), alpha.into(), beta.into()) }
    }
}

philox_operator! {
    /// `PoissonRNG`.
    Poisson
}

impl<B: Backend> Poisson<B> {
    /// Poisson counts, each with its own rate, rounded to `T`.
    ///
    /// The values are not checked. A negative or NaN rate gives 0, and counts stop at 2^32 - 1. An
    /// infinite rate gives that or 2^31, at random.
    ///
    /// # Errors
    /// Unless both have one length, from 1 to 2^32 - 1.
    pub fn fill<T: Float<Real = f32>>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        rate: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let device = &self.stream.device;
        let (out, rate) = (device.writable(out)?, device.readable(rate)?);
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.poisson(out.into(), rate.into()) }
    }
}

/// Each method needs live spans of one float type on the stream's device, and `out` to itself.
impl Stream {
    unsafe fn gamma(&mut self, out: AnySpan, shape: AnySpan, scale: AnySpan) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.sample::<sample::ScaledGamma>(
                out,
                &[("the shape", shape), ("the scale", scale)],
                16,
            )
        }
    }

    unsafe fn beta(&mut self, out: AnySpan, alpha: AnySpan, beta: AnySpan) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.sample::<sample::Beta>(out, &[("alpha", alpha), ("beta", beta)], 32) }
    }

    unsafe fn poisson(&mut self, out: AnySpan, rate: AnySpan) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.sample::<sample::MegEnginePoisson>(out, &[("the rate", rate)], 20) }
    }

    unsafe fn sample<S>(
        &mut self,
        out: AnySpan,
        parameters: &[(&'static str, AnySpan)],
        words: u64,
    ) -> Result<()>
    where
        Each<Sample<S>>: Plan,
    {
        self.device.refuse_capture()?;
        require_elements(out.len)?;
        let plan = crate::sample::plan::<S>(KeySource::by_value(self.key), out, parameters)?;
        // SAFETY: the caller's promise, and the lengths agree.
        unsafe { self.device.run(&plan)? };
        self.advance(words);
        Ok(())
    }
}
