//! The real-valued transforms of PyTorch's and Paddle's operators, named once for the kernels and the
//! library. In the aliases, `R` is `E`'s working type.
//!
//! This module is not part of the stable API.

use core::f32::consts::LN_2;
use core::marker::PhantomData;

use super::{Affine, Bits, Map, Narrow, Normal, Then, Uniform, unit_f32};
use crate::layout::curand::Rounded;
use crate::layout::grid::Zip;
use crate::math::{self, Real, ceil, sfu};
use crate::{Float, paddle};

/// The routines that the frameworks pick by type: CUDA's fast intrinsics for `f32`, and its accurate
/// functions for `f64`.
pub trait Intrinsics: Real {
    const HALF_EPSILON: Self;

    /// `ln(self)` for a value in [2^-64, 1].
    fn log_of_uniform(self) -> Self;
    /// `ln(1 - self)`.
    fn log_of_complement(self) -> Self;
    fn quick_exp(self) -> Self;
    /// The standard Cauchy quantile of a value in (0, 1].
    fn cauchy_quantile(self) -> Self;
}

impl Intrinsics for f32 {
    const HALF_EPSILON: f32 = f32::EPSILON / 2.0;

    /// `__logf` without its detour for subnormals.
    #[inline(always)]
    fn log_of_uniform(self) -> f32 {
        sfu::lg2_ftz(self) * LN_2
    }

    #[inline(always)]
    fn log_of_complement(self) -> f32 {
        math::fast_logf(1.0 - self)
    }

    #[inline(always)]
    fn quick_exp(self) -> f32 {
        math::fast_expf(self)
    }

    #[inline(always)]
    fn cauchy_quantile(self) -> f32 {
        let held = self.clamp(f32::EPSILON, 1.0 - f32::EPSILON);
        math::fast_tanf(core::f32::consts::PI * (held - 0.5))
    }
}

impl Intrinsics for f64 {
    const HALF_EPSILON: f64 = f64::EPSILON / 2.0;

    #[inline(always)]
    fn log_of_uniform(self) -> f64 {
        math::log_positive(self)
    }

    #[inline(always)]
    fn log_of_complement(self) -> f64 {
        math::log1p(-self)
    }

    #[inline(always)]
    fn quick_exp(self) -> f64 {
        math::exp(self)
    }

    #[inline(always)]
    fn cauchy_quantile(self) -> f64 {
        math::tan(core::f64::consts::PI * (self - 0.5))
    }
}

pub type TorchUniform<R, E> = Then<Uniform<R>, HalfOpen<E>>;
pub type TorchNormal<R, E> = Rounded<Then<Normal<R>, Affine<R>>, E>;
pub type TorchLogNormal<R, E> = Rounded<Then<Then<Normal<R>, Affine<R>>, QuickExp>, E>;
pub type TorchExponential<R, E> = Rounded<Then<Uniform<R>, PositiveExponential<R>>, E>;
pub type TorchCauchy<R, E> = Rounded<Then<Then<Uniform<R>, CauchyQuantile>, Affine<R>>, E>;
pub type TorchTrials<R> = Then<Uniform<R>, Trials<R>>;
pub type TorchBernoulli<U> = Then<Bits, Below<u32, U>>;
pub type TorchBernoulliDouble = Then<Uniform<f64>, Below<f64, u64>>;

pub type PaddleUniform<R> = Rounded<Then<Uniform<R>, paddle::Interval<R>>, R>;
pub type PaddleNormal<R, E> = Rounded<Then<Then<Normal<R>, HeldAs<E>>, Affine<R>>, E>;
pub type PaddleExponential<R> = Rounded<Then<Uniform<R>, paddle::Exponential<R>>, R>;

/// From (0, 1] to [low, high): whatever rounds to `high` in `E` becomes `low`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct HalfOpen<E: Float> {
    onto: Affine<E::Real>,
    high: E::Real,
    low: E,
}

impl<E: Float> HalfOpen<E> {
    pub fn new(low: E, high: E) -> Self {
        let (shift, high) = (low.widen(), high.widen());
        let scale = E::narrow(high - shift).widen();
        Self {
            onto: Affine { scale, shift },
            high,
            low,
        }
    }
}

impl<E: Float> Map<E::Real> for HalfOpen<E> {
    type Out = E;

    #[inline(always)]
    fn map(&self, uniform: E::Real) -> E {
        let value = Narrow::<E>::default().map(self.onto.map(uniform));
        if value.widen() == self.high {
            self.low
        } else {
            value
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct QuickExp;

impl<R: Intrinsics> Map<R> for QuickExp {
    type Out = R;

    #[inline(always)]
    fn map(&self, value: R) -> R {
        value.quick_exp()
    }
}

/// An exponential that is never zero, so that `multinomial` can divide by it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PositiveExponential<R> {
    factor: R,
}

impl<R: Real> PositiveExponential<R> {
    pub fn new(rate: R) -> Self {
        Self {
            factor: -R::ONE / rate,
        }
    }
}

impl<R: Intrinsics> Map<R> for PositiveExponential<R> {
    type Out = R;

    #[inline(always)]
    fn map(&self, uniform: R) -> R {
        let near_one = uniform >= R::ONE - R::HALF_EPSILON;
        let log = uniform.log_of_uniform();
        self.factor * core::hint::select_unpredictable(near_one, -R::HALF_EPSILON, log)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CauchyQuantile;

impl<R: Intrinsics> Map<R> for CauchyQuantile {
    type Out = R;

    #[inline(always)]
    fn map(&self, uniform: R) -> R {
        uniform.cauchy_quantile()
    }
}

/// The number of trials up to the first success: a geometric variate.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Trials<R> {
    log_of_failure: R,
}

impl<R: Intrinsics> Trials<R> {
    pub fn new(success: R) -> Self {
        Self {
            log_of_failure: success.log_of_complement(),
        }
    }
}

impl<R: Intrinsics> Map<R> for Trials<R> {
    type Out = R;

    #[inline(always)]
    fn map(&self, uniform: R) -> R {
        ceil(uniform.log_of_uniform() / self.log_of_failure)
    }
}

/// `one` for a draw below `limit`, else zero. `one` is the bits of a 1, so types of a size share a kernel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Below<D, U> {
    pub limit: D,
    pub one: U,
}

impl<D: Copy + PartialOrd + Send + Sync, U: Copy + Default + Send + Sync> Map<D> for Below<D, U> {
    type Out = U;

    #[inline(always)]
    fn map(&self, draw: D) -> U {
        if draw < self.limit {
            self.one
        } else {
            U::default()
        }
    }
}

/// How many words have an `f32` uniform below `p`, which is at most 1. The uniform grows with the word,
/// so a word can be compared with this and never converted.
pub fn words_below(p: f32) -> u32 {
    (0..32).rev().fold(0, |count, bit| {
        let more = count | 1 << bit;
        if unit_f32(more - 1) < p { more } else { count }
    })
}

/// Rounds to `E` and widens again, as Paddle does by keeping its draws in the tensor's type.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct HeldAs<E>(PhantomData<E>);

impl<E: Float> Map<E::Real> for HeldAs<E> {
    type Out = E::Real;

    #[inline(always)]
    fn map(&self, value: E::Real) -> E::Real {
        E::narrow(value).widen()
    }
}

/// As [`Below`], with a probability for each element. PyTorch's comparison is `<=` here.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AtMost<P, U> {
    pub one: U,
    /// Whether an `f64` probability stays one. It does only for an `f64` output.
    pub keeps_f64: bool,
    pub probability: PhantomData<P>,
}

impl<P: Float, U: Copy + Default + Send + Sync> Zip for AtMost<P, U> {
    type In = P;
    type Out = U;

    #[inline(always)]
    fn zip(&self, p: P, word: u32) -> (U, bool) {
        let (p, rounded) = (p.widen(), P::Real::from_f32(p.widen().to_f32()));
        let hit = P::Real::from_f32(unit_f32(word)) <= if self.keeps_f64 { p } else { rounded };
        (if hit { self.one } else { U::default() }, hit)
    }
}

/// PyTorch's fused dropout.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Dropout<E: Float> {
    keep: E::Real,
    scale: E::Real,
    /// Whether the input is handed on as it is, with its NaNs' payloads.
    copies: bool,
}

impl<E: Float> Dropout<E> {
    pub const IDENTITY: Self = Self {
        keep: E::Real::ONE,
        scale: E::Real::ONE,
        copies: true,
    };

    /// Drops an element with probability `p`. With 1, every element is multiplied by zero.
    pub fn new(p: f64) -> Self {
        let keep = E::Real::from_f64(1.0 - p);
        Self {
            keep,
            scale: E::Real::from_f64(if p < 1.0 { 1.0 / keep.to_f64() } else { 0.0 }),
            copies: false,
        }
    }
}

impl<E: Float> Zip for Dropout<E> {
    type In = E;
    type Out = E;

    #[inline(always)]
    fn zip(&self, input: E, word: u32) -> (E, bool) {
        let kept = E::Real::from_f32(unit_f32(word)) < self.keep;
        let factor = if kept { E::Real::ONE } else { E::Real::ZERO };
        let value = E::narrow(input.widen() * factor * self.scale);
        (if self.copies { input } else { value }, kept)
    }
}
