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
//! A Sobol generator fills whole points. With a seeded scramble, each seed is an independent replicate:
//!
//! ```
//! use twinrand::Cpu;
//! use twinrand::curand::{Generator, Kind, Ordering};
//!
//! let mut sobol = Generator::new(Cpu::new(), Kind::SeededSobol32)?;
//! sobol.set_dimensions(2)?;
//! sobol.set_ordering(Ordering::Interleaved)?;
//! let mut points = vec![[0.0f32; 2]; 4096];
//! for replicate in 0..8 {
//!     sobol.seed(replicate)?;
//!     sobol.uniform(points.as_flattened_mut())?;
//!     let inside = points.iter().filter(|[x, y]| x * x + y * y < 1.0).count();
//!     assert!((inside as f64 / 1024.0 - std::f64::consts::PI).abs() < 0.02);
//! }
//! # Ok::<(), twinrand::Error>(())
//! ```
//!
//! The device API, for one thread of your own kernel, is in [`device`](crate::device).

#[macro_use]
mod recipe;

mod algorithm;
mod device_states;
pub(crate) mod dialect;
pub(crate) mod directions;
mod generator;
pub(crate) mod installed;
mod kind;
pub(crate) mod lanes;
mod philox;
pub(crate) mod poisson;
mod poisson_tables;
mod positions;
mod request;
mod settings;
mod sobol;
mod state;
mod twister;
mod twister_lanes;

pub use device_states::xorwow_states;
pub(crate) use directions::MOST_DIMENSIONS;
pub use generator::Generator;
pub use kind::{Kind, Ordering};
pub use request::Request;
pub(crate) use sobol::check_dimensions;
pub use state::State;
