//! The transforms of Paddle's fills. `R` is `E`'s working type.

use core::hint::select_unpredictable;
use core::marker::PhantomData;

use crate::Float;
use crate::math::{Intrinsics, Real, logf};
use crate::paddle::{Exponential, Interval};
use crate::transform::{Affine, Map, Narrow, Normal, Uniform, UniformOf, Vendor};

chains! {
    pub fn uniform<R: Real, E: Float<Real = R>>(vendor: Vendor, low: f32, high: f32) -> PaddleUniform {
        UniformOf<R> = UniformOf::new(vendor),
        Interval<R> = Interval { low: R::from_f32(low), high: R::from_f32(high) },
        Narrow<E>,
    }

    /// That of 2022. Paddle 3 has PyTorch's, which differs only for 16-bit types.
    pub fn normal<R: Real, E: Float<Real = R>>(mean: f32, std: f32) -> PaddleNormal {
        Normal<R>, HeldAs<E>, Affine<R> = Affine::rounded(mean.into(), std.into()), Narrow<E>,
    }

    /// That of 2022. Paddle 3 has PyTorch's, but for `f64`.
    pub fn exponential<R: Real, E: Float<Real = R>>(rate: f32) -> PaddleExponential {
        Uniform<R>, Exponential<R> = Exponential::new(R::from_f32(rate)), Narrow<E>,
    }

    /// Paddle 3's for `f64`.
    pub fn coarse_exponential<>(rate: f32) -> PaddleCoarseExponential {
        Uniform<f64>, CoarseExponential = CoarseExponential { factor: -1.0 / f64::from(rate) },
    }
}

/// An `f64` exponential whose logarithm is taken in `f32`. A uniform that rounds to 1 there gives -0.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CoarseExponential {
    factor: f64,
}

impl Map<f64> for CoarseExponential {
    type Out = f64;

    #[inline(always)]
    fn map(&self, uniform: f64) -> f64 {
        let near_one = uniform >= 1.0 - f64::HALF_EPSILON;
        let log = logf(uniform as f32).into();
        self.factor * select_unpredictable(near_one, -f64::HALF_EPSILON, log)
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
