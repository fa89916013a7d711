//! CUTLASS 1.x's fills and elementwise operations on strided tensors.

mod elementwise;
mod random;
mod strided;

pub use elementwise::{Combine, Constant, Convert, Differs, HasZero, Linear, Operation};
pub use random::{InChunks, ManyGaps, RandomFill, Scale};
pub use strided::{Kind, Scalar, Strided};
