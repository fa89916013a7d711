//! The vector width of PyTorch's fused dropout.

use super::Release;
use crate::Float;

/// How many elements a thread of PyTorch's dropout takes at a time, which decides the mask.
///
/// PyTorch derives it from the input's type, length and address. Here it is a parameter, so that the
/// address of your memory changes nothing. [`aligned`](Self::aligned) gives the choice of release 2.11 on an NVIDIA
/// card, and [`Generator::dropout_width`](super::Generator::dropout_width) that of any release, card and address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorWidth {
    /// For an odd length or address, and for an input that is not dense.
    One = 1,
    /// The usual one for `f64`.
    Two = 2,
    /// The usual one for `f32`, and for `f64` on an AMD card.
    Four = 4,
    /// The usual one for `f16` and `bf16`.
    Eight = 8,
}

field!('a, Option<VectorWidth>, Integer, "1, 2, 4 or 8",
    Integer(1) => Some(Some(VectorWidth::One)), Integer(2) => Some(Some(VectorWidth::Two)),
    Integer(4) => Some(Some(VectorWidth::Four)), Integer(8) => Some(Some(VectorWidth::Eight)));

impl VectorWidth {
    /// PyTorch's choice for a tensor of `len` elements that has an allocation of its own, on an NVIDIA card.
    pub fn aligned<T: Float>(len: u64) -> Self {
        Release::default().dropout_width(T::DTYPE, len, 0)
    }
}
