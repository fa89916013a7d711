//! The real-valued transforms of PyTorch's operators. `R` is `E`'s working type.

use super::integers::Truncate;
use crate::Float;
use crate::math::{Intrinsics, Real, ceil};
use crate::transform::{Affine, Map, Narrow, Normal, Uniform};

chains! {
    /// `uniform_kernel` in `DistributionTemplates.h`.
    pub fn uniform<R: Real, E: Float<Real = R>>(low: f64, high: f64) -> TorchUniform {
        Uniform<R>, HalfOpen<E> = HalfOpen::new(low, high),
    }

    /// `transformation::normal` in `TransformationHelper.h`, where the others below are too.
    pub fn normal<R: Real, E: Float<Real = R>>(mean: f64, std: f64) -> TorchNormal {
        Normal<R>, Affine<R> = Affine::rounded(mean, std), Narrow<E>,
    }

    pub fn log_normal<R: Real, E: Float<Real = R>>(mean: f64, std: f64) -> TorchLogNormal {
        Normal<R>, Affine<R> = Affine::rounded(mean, std), QuickExp, Narrow<E>,
    }

    pub fn exponential<R: Real, E: Float<Real = R>>(rate: f64) -> TorchExponential {
        Uniform<R>, PositiveExponential<R> = PositiveExponential::new(rate), Narrow<E>,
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
        self.factor * core::hint::select_unpredictable(near_one, -R::HALF_EPSILON, log)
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
