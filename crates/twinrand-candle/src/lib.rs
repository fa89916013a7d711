//! candle tensors with PyTorch's exact random numbers, or those of candle's CUDA device, on any device.
//!
//! ```
//! use candle_core::{DType, Device};
//! use twinrand_candle::{Generator, Platform};
//!
//! let device = Device::cuda_if_available(0)?;
//! let mut rng = Generator::torch_cpu(&device, 42, Platform::Linux)?; // torch.manual_seed(42)
//! let noise = rng.randn(3, DType::F32)?; // torch.randn(3).to(device)
//! assert_eq!(format!("{:.4?}", noise.to_vec1::<f32>()?), "[0.3367, 0.1288, 0.2345]");
//! # Ok::<(), candle_core::Error>(())
//! ```
//!
//! With the feature `cuda`, a CUDA device's tensors are filled in place, on candle's own CUDA stream. For
//! Metal, or without the feature, the CPU makes the same bytes and candle copies them.

mod candle_stream;
mod generator;
mod storage;

pub use generator::Generator;
pub use twinrand::any::State;
pub use twinrand::torch::{Platform, Release, Request, init};
pub use twinrand::{self, Card};

/// Their examples run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../../../docs/candle.md")]
mod manual {}
