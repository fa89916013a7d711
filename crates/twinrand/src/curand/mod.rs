//! cuRAND's host API: the bytes of `curandGenerate…` on a GPU generator.
//!
//! ```
//! use twinrand::{Cpu, bf16, curand};
//!
//! let mut rng = curand::Generator::xorwow(Cpu::new(), 42);
//! let mut weights = vec![bf16::ZERO; 4097];
//! rng.normal(&mut weights, 0.0, 0.02)?;
//! # Ok::<(), twinrand::Error>(())
//! ```
//!
//! The device API, for one thread of your own kernel, is in [`device`](crate::device).

#[macro_use]
mod request;

mod generator;
mod kind;
mod lanes;
mod philox;
mod positions;
mod settings;
mod state;
mod states;
mod stream;

pub use generator::Generator;
pub use kind::{Kind, Ordering};
pub use state::State;
pub use states::xorwow_states;
