//! The transforms of Paddle's operators. `R` is `E`'s working type.

use core::marker::PhantomData;

use crate::Float;
use crate::math::Real;
use crate::paddle::{Exponential, Interval};
use crate::transform::{Affine, Map, Narrow, Normal, Uniform};

chains! {
    pub fn uniform<R: Real, E: Float<Real = R>>(low: f32, high: f32) -> PaddleUniform {
        Uniform<R>,
        Interval<R> = Interval { low: R::from_f32(low), high: R::from_f32(high) },
        Narrow<E>,
    }

    pub fn normal<R: Real, E: Float<Real = R>>(mean: f32, std: f32) -> PaddleNormal {
        Normal<R>, HeldAs<E>, Affine<R> = Affine::rounded(mean.into(), std.into()), Narrow<E>,
    }

    pub fn exponential<R: Real, E: Float<Real = R>>(rate: f32) -> PaddleExponential {
        Uniform<R>, Exponential<R> = Exponential::new(R::from_f32(rate)), Narrow<E>,
    }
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
