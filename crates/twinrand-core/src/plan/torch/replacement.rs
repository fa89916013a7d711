//! Weighted draws with replacement: each is a uniform, looked up in the running sums of a row's shares.

use core::num::NonZeroU32;
use core::sync::atomic::{AtomicU32, Ordering};

use super::row_sums::Rows;
use crate::engine::Philox;
use crate::math::Intrinsics;
use crate::plan::any_span::{FloatSpan, rounded_to};
use crate::plan::order::key::KeySource;
use crate::plan::{Floatwise, Footprint, Held, Span};
use crate::transform::unit_f32;

/// The most rows of blocks in a launch. Further rows of weights take the same threads' next draws.
pub const GRID_ROWS: u32 = 65_535;

/// The threads in a block of `sampleMultinomialWithReplacement`.
const BLOCK: u32 = 128;

/// Stores each weight over its row's total.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Shares {
    pub weights: Rows,
    pub shares: FloatSpan,
    /// One word, zero at first: the complement of the first row whose total is infinite.
    pub first_overflow: Span<u32>,
}

// SAFETY: the items are the elements of `shares`, which is as long as the weights, and `first_overflow` is one
// word.
unsafe impl Footprint for Shares {
    fn fits(&self, memory: &Held) -> bool {
        self.weights.fits(memory)
            && (memory.writes(self.shares) && self.shares.is_like(self.weights.values))
            && (memory.writes(self.first_overflow) && self.first_overflow.len == 1)
    }
}

impl Floatwise for Shares {
    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.shares
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        // SAFETY: `index` is inside the matrix and is this item's share. The word is only used atomically.
        unsafe {
            let (share, total) = self.weights.share::<R>(index);
            self.shares.write(index, share);
            if total == R::from_f32(f32::INFINITY) {
                let row = index as u32 / self.weights.columns;
                AtomicU32::from_ptr(self.first_overflow.start).fetch_max(!row, Ordering::Relaxed);
            }
        }
    }
}

/// Draws `samples` classes from each row.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Picks {
    pub key: KeySource,
    pub weights: Rows,
    pub running_sums: FloatSpan,
    /// Below 2^31.
    pub samples: NonZeroU32,
    pub out: Span<i64>,
}

// SAFETY: `out` has `samples` elements for each row of weights, the running sums are as long as those, and a class
// stays below `columns`.
unsafe impl Footprint for Picks {
    fn fits(&self, memory: &Held) -> bool {
        let draws = u64::from(self.weights.count()) * u64::from(self.samples.get());
        (self.key.fits(memory) && self.weights.fits(memory))
            && memory.reads(self.running_sums)
            && self.running_sums.is_like(self.weights.values)
            && (memory.writes(self.out) && self.out.len == draws)
    }
}

impl Floatwise for Picks {
    const GRAIN: u64 = 1024;

    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.running_sums
    }

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        let (samples, classes) = (self.samples.get(), self.weights.columns.get());
        let (row, sample) = (index / u64::from(samples), index % u64::from(samples));
        let (row, sample) = (row as u32, sample as u32);
        // PyTorch numbers its threads in an `int`.
        let row_threads = samples.next_multiple_of(BLOCK);
        let thread = (row % GRID_ROWS)
            .wrapping_mul(row_threads)
            .wrapping_add(sample) as i32;
        let place = |class: u32| u64::from(row * classes + class);
        // SAFETY: `index` is this item's element of `out`, the matrix has its row, and every class below is one of
        // the row's.
        unsafe {
            let key = self.key.get();
            let [a, b, c, d] =
                Philox::block(key.seed, thread as u64, key.block((row / GRID_ROWS).into()));
            // Paddle's offset can lie inside a block.
            let [even, odd] = if key.offset & 2 == 0 { [a, b] } else { [c, d] };
            let word = if key.offset & 1 == 0 { even } else { odd };
            let uniform = rounded_to(self.running_sums.float, R::from_f32(unit_f32(word)));

            // Rounding can make the running sums fall, so another way to bisect could end elsewhere.
            let (mut low, mut high) = (0, classes);
            while low < high {
                let middle = low + (high - low) / 2;
                if self.running_sums.read::<R>(place(middle)) < uniform {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            let mut class = low.min(classes - 1);
            while class > 0 && self.weights.share::<R>(place(class)).0 == R::ZERO {
                class -= 1;
            }
            self.out.write(index, class.into());
        }
    }
}
