//! Dropout.

use crate::Float;
use crate::math::Real;
use crate::plan::order::grid::Zip;
use crate::transform::Vendor;

/// PyTorch's fused dropout.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Dropout<E: Float> {
    /// An element is kept if its word is below this.
    kept_words: u32,
    scale: E::Real,
    /// Whether the input is handed on as it is, with its NaNs' payloads.
    copies: bool,
}

impl<E: Float> Dropout<E> {
    pub const IDENTITY: Self = Self {
        kept_words: u32::MAX,
        scale: E::Real::ONE,
        copies: true,
    };

    /// Drops an element with probability `p`. With 1, every element is multiplied by zero.
    pub fn new(vendor: Vendor, p: f64) -> Self {
        let keep = E::Real::from_f64(1.0 - p);
        Self {
            kept_words: vendor.words_below(keep.to_f64()),
            scale: E::Real::from_f64(if p < 1.0 { 1.0 / keep.to_f64() } else { 0.0 }),
            copies: false,
        }
    }
}

impl<E: Float> Zip for Dropout<E> {
    type In = E;
    type Out = E;

    #[inline(always)]
    fn zip(&self, input: E, word: u32) -> (E, bool) {
        let kept = word < self.kept_words;
        let factor = if kept { E::Real::ONE } else { E::Real::ZERO };
        let value = E::narrow(input.widen() * factor * self.scale);
        (if self.copies { input } else { value }, kept)
    }
}
