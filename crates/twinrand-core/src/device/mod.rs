//! cuRAND's device API, for your own kernel and for ordinary CPU code alike.
//!
//! The values are those of CUDA code built with nvcc's default flags. [`State`]'s `fast_` methods
//! have the normals of `--use_fast_math`.

pub(crate) mod poisson;
pub mod rocrand;
mod sobol;
mod state;

pub use poisson::Proposal;
pub use sobol::Sobol;
pub use state::State;
