//! Words and uniforms. Every product here is exact, so no fusing could change a bit.

use core::marker::PhantomData;

use super::Transform;
use crate::math::{Real, fma};

const TWO_POW_M32: f64 = 1.0 / (1u64 << 32) as f64;
const TWO_POW_M53: f64 = 1.0 / (1u64 << 53) as f64;

/// The maker of a GPU, whose library decides how words become uniforms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Vendor {
    /// cuRAND.
    #[default]
    Nvidia,
    /// rocRAND, which is what hipRAND calls on an AMD card.
    Amd,
}

impl Vendor {
    /// How many steps above 0 the least uniform lies.
    #[inline(always)]
    fn lift(self) -> f32 {
        match self {
            Self::Nvidia => 0.5,
            Self::Amd => 1.0,
        }
    }

    /// The f32 uniform in (0, 1] of a word.
    #[inline(always)]
    pub fn unit_f32(self, word: u32) -> f32 {
        let step = TWO_POW_M32 as f32;
        fma(word as f32, step, step * self.lift())
    }

    /// The f64 uniform in (0, 1] of two words. cuRAND lets 11 bits overlap, and rocRAND drops the second's.
    #[inline(always)]
    pub fn unit_f64(self, first: u32, second: u32) -> f64 {
        let used = match self {
            Self::Nvidia => u32::MAX,
            Self::Amd => u32::MAX << 11,
        };
        let bits = u64::from(first) ^ u64::from(second & used) << 21;
        fma(
            bits as f64,
            TWO_POW_M53,
            TWO_POW_M53 * f64::from(self.lift()),
        )
    }

    /// How many words have an `f32` uniform below `p`, which is at most 1. The uniform grows with the word,
    /// so a word can be compared with this and never converted.
    #[doc(hidden)]
    pub fn words_below(self, p: f64) -> u32 {
        (0..32).rev().fold(0, |count, bit| {
            let more = count | 1 << bit;
            let is_below = f64::from(self.unit_f32(more - 1)) < p;
            if is_below { more } else { count }
        })
    }
}

/// cuRAND's f32 uniform in (0, 1]. The word is rounded to f32 first, so 1.0 does occur.
#[inline(always)]
pub fn unit_f32(word: u32) -> f32 {
    Vendor::Nvidia.unit_f32(word)
}

/// cuRAND's f64 uniform in (0, 1], from two words that overlap in 11 bits.
#[inline(always)]
pub fn unit_f64(first: u32, second: u32) -> f64 {
    Vendor::Nvidia.unit_f64(first, second)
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

/// [`Uniform`] as either vendor's library makes it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct UniformOf<R> {
    vendor: Vendor,
    real: PhantomData<R>,
}

impl<R> UniformOf<R> {
    /// The uniform of this vendor.
    #[inline(always)]
    pub const fn new(vendor: Vendor) -> Self {
        let real = PhantomData;
        Self { vendor, real }
    }
}

impl<R: Real> Transform for UniformOf<R> {
    type Value = R;
    const WORDS: usize = size_of::<R>() / 4;
    const VALUES: usize = 1;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [R]) {
        values[0] = match Self::WORDS {
            1 => R::from_f32(self.vendor.unit_f32(words[0])),
            _ => R::from_f64(self.vendor.unit_f64(words[0], words[1])),
        };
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
