//! The formulas of every twinrand stream, written once for the GPU and the CPU.
//!
//! The crate is `no_std` and allocates nothing, so the same code compiles into your own Rust kernel
//! and into ordinary CPU code, and gives the same bits in both.
//!
//! ```
//! use twinrand_core::device::State;
//!
//! let mut rng = State::philox(1234, 5, 7); // curand_init(1234, 5, 7, &state)
//! assert_eq!(rng.word(), 0x72c2_6332); // curand(&state)
//! let z = rng.normal(); // curand_normal(&state)
//! # assert!(z.is_finite());
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | [`device`] | cuRAND's device API |
//! | [`engine`] | state to words |
//! | [`transform`] | words to values |
//! | [`math`] | CUDA's math routines and the GPU's approximate instructions |
//! | [`fused`] | the draws inside PyTorch's fused kernels |
//! | [`paddle`] | Paddle's fill, for any distribution and transform |
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(asm_experimental_arch, core_float_math)
)]

#[cfg(any(feature = "std", test))]
extern crate std;

pub mod device;
mod element;
pub mod engine;
pub mod fused;
pub mod math;
pub mod paddle;
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod sampler;
pub mod transform;

#[doc(hidden)]
pub use element::{Class, FloatType};
pub use element::{DType, Element, Float, Storable};
pub use half::{bf16, f16};
