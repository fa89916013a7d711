//! The sorts, samplers and sequences that several families share.

pub mod bernoulli;
pub mod multinomial;
pub mod permutation;
pub mod sample;
pub mod sequence;
pub mod sort;
pub mod weights;
pub mod zip;
