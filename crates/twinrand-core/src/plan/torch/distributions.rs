//! The real-valued transforms of PyTorch's operators. In the aliases, `R` is `E`'s working type.

use crate::Float;
use crate::math::{Intrinsics, Real, ceil};
use crate::transform::{Affine, Map, Narrow, Normal, Rounded, Then, Uniform};

pub type TorchUniform<R, E> = Then<Uniform<R>, HalfOpen<E>>;
pub type TorchNormal<R, E> = Rounded<Then<Normal<R>, Affine<R>>, E>;
pub type TorchLogNormal<R, E> = Rounded<Then<Then<Normal<R>, Affine<R>>, QuickExp>, E>;
pub type TorchExponential<R, E> = Rounded<Then<Uniform<R>, PositiveExponential<R>>, E>;
pub type TorchCauchy<R, E> = Rounded<Then<Then<Uniform<R>, CauchyQuantile>, Affine<R>>, E>;
pub type TorchTrials<R> = Then<Uniform<R>, Trials<R>>;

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
