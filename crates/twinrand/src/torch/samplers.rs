//! The operators that take a tensor of parameters. Neither depends on the card.

use twinrand_core::plan::order::sample::Poisson;

use super::stream::Operation;
use super::{Generator, Request};
use crate::{AnyInput, AnyView, Backend, Float, Memory, Output, Result, sample};

/// What `launch_poisson_cuda_kernel` and `launch_gamma_kernel` in `Distributions.cu` reserve, even for an empty tensor.
const POISSON_WORDS: u64 = 20;
pub(super) const GAMMA_WORDS: u64 = 10;

impl<B: Backend> Generator<B> {
    /// `torch.poisson`: counts, each with its own rate, rounded to `T`. For a
    /// [`Window`](crate::Window), here and in `standard_gamma`, the tensor holds the window's part.
    ///
    /// A count `k` from 0 up has probability `e^-rate rate^k / k!`. The method is that of
    /// [`curand_poisson`](crate::device::State::poisson).
    ///
    /// The values are not checked. A negative or NaN rate, on which PyTorch trips a device assertion,
    /// gives 0. Counts stop at 2^32 - 1. As in PyTorch, an infinite rate gives that or 2^31, at random.
    ///
    /// # Errors
    /// Unless both have one length, below 2^32.
    #[doc(alias = "torch.poisson")]
    pub fn poisson<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        rate: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let rate = AnyInput::new(rate);
        self.fill(Request::Poisson { rate }, AnyView::new(out))
    }

    /// `torch._standard_gamma`, which is behind `Gamma`, `Beta` and `Dirichlet` in
    /// `torch.distributions`: gamma variates of scale 1, each with its own shape.
    ///
    /// The density is `x^(shape - 1) e^-x / Γ(shape)`, for `x` above 0. The method is Marsaglia and Tsang's
    /// (2000).
    ///
    /// As in PyTorch, the values are not checked, and no result is below `T`'s least normal number,
    /// which is what a shape of 0 gives. NaN gives NaN and infinity gives infinity. A shape below -2/3
    /// gives NaN, and other negative ones give PyTorch's meaningless numbers.
    ///
    /// # Errors
    /// Unless both have one length, below 2^32.
    #[doc(alias("_standard_gamma", "Gamma"))]
    pub fn standard_gamma<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        shape: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let alpha = AnyInput::new(shape);
        self.fill(Request::Gamma { alpha }, AnyView::new(out))
    }
}

/// Evaluates the body with `$sampler` naming the gamma sampler of this element type and release.
macro_rules! with_gamma {
    ($dtype:expr, $release:expr, |$sampler:ident| $body:expr) => {{
        use twinrand_core::math::Toolkit;
        use twinrand_core::plan::order::sample::StandardGamma;

        if $dtype == $crate::DType::F64 {
            type $sampler = StandardGamma<f64>;
            $body
        } else if $release.toolkit() == Toolkit::Cuda11 {
            type $sampler = StandardGamma<f32, true>;
            $body
        } else {
            type $sampler = StandardGamma<f32>;
            $body
        }
    }};
}
pub(super) use with_gamma;

impl<'a> Operation<'a> {
    pub fn poisson(&mut self, out: AnyView<'a>, rate: AnyInput<'a>) -> Result<u64> {
        sample::run_anywhere::<Poisson>(&mut self.call, self.key, out, &[("the rate", rate)])?;
        Ok(POISSON_WORDS)
    }

    pub fn standard_gamma(&mut self, out: AnyView<'a>, shape: AnyInput<'a>) -> Result<u64> {
        with_gamma!(out.dtype(), self.release, |Gamma| {
            sample::run_anywhere::<Gamma>(&mut self.call, self.key, out, &[("the shape", shape)])
        })?;
        Ok(GAMMA_WORDS)
    }
}
