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

impl Footprint for CheckWeights {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.weights.bytes())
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
        // SAFETY: the caller's promise. The words are only used atomically.
        unsafe {
            let weight = self.weights.read::<f64>(index);
            if !(0.0..f64::INFINITY).contains(&weight) {
                AtomicU32::from_ptr(self.first_fault.start).fetch_max(!(index as u32), Relaxed);
            } else if weight > 0.0 && !self.follows_positive(index) {
                let row = index as u32 / self.classes;
                AtomicU32::from_ptr(self.live_rows.at(row.into())).store(1, Relaxed);
            }
        }
    }
}

impl CheckWeights {
    /// Whether the weight before this one is positive, and so marks the row. Then this one need not, and
    /// fewer threads write the row's word at once.
    ///
    /// # Safety
    /// As [`Elementwise::item`].
    #[inline(always)]
    unsafe fn follows_positive(&self, index: u64) -> bool {
        // SAFETY: the caller's promise; a weight that is not first in its row has one before it.
        index as u32 % self.classes != 0 && unsafe { self.weights.read::<f64>(index - 1) } > 0.0
    }
}
