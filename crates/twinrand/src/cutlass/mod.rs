//! CUTLASS 1.x's test-tensor utilities: `TensorInitialize` and the operations beside it.
//!
//! ```
//! use twinrand::cutlass::{Layout, Streams, TensorViewMut};
//! use twinrand::{Card, Cpu, f16};
//!
//! // A 64 x 64 matrix with a leading dimension of 72, as CUTLASS fills it on an H100.
//! let cpu = Cpu::new(); // or Cuda::new(0)?
//! let mut memory = vec![f16::NAN; 64 * 72];
//! let mut a = TensorViewMut::new(&cpu, &mut memory, Layout::matrix(64, 64, 72))?;
//! a.uniform(Streams::new(2080, Card::H100_SXM), -4.0, 4.0, Some(0))?; // whole numbers
//!
//! // The same values as f32 in column-major order, and then with one block changed.
//! let mut other = vec![0.0f32; 64 * 64];
//! let mut b = TensorViewMut::new(&cpu, &mut other, Layout::strided(&[64, 64], &[1, 64])?)?;
//! b.copy_from(&a, &[0, 0])?;
//! b.region_mut(&[8, 8], &[16, 16])?.fill(0.5)?;
//!
//! assert_eq!(other[64], memory[1].to_f32());
//! assert!(memory[64..72].iter().all(|x| x.is_nan())); // padding is never written
//! # Ok::<(), twinrand::Error>(())
//! ```
//!
//! Besides what each method lists, any call on a GPU fails if two views are on different GPUs, if the
//! stream is being captured, or if the driver reports an error.

mod fills;
mod operations;
mod streams;
mod tensor;
mod view;

pub use fills::{Request, fill};
pub use streams::Streams;
pub use twinrand_core::plan::strided::Scalar;
pub use view::{TensorView, TensorViewMut};

pub use crate::memory::Layout;
