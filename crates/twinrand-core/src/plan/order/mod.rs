//! Which Philox draw lands at which index, in the frameworks' kernels.

pub mod grid;
pub mod key;
pub mod sample;
