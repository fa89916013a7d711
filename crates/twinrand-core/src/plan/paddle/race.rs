//! What Paddle's [race](crate::plan::torch::multinomial) has of its own.

use core::num::NonZeroU32;
use core::sync::atomic::{AtomicU32, Ordering};

use crate::math::{Intrinsics, Real};
use crate::plan::any_span::FloatSpan;
use crate::plan::torch::multinomial::{key_of, proves_sound, proves_unsound};
use crate::plan::{Elementwise, Floatwise, Footprint, Held, Span};

/// Turns weights and noise into sort keys that grow with the score.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Scores {
    pub weights: FloatSpan,
    pub noise: FloatSpan,
    pub keys: Span<u64>,
}

// SAFETY: the items are the weights, and the other spans are as long.
unsafe impl Footprint for Scores {
    fn fits(&self, memory: &Held) -> bool {
        (memory.reads(self.weights) && memory.reads(self.noise) && memory.writes(self.keys))
            && self.noise.is_like(self.weights)
            && self.keys.len == self.weights.len
    }
}

impl Floatwise for Scores {
    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.weights
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        // SAFETY: the three spans have one length, which `index` is below.
        unsafe {
            let (weight, noise) = (self.weights.read::<R>(index), self.noise.read(index));
            // The noise of an `f64` can be -0, and a weight of 0 must not win by a NaN.
            let noise = if weight == R::ZERO {
                <R as Real>::ONE
            } else {
                noise
            };
            self.keys
                .write(index, key_of(self.weights.float, weight, noise));
        }
    }
}

/// Looks for a row with a weight that is not sound, or with fewer positive ones than `samples`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FindBadRow {
    pub weights: FloatSpan,
    /// The first `samples` keys of each row, as a descending sort leaves them: inverted.
    pub sorted: Span<u64>,
    pub classes: NonZeroU32,
    pub samples: NonZeroU32,
    /// One word, zero at first: the complement of the first such row.
    pub first_bad: Span<u32>,
}

// SAFETY: an item reads inside a whole row of two spans of one length, and `first_bad` is one word.
unsafe impl Footprint for FindBadRow {
    fn fits(&self, memory: &Held) -> bool {
        (memory.reads(self.weights) && memory.reads(self.sorted))
            && self.sorted.len == self.weights.len
            && self.samples <= self.classes
            && (memory.writes(self.first_bad) && self.first_bad.len == 1)
    }
}

impl Elementwise for FindBadRow {
    #[inline(always)]
    fn items(&self) -> u64 {
        (self.weights.len as u32 / self.classes).into()
    }

    #[inline(always)]
    unsafe fn item(&self, row: u64) {
        let [classes, samples] = [self.classes.get() as u64, self.samples.get() as u64];
        let first = row * classes;
        // SAFETY: every place is inside the row, and the word is only used atomically.
        unsafe {
            let is_positive = |place: u64| u64::from(self.weights.read::<f64>(place) > 0.0);
            // A score can underflow, so only a last winner of 0 makes it count the weights.
            let has_enough = proves_sound(!self.sorted.read(first + samples - 1))
                || (first..first + classes).map(is_positive).sum::<u64>() >= samples;
            if proves_unsound(!self.sorted.read(first)) || !has_enough {
                AtomicU32::from_ptr(self.first_bad.start)
                    .fetch_max(!(row as u32), Ordering::Relaxed);
            }
        }
    }
}
