//! PyTorch's CUDA random numbers, as of 2.11, for any card.

mod generator;
mod samplers;
#[allow(dead_code, reason = "the fills come next")]
mod stream;

pub use generator::{Generator, State};
