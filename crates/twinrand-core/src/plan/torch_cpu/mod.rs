//! The draws of PyTorch's CPU generator, from `ATen/core/DistributionsHelper.h`, `TransformationHelper.h`
//! and `ATen/native/cpu/DistributionTemplates.h`.

pub mod distributions;
pub mod mkl;
pub mod normal;
pub mod samplers;
pub mod tensors;

use crate::engine::Mt19937;
use crate::math::{Real, fma};
use crate::plan::Held;
use crate::plan::order::sequence::{Draw, Words};

/// A uniform in [0, 1) from the *low* `digits` bits of a word, at most 24.
#[inline(always)]
pub fn unit(word: u32, digits: u32) -> f32 {
    let step = f32::from_bits(1f32.to_bits() - (digits << 23));
    (word & ((1 << digits) - 1)) as i32 as f32 * step
}

/// A uniform in [0, 1) from the low 53 bits of two words, the high one first. Nothing is rounded.
#[inline(always)]
pub fn unit_f64([high, low]: Words) -> f64 {
    let low = f64::from(low) * (1.0 / (1u64 << 53) as f64);
    f64::from(unit(high, 21)) + low
}

#[inline(always)]
fn multiply_add<R: Real>(fused: bool, a: R, b: R, c: R) -> R {
    if fused { fma(a, b, c) } else { a * b + c }
}

/// How a build converts an `f64` to the output's type. All go through `f32` to reach a 16-bit type, and so
/// round twice, but for Arm's `f16`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Narrowing {
    lost_bits: u64,
}

impl Narrowing {
    pub fn new(rounds_once: bool) -> Self {
        let beyond_f32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
        Self {
            lost_bits: (u64::from(rounds_once) << beyond_f32).saturating_sub(1),
        }
    }

    /// A number that a conversion through `f32` takes where this one takes `value`. Rounding to odd at
    /// `f32`'s last place leaves the second rounding all that it needs to know.
    #[inline(always)]
    pub fn prepare(self, value: f64) -> f64 {
        let (bits, lost) = (value.to_bits(), self.lost_bits);
        f64::from_bits((bits | ((bits & lost) + lost)) & !lost)
    }
}

/// A draw of `f64`s, with their way to the output's type.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Narrowed<D>(pub D, pub Narrowing);

// SAFETY: it reads what `D` does, and asks `D` to check that.
unsafe impl<D: Draw<Value = f64>> Draw for Narrowed<D> {
    type Value = f64;
    const WORDS: usize = D::WORDS;
    const PARTNER: usize = D::PARTNER;

    fn reads_within(&self, len: u64, memory: &Held) -> bool {
        self.0.reads_within(len, memory)
    }

    #[inline(always)]
    unsafe fn values(&self, words: [Words; 2], index: u64) -> [f64; 2] {
        // SAFETY: the inner draw's tensor is this one's.
        let [first, second] = unsafe { self.0.values(words, index) };
        [self.1.prepare(first), self.1.prepare(second)]
    }
}

/// `value * scale + shift`, which the compiler of a PyTorch build may have fused.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Scaling<R> {
    pub scale: R,
    pub shift: R,
    pub fused: bool,
}

impl<R: Real> Scaling<R> {
    #[inline(always)]
    pub fn apply(&self, value: R) -> R {
        multiply_add(self.fused, value, self.scale, self.shift)
    }
}

/// All that a draw can change in the generator, and the draws that are taken one at a time.
#[derive(Clone, Debug)]
pub struct Source {
    pub engine: Mt19937,
    /// The second of a pair of standard normals, until something takes it.
    pub spare_normal: Option<f64>,
}

impl Source {
    #[inline(always)]
    fn words(&mut self) -> Words {
        [self.engine.word(), self.engine.word()]
    }

    /// `random64`.
    #[inline(always)]
    pub fn wide_word(&mut self) -> u64 {
        let [high, low] = self.words();
        u64::from(high) << 32 | u64::from(low)
    }

    /// A uniform in [0, 1).
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        unit_f64(self.words())
    }

    /// A standard normal of the pair form.
    #[inline(always)]
    pub fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        let [first, second] = normal::standard_pair([self.words(), self.words()]);
        self.spare_normal = Some(second);
        first
    }
}
