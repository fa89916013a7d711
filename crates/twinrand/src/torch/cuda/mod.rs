//! PyTorch's CUDA generator: Philox, with a subsequence for each thread that the card holds.

mod bernoulli;
mod binomial;
mod dropout;
mod fill;
mod generator;
mod multinomial;
mod noise;
mod pieces;
mod randperm;
mod rows;
mod samplers;
mod several;
mod state;
mod truncated;

use twinrand_core::plan::order::key::KeySource;

pub use generator::Generator;
pub use state::State;

use super::Release;
use crate::Card;
use crate::memory::{Call, Scratch, Zeros};

/// One call of an operator. It draws from `key` on, and leaves moving the stream to [`Generator::fill`](super::Generator::fill).
pub(in crate::torch) struct PhiloxCall<'a> {
    pub call: Call<'a>,
    pub card: Card,
    pub release: Release,
    pub key: KeySource,
    /// Where `randperm` and `multinomial` sort, and other operators keep what they draw on the way.
    pub scratch: &'a mut Scratch,
    /// Where weights with strides are copied.
    pub packed_weights: &'a mut Scratch,
    /// The leaders of a race that finishes by itself.
    pub zeros: &'a mut Zeros,
}
