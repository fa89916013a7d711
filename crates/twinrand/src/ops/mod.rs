//! The sorts, samplers and sequences that several families share.

pub mod permutation;
pub mod sample;
pub mod sequence;
pub mod sort;
pub mod weights;
