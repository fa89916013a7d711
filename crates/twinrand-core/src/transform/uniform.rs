//! Words and uniforms. Every product here is exact, so no fusing could change a bit.

use core::marker::PhantomData;

use super::Transform;
use crate::math::fma;

const TWO_POW_M32: f64 = 1.0 / (1u64 << 32) as f64;
const TWO_POW_M53: f64 = 1.0 / (1u64 << 53) as f64;

/// cuRAND's f32 uniform in (0, 1]. The word is rounded to f32 first, so 1.0 does occur.
#[inline(always)]
pub fn unit_f32(word: u32) -> f32 {
    fma(word as f32, TWO_POW_M32 as f32, TWO_POW_M32 as f32 / 2.0)
}

/// cuRAND's f64 uniform in (0, 1], from two words that overlap in 11 bits.
#[inline(always)]
pub fn unit_f64(first: u32, second: u32) -> f64 {
    let bits = u64::from(first) ^ u64::from(second) << 21;
    fma(bits as f64, TWO_POW_M53, TWO_POW_M53 / 2.0)
}

/// The word itself.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Bits;

impl Transform for Bits {
    type Value = u32;
    const WORDS: usize = 1;
    const VALUES: usize = 1;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [u32]) {
        values[0] = words[0];
    }
}

/// A uniform in (0, 1]: an `f32` from one word, or an `f64` from two.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Uniform<R>(PhantomData<R>);

impl Transform for Uniform<f32> {
    type Value = f32;
    const WORDS: usize = 1;
    const VALUES: usize = 1;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [f32]) {
        values[0] = unit_f32(words[0]);
    }
}

impl Transform for Uniform<f64> {
    type Value = f64;
    const WORDS: usize = 2;
    const VALUES: usize = 1;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [f64]) {
        values[0] = unit_f64(words[0], words[1]);
    }
}

/// An `f64` uniform in (0, 1] from one word, so with 32 random bits.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct CoarseUniform;

impl Transform for CoarseUniform {
    type Value = f64;
    const WORDS: usize = 1;
    const VALUES: usize = 1;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [f64]) {
        values[0] = fma(words[0].into(), TWO_POW_M32, TWO_POW_M32);
    }
}
