//! The operators that take a tensor of parameters. Neither depends on the card.

use twinrand_core::plan::order::sample::Poisson;

use super::PhiloxCall;
use crate::ops::sample;
use crate::{AnyInput, AnyView, Result};

/// What `launch_poisson_cuda_kernel` and `launch_gamma_kernel` in `Distributions.cu` reserve, even for an empty tensor.
const POISSON_WORDS: u64 = 20;
pub(super) const GAMMA_WORDS: u64 = 10;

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

impl<'a> PhiloxCall<'a> {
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
