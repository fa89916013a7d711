//! The check of a tensor of weights.

use core::num::NonZeroU32;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::any_span::FloatSpan;
use super::{Elementwise, Footprint, Held, Span};

/// Looks at fewer than 2^32 weights. Its words are zero at first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CheckWeights {
    pub weights: FloatSpan,
    /// One word: the complement of the index of the first weight that is negative or not finite.
    pub first_fault: Span<u32>,
    /// A word for each row: whether it has a positive weight.
    pub live_rows: Span<u32>,
    pub classes: NonZeroU32,
}

// SAFETY: the items are the weights, every row has a word, and `first_fault` is one word.
unsafe impl Footprint for CheckWeights {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.weights)
            && memory.writes(self.first_fault)
            && memory.writes(self.live_rows)
            && self.first_fault.len == 1
            && self.live_rows.len == self.weights.len.div_ceil(self.classes.get().into())
    }
}

impl Elementwise for CheckWeights {
    const GRAIN: u64 = 1 << 15;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.weights.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: the index is a weight's, and one that is not first in its row has one before it. Each row has
        // a word, and the words are only used atomically.
        unsafe {
            let weight = self.weights.read::<f64>(index);
            if !(0.0..f64::INFINITY).contains(&weight) {
                AtomicU32::from_ptr(self.first_fault.start).fetch_max(!(index as u32), Relaxed);
            } else if weight > 0.0
                // A positive weight just before this one marks the row, so fewer threads write its word at once.
                && !(index as u32 % self.classes != 0 && self.weights.read::<f64>(index - 1) > 0.0)
            {
                let row = index as u32 / self.classes;
                AtomicU32::from_ptr(self.live_rows.at(row.into())).store(1, Relaxed);
            }
        }
    }
}
