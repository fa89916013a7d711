//! Samplers that read as many words as they need, from one element's own Philox subsequence.
//!
//! Each loop has a way out that depends on the draws alone, or is bounded, so no parameter can hang it.
//!
//! This module serves `twinrand` and its kernels. It is not part of the stable API.

mod beta;
mod binomial;
mod gamma;
mod poisson;
pub mod poisson_estimate;
pub mod poisson_rounds;

pub use beta::{beta, try_beta};
pub use binomial::binomial;
pub(crate) use binomial::stirling_tail;
pub use gamma::{
    FirstDraws, FirstRoundOfGamma, first_round_of_scaled_gamma, scaled_gamma, standard_gamma,
};
pub use poisson::{megengine_unfused, poisson, try_poisson};

use crate::device::State;
use crate::engine::Philox;

type Rng = State<Philox>;

/// MegEngine's uniform in [0, 1): cuRAND's, with 1 moved to 0.
#[inline(always)]
fn below_one(uniform: f32) -> f32 {
    if uniform < 1.0 { uniform } else { 0.0 }
}

#[inline(always)]
fn uniform_below_one(rng: &mut Rng) -> f32 {
    below_one(rng.uniform())
}
