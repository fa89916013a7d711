//! The conversions of Sobol and the Twisters, which make each value from exactly one word.

use core::f64::consts::SQRT_2;
use core::marker::PhantomData;

use super::{Map, Transform, unit_f32};
use crate::engine::sobol::Word;
use crate::math::{Toolkit, erfcinv_of_uniform, erfcinvf_of_uniform, fma, sqrt};

/// A word of either width. A `u64` comes as its low half, then its high half.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Whole<W>(PhantomData<W>);

impl<W: Word> Transform for Whole<W> {
    type Value = W;
    const WORDS: usize = W::BITS / 32;
    const VALUES: usize = 1;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [W]) {
        values[0] = W::truncate(u64::from(words[0]) | u64::from(words[Self::WORDS - 1]) << 32);
    }
}

/// Applies a transform that takes one word of type `W` and makes one value.
#[inline(always)]
pub fn convert<W: Word, T: Transform>(transform: &T, word: W) -> T::Value {
    const { assert!(T::WORDS == W::BITS / 32 && T::VALUES == 1) };
    let word: u64 = word.into();
    let mut value = [T::Value::default()];
    transform.apply(&[word as u32, (word >> 32) as u32][..T::WORDS], &mut value);
    value[0]
}

#[inline(always)]
fn high_half<W: Word>(word: W) -> u32 {
    (word.into() >> (W::BITS - 32)) as u32
}

/// The leading bits that an `f64` can hold, and how many values they can take.
#[inline(always)]
fn significant<W: Word>(word: W) -> (u64, u64) {
    let bits = W::BITS.min(53);
    (word.into() >> (W::BITS - bits), 1 << bits)
}

/// `(step + within) / steps`, rounded once.
#[inline(always)]
fn fraction((step, steps): (u64, u64), within: f64) -> f64 {
    fma(step as f64, 1.0 / steps as f64, within / steps as f64)
}

/// A uniform in (0, 1].
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Unit<R>(PhantomData<R>);

impl<W: Word> Map<W> for Unit<f32> {
    type Out = f32;

    #[inline(always)]
    fn map(&self, word: W) -> f32 {
        unit_f32(high_half(word))
    }
}

impl<W: Word> Map<W> for Unit<f64> {
    type Out = f64;

    #[inline(always)]
    fn map(&self, word: W) -> f64 {
        fraction(significant(word), if W::BITS == 32 { 1.0 } else { 0.5 })
    }
}

/// A uniform in (0, 1): MT19937's `f64`, and what a Poisson search starts from.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct OpenUnit;

impl<W: Word> Map<W> for OpenUnit {
    type Out = f64;

    #[inline(always)]
    fn map(&self, word: W) -> f64 {
        fraction(significant(word), if W::BITS == 32 { 0.5 } else { 0.25 })
    }
}

/// MT19937's `f32` uniform in (0, 1]: [`OpenUnit`], rounded once. The others round the word first.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct NearestUnit;

impl Map<u32> for NearestUnit {
    type Out = f32;

    #[inline(always)]
    fn map(&self, word: u32) -> f32 {
        (2 * i64::from(word) + 1) as f32 * (1.0 / (1u64 << 33) as f32)
    }
}

/// A standard normal, by inverting its distribution function.
///
/// The upper half is mirrored onto the lower, where a uniform has more precision.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Quantile<R>(PhantomData<R>);

/// The argument of the inverse of erfc, and the factor that makes its result a normal.
#[inline(always)]
pub(super) fn mirrored_f32<W: Word>(word: W) -> (f32, f32) {
    let word = high_half(word);
    let (tail, scale) = if word > 1 << 31 {
        (!word, SQRT_2 as f32)
    } else {
        (word, -SQRT_2 as f32)
    };
    // Twice `unit_f32(tail)`.
    let step = 1.0 / (1u32 << 31) as f32;
    (fma(tail as f32, step, step / 2.0), scale)
}

/// As [`mirrored_f32`].
#[inline(always)]
pub(super) fn mirrored_f64<W: Word>(word: W) -> (f64, f64) {
    let (step, steps) = significant(word);
    let (tail, scale) = if step > steps / 2 {
        (steps - 1 - step, SQRT_2)
    } else {
        (step, -SQRT_2)
    };
    (fraction((tail, steps / 2), 0.5), scale)
}

impl<W: Word> Map<W> for Quantile<f32> {
    type Out = f32;

    #[inline(always)]
    fn map(&self, word: W) -> f32 {
        let (tail, scale) = mirrored_f32(word);
        scale * erfcinvf_of_uniform(Toolkit::Cuda13, tail)
    }
}

impl<W: Word> Map<W> for Quantile<f64> {
    type Out = f64;

    #[inline(always)]
    fn map(&self, word: W) -> f64 {
        let (tail, scale) = mirrored_f64(word);
        scale * erfcinv_of_uniform(tail)
    }
}

/// The `f32` [`Quantile`] of a cuRAND that CUDA 11 or 12 built. As a type of its own it costs the other nothing.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct QuantileOfCuda12;

impl<W: Word> Map<W> for QuantileOfCuda12 {
    type Out = f32;

    #[inline(always)]
    fn map(&self, word: W) -> f32 {
        let (tail, scale) = mirrored_f32(word);
        scale * erfcinvf_of_uniform(Toolkit::Cuda12_1, tail)
    }
}

/// MT19937's Poisson count for a large rate. The other generators work it out in `f64`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CoarsePoissonFromNormal {
    pub(super) deviation: f32,
    pub(super) rounding_rate: f32,
}

impl CoarsePoissonFromNormal {
    pub fn new(rate: f64) -> Self {
        Self {
            deviation: sqrt(rate as f32),
            rounding_rate: rate as f32 + 0.5,
        }
    }
}

impl Map<f32> for CoarsePoissonFromNormal {
    type Out = u32;

    #[inline(always)]
    fn map(&self, normal: f32) -> u32 {
        fma(self.deviation, normal, self.rounding_rate) as u32
    }
}
