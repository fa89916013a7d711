//! The real-valued transforms of PyTorch's operators. `R` is `E`'s working type.

use core::hint::select_unpredictable;

pub use super::bracket::{TorchNormal, normal};
use super::integers::Truncate;
use crate::math::{Intrinsics, Real, ceil, fma};
use crate::transform::{Affine, Bits, Map, Narrow, Normal, Uniform, UniformOf, Vendor, unit_f32};
use crate::{DType, Float};

chains! {
    /// `uniform_kernel` in `DistributionTemplates.h`.
    pub fn uniform<R: Real, E: Float<Real = R>>(vendor: Vendor, low: f64, high: f64) -> TorchUniform {
        UniformOf<R> = UniformOf::new(vendor), HalfOpen<E> = HalfOpen::new(low, high),
    }

    /// `transformation::log_normal` in `TransformationHelper.h`, where the others below are too.
    pub fn log_normal<R: Real, E: Float<Real = R>>(mean: f64, std: f64) -> TorchLogNormal {
        Normal<R>, Affine<R> = Affine::rounded(mean, std), QuickExp, Narrow<E>,
    }

    pub fn exponential<R: Real, E: Float<Real = R>>(rate: f64) -> TorchExponential {
        Uniform<R>, PositiveExponential<R> = PositiveExponential::new(rate), Narrow<E>,
    }

    /// `exponential_kernel` from release 2.16 on, for every type but `f64`.
    pub fn fine_exponential<E: Float<Real = f32>>(rate: f64) -> TorchFineExponential {
        Bits, FineExponential<E> = FineExponential::new(rate),
    }

    pub fn cauchy<R: Real, E: Float<Real = R>>(median: f64, sigma: f64) -> TorchCauchy {
        Uniform<R>, CauchyQuantile, Affine<R> = Affine::rounded(median, sigma), Narrow<E>,
    }

    pub fn geometric<R: Intrinsics, E: Float<Real = R>>(p: f64) -> TorchGeometric {
        Uniform<R>, Trials<R> = Trials::new(p), Narrow<E>,
    }

    /// `geometric_` on a tensor of integers, which is worked out in `f32`.
    pub fn geometric_integers<U: Copy>(p: f64, signed: bool) -> TorchGeometricIntegers {
        Uniform<f32>, Trials<f32> = Trials::new(p), Truncate<U> = Truncate::new(signed),
    }
}

/// From (0, 1] to [low, high): whatever rounds to `high` in `E` becomes `low`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct HalfOpen<E: Float> {
    onto: Affine<E::Real>,
    high: E::Real,
    low: E,
}

impl<E: Float> HalfOpen<E> {
    /// The bounds are rounded to `E` first.
    fn new(low: f64, high: f64) -> Self {
        let [low, high] = [low, high].map(|bound| E::narrow(E::Real::from_f64(bound)));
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

#[derive(Clone, Copy, Debug, Default)]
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
    fn new(rate: f64) -> Self {
        Self {
            factor: -R::ONE / R::from_f64(rate),
        }
    }
}

impl<R: Intrinsics> Map<R> for PositiveExponential<R> {
    type Out = R;

    #[inline(always)]
    fn map(&self, uniform: R) -> R {
        let near_one = uniform >= R::ONE - R::HALF_EPSILON;
        let log = uniform.log_of_uniform();
        self.factor * select_unpredictable(near_one, -R::HALF_EPSILON, log)
    }
}

/// `-ln(1 - u) / rate`, with all 32 bits of the word at both ends: `standard_exponential` in
/// `DistributionTemplates.h`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FineExponential<E: Float> {
    mean: E::Real,
}

impl<E: Float<Real = f32>> FineExponential<E> {
    fn new(rate: f64) -> Self {
        Self {
            mean: 1.0 / rate as f32,
        }
    }
}

impl<E: Float<Real = f32>> Map<u32> for FineExponential<E> {
    type Out = E;

    #[inline(always)]
    fn map(&self, word: u32) -> E {
        const LEAST_F16: f32 = 1.0 / (1 << 24) as f32;

        // Below 2^-8, `u` goes through a series. Otherwise `1 - u` is the uniform of the complement.
        let is_small = word < 0xFF_FFFF;
        let v = unit_f32(select_unpredictable(is_small, word, !word));
        let series = v * fma(v, fma(v, 1.0 / 3.0, 0.5), 1.0);
        let standard = select_unpredictable(is_small, series, -v.log_of_uniform());
        let vanishes = E::DTYPE == DType::F16 && standard < LEAST_F16;
        E::narrow(self.mean * select_unpredictable(vanishes, LEAST_F16, standard))
    }
}

#[derive(Clone, Copy, Debug, Default)]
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
    fn new(success: f64) -> Self {
        Self {
            log_of_failure: R::from_f64(success).log_of_complement(),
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
