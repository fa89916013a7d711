//! MegEngine's CUDA random operators, as of 2021.
//!
//! Each operator is a type of its own, with its own seed and position. `docs/megengine.md` lists the
//! oddities that they keep.
//!
//! ```
//! use twinrand::{Cpu, megengine};
//!
//! let (shapes, scales) = ([0.5f32, 2.0, 9.0], [1.0; 3]);
//! let mut waits = [0.0; 3];
//! megengine::Gamma::new(Cpu::new(), 42).fill(&mut waits, &shapes, &scales)?;
//!
//! // Shuffle three rows of two, and put them back.
//! let batch = [10, 11, 20, 21, 30, 31];
//! let (mut shuffled, mut restored, mut rows) = ([0; 6], [0; 6], [0; 3]);
//! let mut shuffle = megengine::Shuffle::new(Cpu::new(), 42);
//! shuffle.forward(&mut shuffled, &mut rows, &batch)?;
//! shuffle.backward(&mut restored, &rows, &shuffled)?;
//! assert_eq!(restored, batch);
//! # Ok::<(), twinrand::Error>(())
//! ```
//!
//! # Errors
//! Besides what each method lists, any call on a GPU fails if its memory is on another GPU, if memory
//! runs out, during the capture of a CUDA graph, or if the driver reports an error.

#[macro_use]
mod philox;

mod any;
mod host;
mod permutation;
mod samplers;
mod shuffle;
mod state;

pub use any::{AnyOperator, Request};
pub use host::{Gaussian, Uniform};
pub use permutation::{Index, Permutation};
pub use samplers::{Beta, Gamma, Poisson};
pub use shuffle::Shuffle;
pub use state::State;

use crate::Result;
use crate::error::require;

/// MegEngine refuses an empty output, but for uniforms and shuffles.
fn require_elements(len: u64) -> Result<()> {
    require(len > 0, "the output's length", "at least 1", len)
}
