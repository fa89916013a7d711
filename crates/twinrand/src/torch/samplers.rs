//! The operators that take a tensor of parameters. Neither depends on the card.

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::sample::{Poisson, Sample, StandardGamma};

use super::Generator;
use super::stream::Stream;
use crate::backend::Plan;
use crate::{Backend, DType, Float, Memory, Result, sample};

impl<B: Backend> Generator<B> {
    /// `torch.poisson`: counts, each with its own rate, rounded to `T`.
    ///
    /// The values are not checked. A negative or NaN rate, on which PyTorch trips a device assertion,
    /// gives 0. Counts stop at 2^32 - 1. As in PyTorch, an infinite rate gives that or 2^31, at random.
    ///
    /// # Errors
    /// Unless both have one length, below 2^32.
    pub fn poisson<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        rate: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let device = &self.stream.device;
        let (out, rate) = (device.writable(out)?, device.readable(rate)?);
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.poisson(out.into(), rate.into()) }
    }

    /// `torch._standard_gamma`, which is behind `Gamma`, `Beta` and `Dirichlet` in
    /// `torch.distributions`: gamma variates of scale 1, each with its own shape.
    ///
    /// As in PyTorch, the values are not checked, and no result is below `T`'s least normal number,
    /// which is what a shape of 0 gives. NaN gives NaN and infinity gives infinity. A shape below -2/3
    /// gives NaN, and other negative ones give PyTorch's meaningless numbers.
    ///
    /// # Errors
    /// Unless both have one length, below 2^32.
    pub fn standard_gamma<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        shape: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let device = &self.stream.device;
        let (out, shape) = (device.writable(out)?, device.readable(shape)?);
        // SAFETY: the memory is on this device, and borrowed for the call.
        unsafe { self.stream.standard_gamma(out.into(), shape.into()) }
    }
}

/// Each method needs live spans of one float type on the stream's device, and `out` to itself.
impl Stream {
    unsafe fn poisson(&mut self, out: AnySpan, rate: AnySpan) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.sample::<Poisson>(out, ("the rate", rate), 20) }
    }

    unsafe fn standard_gamma(&mut self, out: AnySpan, shape: AnySpan) -> Result<()> {
        let (shape, words) = (("the shape", shape), 10);
        // SAFETY: the caller's promise.
        unsafe {
            match out.dtype {
                DType::F64 => self.sample::<StandardGamma<f64>>(out, shape, words),
                _ => self.sample::<StandardGamma<f32>>(out, shape, words),
            }
        }
    }

    /// PyTorch reserves a fixed number of `words`, even for an empty tensor.
    unsafe fn sample<S>(
        &mut self,
        out: AnySpan,
        parameter: (&'static str, AnySpan),
        words: u64,
    ) -> Result<()>
    where
        Each<Sample<S>>: Plan,
    {
        let plan = sample::plan::<S>(self.key()?, out, &[parameter])?;
        // SAFETY: the caller's promise, and the lengths agree.
        unsafe { self.device.run(&plan)? };
        self.advance(words)
    }
}
