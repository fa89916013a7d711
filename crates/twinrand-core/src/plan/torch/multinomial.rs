//! Weighted draws without replacement, as a race: each class gets the score weight / noise, with
//! exponential noise, and the highest scores win (Efraimidis and Spirakis, IPL 97(5), 2006).

use core::num::NonZeroU32;

use crate::FloatType;
use crate::math::Real;
use crate::plan::any_span::{FloatSpan, rounded_to};
use crate::plan::{Elementwise, Footprint, Held, Span};

/// Turns weights and noise of one float type into sort keys that grow with the score.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Score {
    pub weights: FloatSpan,
    pub noise: FloatSpan,
    pub keys: Span<u64>,
}

impl Footprint for Score {
    fn fits(&self, memory: &Held) -> bool {
        let serves = |span: FloatSpan| memory.reads(span.bytes()) && span.len == self.keys.len;
        serves(self.weights) && serves(self.noise) && memory.writes(self.keys)
    }
}

impl Score {
    /// # Safety
    /// As [`Elementwise::item`].
    #[inline(always)]
    unsafe fn score<R: Real>(&self, index: u64) -> f64 {
        // SAFETY: the caller's promise.
        let score = unsafe { self.weights.read::<R>(index) / self.noise.read::<R>(index) };
        rounded_to(self.weights.float, score).to_f64()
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
            let score = match self.weights.float {
                FloatType::F64 => self.score::<f64>(index),
                FloatType::F16 | FloatType::BF16 | FloatType::F32 => self.score::<f32>(index),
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

impl Footprint for Winners {
    fn fits(&self, memory: &Held) -> bool {
        let rows = self.out.len.div_ceil(self.samples.get().into());
        memory.reads(self.sorted)
            && memory.writes(self.out)
            && self.samples.get() <= self.classes
            && self.sorted.len == rows * u64::from(self.classes)
    }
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
