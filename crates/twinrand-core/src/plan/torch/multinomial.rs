//! Weighted draws without replacement, as a race: each class gets the score weight / noise, with
//! exponential noise, and the highest scores win (Efraimidis and Spirakis, IPL 97(5), 2006).

use core::num::NonZeroU32;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::DType;
use crate::math::Real;
use crate::plan::any_span::{AnySpan, rounded_to};
use crate::plan::{Elementwise, Span};

/// Looks at fewer than 2^32 weights. Its words are zero at first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CheckWeights {
    pub weights: AnySpan,
    /// One word: the complement of the index of the first weight that is negative or not finite.
    pub first_fault: Span<u32>,
    /// A word for each row: whether it has a positive weight.
    pub live_rows: Span<u32>,
    pub classes: NonZeroU32,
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
    /// Whether the weight before this one has already marked the row, which spares its word a crowd.
    ///
    /// # Safety
    /// As [`Elementwise::item`].
    #[inline(always)]
    unsafe fn follows_positive(&self, index: u64) -> bool {
        // SAFETY: the caller's promise; a weight that is not first in its row has one before it.
        index as u32 % self.classes != 0 && unsafe { self.weights.read::<f64>(index - 1) } > 0.0
    }
}

/// Turns weights and noise of one float type into sort keys that grow with the score.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Score {
    pub weights: AnySpan,
    pub noise: AnySpan,
    pub keys: Span<u64>,
}

impl Score {
    /// # Safety
    /// As [`Elementwise::item`].
    #[inline(always)]
    unsafe fn score<R: Real>(&self, index: u64) -> f64 {
        // SAFETY: the caller's promise.
        let score = unsafe { self.weights.read::<R>(index) / self.noise.read::<R>(index) };
        rounded_to(self.weights.dtype, score).to_f64()
    }
}

impl Elementwise for Score {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.keys.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let score = match self.weights.dtype {
                DType::F64 => self.score::<f64>(index),
                _ => self.score::<f32>(index),
            };
            // As in PyTorch, NaN beats every number, and the two zeros tie.
            let key = if score.is_nan() {
                u64::MAX
            } else if score < 0.0 {
                !score.to_bits()
            } else {
                score.to_bits() | 1 << 63
            };
            self.keys.write(index, key);
        }
    }
}

/// Copies the first `samples` of each row's sorted classes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Winners {
    pub sorted: Span<u32>,
    pub out: Span<i64>,
    pub classes: u32,
    pub samples: NonZeroU32,
}

impl Elementwise for Winners {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        let (row, place) = (index as u32 / self.samples, index as u32 % self.samples);
        // SAFETY: the caller's promise.
        unsafe {
            self.out.write(
                index,
                self.sorted.read((row * self.classes + place).into()).into(),
            )
        }
    }
}
