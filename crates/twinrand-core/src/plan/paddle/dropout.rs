//! Paddle's dropout.

use core::hint::select_unpredictable as select;

use crate::Float;
use crate::math::Real;
use crate::plan::order::grid::Zip;
use crate::transform::Vendor;

/// Unlike PyTorch's, it gives +0 for every element that it drops.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Dropout<E: Float> {
    /// An element is kept if its word is at most this, unless `drops_all`.
    last_kept_word: u32,
    drops_all: bool,
    scales: bool,
    scale: E::Real,
}

impl<E: Float> Dropout<E> {
    /// Drops an element with probability `p`, and if it `scales`, divides the others by `1 - p`.
    pub fn new(vendor: Vendor, p: f64, scales: bool) -> Self {
        let keep = 1.0 - p as f32;
        let last_kept = vendor.words_below(keep.into()).checked_sub(1);
        Self {
            // For 0, Paddle's Python hands the input on.
            last_kept_word: if p == 0.0 {
                u32::MAX
            } else {
                last_kept.unwrap_or(0)
            },
            drops_all: last_kept.is_none(),
            scales: scales && p != 0.0,
            scale: E::Real::from_f32(1.0 / keep),
        }
    }
}

impl<E: Float> Zip for Dropout<E> {
    type In = E;
    type Out = E;
    const ANY_OFFSET: bool = true;

    #[inline(always)]
    fn zip(&self, input: E, word: u32) -> (E, bool) {
        let kept = (word <= self.last_kept_word) & !self.drops_all;
        let value = select(self.scales, E::narrow(input.widen() * self.scale), input);
        (select(kept, value, E::default()), kept)
    }
}
