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
//! A generator runs on a [`Device`], which is a [`Cpu`] or a [`Cuda`], and fills that device's [`Memory`].
//! Both give the same bytes. A call that returns an [`Error`] has
//! written nothing and has not moved the stream.
//!
//! Each typed method wraps its family's `fill`, which takes a [`request`] and an [`AnyView`] whose element
//! type is known only at run time. `sample` and `sample_vec` make new memory and fill it.
//!
//! # Features
//! - `cuda-dynamic`: the GPU back end, with the driver looked up when it is first needed. The program
//!   builds and starts on any machine.
//! - `cuda`: the same back end through cust, whose buffers and streams it then takes. It links the driver.
//!   With neither feature, [`Cuda::new`] returns an error.
//! - `cudarc`: `cuda-dynamic`, and cudarc's slices and views are [`Memory`]. Your own dependency on cudarc picks
//!   its CUDA version and how it links.
//! - `kernel`: `Backend::launch` runs a kernel of your own, written with `twinrand-kernel`, on either device.
//! - `ndarray`: ndarray's arrays and views are [`Memory`], and `fill_array` takes those with any strides.
//! - `serde`: each module's `State` can be saved and loaded.
#![cfg_attr(docsrs, feature(doc_cfg))]
// The build script says why.
#![cfg_attr(unoptimised, allow(deprecated))]

// Each group imports only from those above it, which `tests/layers.rs` checks.
#[macro_use]
mod dispatch;
mod error;

mod backend;

mod memory;

#[macro_use]
pub mod request;
mod state;

mod card;
mod ops;

pub mod curand;

pub mod cutlass;
pub mod cutlass4;
pub mod dgl;
pub mod fog;
pub mod megengine;
pub mod paddle;
pub mod rocrand;
pub mod torch;

pub mod any;

#[doc(hidden)]
pub mod internal;

pub use backend::Device;
pub use backend::cpu::{Cpu, Isa};
pub use backend::cuda::{Cuda, GpuInfo};
pub use card::{Card, Preset};
pub use error::{Error, Result};
#[cfg(feature = "ndarray")]
pub use memory::fill_array;
pub use memory::{
    AnyBuffer, AnyInput, AnyView, Backend, Buffer, Layout, Memory, Shard, View, Window,
};
#[cfg(feature = "kernel")]
pub use memory::{Argument, Arguments};
pub use twinrand_core::transform::Vendor;
pub use twinrand_core::{
    DType, Element, Float, Storable, bf16, device, engine, f16, math, transform,
};
#[cfg(feature = "kernel")]
pub use twinrand_kernel::cpu::{Kernel, Shape};
