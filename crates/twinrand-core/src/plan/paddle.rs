//! The transforms of Paddle's operators. `R` is `E`'s working type.

use core::marker::PhantomData;

use crate::transform::{Affine, Map, Normal, Rounded, Then, Uniform};
use crate::{Float, paddle};

pub type PaddleUniform<R> = Rounded<Then<Uniform<R>, paddle::Interval<R>>, R>;
pub type PaddleNormal<R, E> = Rounded<Then<Then<Normal<R>, HeldAs<E>>, Affine<R>>, E>;
pub type PaddleExponential<R> = Rounded<Then<Uniform<R>, paddle::Exponential<R>>, R>;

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
