//! Samplers that read as many words as they need, from one element's own Philox subsequence.
//!
//! Each loop has a way out that depends on the draws alone, or is bounded, so no parameter can hang it.
//!
//! This module serves `twinrand` and its kernels. It is not part of the stable API.

mod beta;
mod binomial;
mod gamma;
mod poisson;
pub mod poisson_rounds;

pub use beta::beta;
pub use binomial::binomial;
pub(crate) use binomial::stirling_tail;
pub use gamma::{FirstRoundOfGamma, scaled_gamma, standard_gamma};
pub use poisson::{megengine_poisson, torch_poisson};

use crate::device::State;
use crate::engine::Philox;

type Rng = State<Philox>;

/// MegEngine's uniform in [0, 1): cuRAND's, with 1 moved to 0.
#[inline(always)]
fn uniform_below_one(rng: &mut Rng) -> f32 {
    let uniform = rng.uniform();
    if uniform < 1.0 { uniform } else { 0.0 }
}
