//! The plans and transforms of PyTorch's operators.

pub mod bernoulli;
pub mod distributions;
pub mod dropout;
pub mod integers;
pub mod multinomial;
