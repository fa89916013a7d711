//! DGL's `SetSeed` and `Choice`, and a parallel `choice` of twinrand's own.
//!
//! [`Generator`] gives DGL's indices. DGL draws them one after another on the host, and so does it.
//! [`ParallelGenerator`] takes the same arguments and samples from the same distributions, as GPU
//! kernels or on all CPU cores, with the same bits on both.
//!
//! ```
//! use twinrand::Cpu;
//! use twinrand::dgl::{Engine, Generator, ParallelGenerator, Replacement};
//!
//! // dgl.seed(42); dgl.random.choice(1000, 5, replace=False)
//! let mut picks = [0i64; 5];
//! Generator::new(Cpu::new(), Engine::Pcg32, 42).choice(&mut picks, 1000, Replacement::Without)?;
//!
//! let mut rng = ParallelGenerator::new(Cpu::new(), 42); // or Cuda::new(0)?
//! rng.choice(&mut picks, 1 << 60, Replacement::Without)?; // it costs five samples, not 2^60
//!
//! let mut pair = [0i32; 2];
//! rng.weighted_choice(&mut pair, &[0.0f32, 2.5, 0.0, 0.1], Replacement::Without)?;
//! assert!(pair == [1, 3] || pair == [3, 1]);
//! # Ok::<(), twinrand::Error>(())
//! ```

mod arguments;
mod engine;
mod generator;
mod hash_order;
mod parallel;
mod serial;

pub use arguments::{Index, Replacement, Request, Weight};
pub use engine::Engine;
pub use generator::{Generator, State, gpu_generator};
pub use parallel::{ParallelGenerator, ParallelState};
