//! cuRAND's exact random numbers, and those of the frameworks built on it, on a GPU or on any CPU.
//!
//! ```
//! use twinrand::{Cpu, curand};
//!
//! let mut rng = curand::Generator::philox(Cpu::new(), 1234); // or Cuda::new(0)?
//! let mut words = [0u32; 2];
//! rng.bits(&mut words)?; // curandGenerate
//! assert_eq!(words, [0x2090_b348, 0xda7c_f0ab]);
//!
//! let mut normals = vec![0.0f32; 1000];
//! rng.normal(&mut normals, 0.0, 1.0)?; // curandGenerateNormal
//! # Ok::<(), twinrand::Error>(())
//! ```
//!
//! A generator runs on a [`Backend`], [`Cpu`] or [`Cuda`], and fills that back end's [`Memory`].
//! Both give the same bytes. A call that returns an [`Error`] has written nothing and has not moved
//! the stream.
//!
//! # Features
//! - `cuda`: the GPU back end, through cust. Without it [`Cuda::new`] returns an error.
//! - `serde`: each module's `State` can be saved and loaded.

#[macro_use]
mod dispatch;

mod backend;
mod card;
mod cpu;
mod cuda;
mod error;
mod format;
mod memory;
mod permutation;
mod sample;
mod sort;

pub mod curand;
pub mod cutlass;
pub mod dgl;
pub mod fog;
pub mod megengine;
pub mod paddle;
#[doc(hidden)]
pub mod probe;
pub mod torch;

pub use backend::Backend;
pub use card::{Card, Preset};
pub use cpu::{Cpu, Isa};
pub use cuda::{Cuda, GpuInfo};
pub use error::{Error, Result};
pub use memory::{Buffer, Memory, Output, View, Window};
pub use twinrand_core::{DType, Element, Float, bf16, device, engine, f16, math, transform};

#[cfg(feature = "cuda")]
pub use cust;
