//! Normals, by Box and Muller's method.
//!
//! PyTorch has two forms. A contiguous tensor of 16 elements or more is made in *blocks* of 16, in the
//! tensor's own precision (`normal_fill`): element j gives the radius and element j + 8 the angle. Any other
//! tensor is made of neighbouring *pairs*, in `f64` (`normal_distribution`).

use core::f64::consts::TAU;

use super::{Scaling, unit, unit_f64};
use crate::math::{cephes, fma, glibc, sqrt};
use crate::plan::order::sequence::{Draw, Words};
use crate::{Float, bf16, f16};

/// The elements of a block.
pub const BLOCK: u64 = 16;

/// The block form in `f32`. `FUSED` is as for [`cephes`]; the scaling is fused in every build.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BlockNormal<const FUSED: bool> {
    pub mean: f32,
    pub std: f32,
}

// SAFETY: it reads no memory.
unsafe impl<const FUSED: bool> Draw for BlockNormal<FUSED> {
    type Value = f32;
    const WORDS: usize = 1;
    const PARTNER: usize = BLOCK as usize / 2;

    #[inline(always)]
    unsafe fn values(&self, [first, second]: [Words; 2], _: u64) -> [f32; 2] {
        let digits = f32::MANTISSA_DIGITS;
        let radius = sqrt(-2.0 * cephes::log::<FUSED>(1.0 - unit(first[0], digits)));
        let (sin, cos) = cephes::sin_cos::<FUSED>(TAU as f32 * unit(second[0], digits));
        [
            fma(radius * cos, self.std, self.mean),
            fma(radius * sin, self.std, self.mean),
        ]
    }
}

/// The block form in `f32` over the C library, for builds without AVX2.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BlockNormalPortable(pub Scaling<f32>);

// SAFETY: it reads no memory.
unsafe impl Draw for BlockNormalPortable {
    type Value = f32;
    const WORDS: usize = 1;
    const PARTNER: usize = BLOCK as usize / 2;

    #[inline(always)]
    unsafe fn values(&self, [first, second]: [Words; 2], _: u64) -> [f32; 2] {
        let digits = f32::MANTISSA_DIGITS;
        let radius = sqrt(-2.0 * glibc::logf(1.0 - unit(first[0], digits)));
        let (sin, cos) = glibc::sin_cosf((TAU * f64::from(unit(second[0], digits))) as f32);
        [self.0.apply(radius * cos), self.0.apply(radius * sin)]
    }
}

/// A 16-bit float.
pub trait Half: Float<Real = f32> {
    const DIGITS: u32;
}

impl Half for f16 {
    const DIGITS: u32 = f16::MANTISSA_DIGITS;
}

impl Half for bf16 {
    const DIGITS: u32 = bf16::MANTISSA_DIGITS;
}

/// The block form in a 16-bit type up to release 2.11, which rounds after every step. It is not a rounded `f32` normal.
///
/// PyTorch calls the C library here. There are only 2048 arguments for each function, and on all of them
/// Cephes's result rounds to the same 16 bits.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BlockNormalHalf<E> {
    mean: E,
    std: E,
}

impl<E: Half> BlockNormalHalf<E> {
    pub fn new(mean: f32, std: f32) -> Self {
        Self {
            mean: E::narrow(mean),
            std: E::narrow(std),
        }
    }
}

// SAFETY: it reads no memory.
unsafe impl<E: Half> Draw for BlockNormalHalf<E> {
    type Value = f32;
    const WORDS: usize = 1;
    const PARTNER: usize = BLOCK as usize / 2;

    #[inline(always)]
    unsafe fn values(&self, [first, second]: [Words; 2], _: u64) -> [f32; 2] {
        #[inline(always)]
        fn round<E: Half>(value: f32) -> f32 {
            E::narrow(value).widen()
        }
        let log = round::<E>(cephes::log::<true>(1.0 - unit(first[0], E::DIGITS)));
        let radius = round::<E>(sqrt(-2.0 * log));
        let angle = round::<E>((TAU * f64::from(unit(second[0], E::DIGITS))) as f32);
        let (sin, cos) = cephes::sin_cos::<true>(angle);
        let (mean, std) = (self.mean.widen(), self.std.widen());
        [
            round::<E>(round::<E>(radius * round::<E>(cos)) * std) + mean,
            round::<E>(round::<E>(radius * round::<E>(sin)) * std) + mean,
        ]
    }
}

/// The block form in `f64`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BlockNormalDouble(pub Scaling<f64>);

// SAFETY: it reads no memory.
unsafe impl Draw for BlockNormalDouble {
    type Value = f64;
    const WORDS: usize = 2;
    const PARTNER: usize = BLOCK as usize / 2;

    #[inline(always)]
    unsafe fn values(&self, [first, second]: [Words; 2], _: u64) -> [f64; 2] {
        let radius = sqrt(-2.0 * glibc::log(1.0 - unit_f64(first)));
        let (sin, cos) = glibc::sin_cos(TAU * unit_f64(second));
        [self.0.apply(radius * cos), self.0.apply(radius * sin)]
    }
}

/// The standard normals of a pair. Here the angle is drawn first.
#[inline(always)]
pub fn standard_pair([first, second]: [Words; 2]) -> [f64; 2] {
    let radius = sqrt(-2.0 * glibc::log_of_complement(unit_f64(second)));
    let (sin, cos) = glibc::sin_cos(TAU * unit_f64(first));
    [radius * cos, radius * sin]
}

/// The pair form, for every type. With `LOG` it is `log_normal_`, which has no other.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PairNormal<const LOG: bool>(pub Scaling<f64>);

impl<const LOG: bool> PairNormal<LOG> {
    /// The value for a standard normal.
    #[inline(always)]
    pub fn value(&self, standard: f64) -> f64 {
        let normal = self.0.apply(standard);
        if LOG { glibc::exp(normal) } else { normal }
    }
}

// SAFETY: it reads no memory.
unsafe impl<const LOG: bool> Draw for PairNormal<LOG> {
    type Value = f64;
    const WORDS: usize = 2;
    const PARTNER: usize = 1;

    #[inline(always)]
    unsafe fn values(&self, words: [Words; 2], _: u64) -> [f64; 2] {
        let [first, second] = standard_pair(words);
        [self.value(first), self.value(second)]
    }
}
