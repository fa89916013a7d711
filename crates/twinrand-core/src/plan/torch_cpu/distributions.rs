//! The draws that make one element at a time.

use core::f64::consts::PI;

use super::{Scaling, unit, unit_f64};
use crate::math::{Real, ceil, glibc};
use crate::plan::order::sequence::{Draw, Value, Words};
use crate::plan::torch::integers::Integers;
use crate::plan::{Held, Span};
use crate::transform::Transform;
use crate::{DType, Float};

/// Makes a [`Draw`] of a formula for one element that reads no memory.
macro_rules! draw {
    ($type:ty, $count:literal -> $value:ty, |$self:ident, $words:ident| $formula:expr) => {
        // SAFETY: it reads no memory.
        unsafe impl Draw for $type {
            type Value = $value;
            const WORDS: usize = $count;

            #[inline(always)]
            unsafe fn values(&$self, [$words, _]: [Words; 2], _: u64) -> [$value; 2] {
                [$formula; 2]
            }
        }
    };
}

/// The range of `uniform_`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Interval<R> {
    pub onto: Scaling<R>,
    /// A value from here on would be stored as the upper bound. It may be infinite.
    pub wraps_from: R,
    /// What such a value becomes.
    pub low: R,
}

impl<R: Real> Interval<R> {
    #[inline(always)]
    fn value(&self, uniform: R) -> R {
        let value = self.onto.apply(uniform);
        core::hint::select_unpredictable(value >= self.wraps_from, self.low, value)
    }
}

/// `uniform_` in `f16`, `bf16` or `f32`, from a uniform of `digits` bits.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Uniform {
    pub digits: u32,
    pub interval: Interval<f32>,
}

draw!(Uniform, 1 -> f32, |self, words| self.interval.value(unit(words[0], self.digits)));

/// `uniform_` in `f64`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct UniformDouble(pub Interval<f64>);

draw!(UniformDouble, 2 -> f64, |self, words| self.0.value(unit_f64(words)));

/// `exponential_`: -ln(1 - u) / rate.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Exponential {
    factor: f64,
}

impl Exponential {
    pub fn new(rate: f64) -> Self {
        Self {
            factor: -1.0 / rate,
        }
    }
}

draw!(Exponential, 2 -> f64, |self, words| self.factor * glibc::log_of_complement(unit_f64(words)));

/// `cauchy_`: tan(π (u - ½)), scaled.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cauchy(pub Scaling<f64>);

draw!(Cauchy, 2 -> f64, |self, words| self.0.apply(glibc::tan(PI * (unit_f64(words) - 0.5))));

/// `geometric_`: ⌈ln u / ln(1 - p)⌉.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Geometric {
    log_of_failure: f64,
}

impl Geometric {
    pub fn new(p: f64) -> Self {
        Self {
            log_of_failure: glibc::log_of_complement(p),
        }
    }
}

draw!(Geometric, 2 -> f64, |self, words| ceil(glibc::log(unit_f64(words)) / self.log_of_failure));

/// `bernoulli_` with a number.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Bernoulli {
    pub p: f64,
}

draw!(Bernoulli, 2 -> i64, |self, words| i64::from(unit_f64(words) < self.p));

/// `random_`, whose formula is that of PyTorch's CUDA generator.
// SAFETY: it reads no memory.
unsafe impl<const WORDS: usize> Draw for Integers<u64, WORDS> {
    type Value = i64;
    const WORDS: usize = WORDS;

    #[inline(always)]
    unsafe fn values(&self, [words, _]: [Words; 2], _: u64) -> [i64; 2] {
        let mut value = [0];
        self.apply(&words, &mut value);
        [value[0] as i64; 2]
    }
}

/// `bernoulli_` with a tensor of probabilities, whose type decides the width of the uniform.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BernoulliEach<P>(pub Span<P>);

// SAFETY: it reads only its one tensor, at `index`, and `reads_within` checks that.
unsafe impl<P: Float> Draw for BernoulliEach<P> {
    type Value = i64;
    const WORDS: usize = if matches!(P::DTYPE, DType::F64) { 2 } else { 1 };

    fn reads_within(&self, len: u64, memory: &Held) -> bool {
        memory.reads(self.0) && self.0.len == len
    }

    #[inline(always)]
    unsafe fn values(&self, [words, _]: [Words; 2], index: u64) -> [i64; 2] {
        let uniform = match Self::WORDS {
            1 => P::Real::from_f32(unit(words[0], f32::MANTISSA_DIGITS)),
            _ => P::Real::from_f64(unit_f64(words)),
        };
        // SAFETY: this is the draw's one tensor, which `index` is inside.
        [i64::from(uniform < unsafe { self.0.read(index) }.widen()); 2]
    }
}

/// The input times `kept` where [`Bernoulli`] with `keep` gives 1, and times `dropped` elsewhere.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Dropout<E: Float> {
    pub input: Span<E>,
    pub keep: f64,
    pub kept: E::Real,
    pub dropped: E::Real,
}

// SAFETY: it reads only its one tensor, at `index`, and `reads_within` checks that.
unsafe impl<E: Float<Real: Value>> Draw for Dropout<E> {
    type Value = E::Real;
    const WORDS: usize = 2;

    fn reads_within(&self, len: u64, memory: &Held) -> bool {
        memory.reads(self.input) && self.input.len == len
    }

    #[inline(always)]
    unsafe fn values(&self, [words, _]: [Words; 2], index: u64) -> [E::Real; 2] {
        let factor =
            core::hint::select_unpredictable(unit_f64(words) < self.keep, self.kept, self.dropped);
        // SAFETY: this is the draw's one tensor, which `index` is inside.
        [unsafe { self.input.read(index) }.widen() * factor; 2]
    }
}
