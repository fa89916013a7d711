//! The plans of cuRAND's generators.

pub mod device_states;
pub mod draws;
pub mod lanes;
pub mod philox;
pub mod poisson;
pub mod probe;
pub mod runs;
pub mod sobol;
pub mod twister;
