//! Which draw lands at which index, in the frameworks' kernels.

pub mod grid;
pub mod grid_map;
pub mod key;
pub mod round_robin;
pub mod sample;
pub mod sequence;
pub mod strands;
