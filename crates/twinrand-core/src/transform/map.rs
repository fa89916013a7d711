//! Functions of one value, which compose with a transform.

use core::marker::PhantomData;

use super::Transform;
use crate::Float;
use crate::math::{Real, fma, sqrt};

/// A function of one value.
pub trait Map<In>: Copy + Send + Sync {
    /// What it makes.
    type Out: Copy + Default + Send + Sync;

    /// As [`Transform::BRANCHES`].
    #[doc(hidden)]
    const BRANCHES: bool = false;

    /// Applies the function.
    fn map(&self, value: In) -> Self::Out;
}

/// A transform followed by a map. [`Transform::then`] makes one.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Then<T, M>(pub(crate) T, pub(crate) M);

impl<T: Transform, M: Map<T::Value>> Then<T, M> {
    #[inline(always)]
    fn map_each(&self, drawn: &[T::Value; 2], values: &mut [M::Out]) {
        values[0] = self.1.map(drawn[0]);
        if T::VALUES == 2 {
            values[1] = self.1.map(drawn[1]);
        }
    }
}

impl<T: Transform, M: Map<T::Value>> Transform for Then<T, M> {
    type Value = M::Out;
    const WORDS: usize = T::WORDS;
    const VALUES: usize = T::VALUES;
    const BRANCHES: bool = T::BRANCHES || M::BRANCHES;
    const HAS_PAIR: bool = T::HAS_PAIR;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [M::Out]) {
        let mut drawn = [T::Value::default(); 2];
        self.0.apply(words, &mut drawn[..T::VALUES]);
        self.map_each(&drawn, values);
    }

    #[inline(always)]
    fn pair_arguments(&self, words: &[u32]) -> [f32; 2] {
        self.0.pair_arguments(words)
    }

    #[inline(always)]
    fn apply_with(&self, words: &[u32], pair: [f32; 2], values: &mut [M::Out]) {
        let mut drawn = [T::Value::default(); 2];
        self.0.apply_with(words, pair, &mut drawn[..T::VALUES]);
        self.map_each(&drawn, values);
    }
}

/// `value * scale + shift`, rounded once.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Affine<R> {
    /// The factor: a normal's standard deviation.
    pub scale: R,
    /// The addend: a normal's mean.
    pub shift: R,
}

impl<R: Real> Affine<R> {
    /// The map whose parameters are these, rounded to `R`.
    #[inline]
    pub(crate) fn rounded(shift: f64, scale: f64) -> Self {
        Self {
            scale: R::from_f64(scale),
            shift: R::from_f64(shift),
        }
    }
}

impl<R: Real> Map<R> for Affine<R> {
    type Out = R;

    #[inline(always)]
    fn map(&self, value: R) -> R {
        fma(value, self.scale, self.shift)
    }
}

/// CUDA's `expf` or `exp`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Exp;

impl<R: Real> Map<R> for Exp {
    type Out = R;
    const BRANCHES: bool = size_of::<R>() == 8;

    #[inline(always)]
    fn map(&self, value: R) -> R {
        value.cuda_exp()
    }
}

/// Rounds from the working type to the element type `E`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Narrow<E>(PhantomData<E>);

impl<E: Float> Map<E::Real> for Narrow<E> {
    type Out = E;

    #[inline(always)]
    fn map(&self, value: E::Real) -> E {
        E::narrow(value)
    }
}

/// The Poisson count that cuRAND makes from a standard normal when the rate is large.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PoissonFromNormal {
    pub(super) rate: f64,
    pub(super) deviation: f64,
}

impl PoissonFromNormal {
    /// The approximation for this rate.
    #[inline(always)]
    pub fn new(rate: f64) -> Self {
        Self {
            rate,
            deviation: sqrt(rate),
        }
    }
}

impl<R: Real> Map<R> for PoissonFromNormal {
    type Out = u32;

    #[inline(always)]
    fn map(&self, normal: R) -> u32 {
        (fma(self.deviation, normal.to_f64(), self.rate) + 0.5) as u32
    }
}
