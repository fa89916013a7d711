//! cuRAND's device API, for your own kernel and for ordinary CPU code alike.
//!
//! The values are those of CUDA code built with nvcc's default flags; `--use_fast_math` gives
//! others.

pub(crate) mod poisson;
mod sobol;
mod state;

#[doc(hidden)]
pub use poisson::Proposal;
pub use sobol::Sobol;
pub use state::State;
