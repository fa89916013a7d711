//! The gamma distribution, by Marsaglia and Tsang's method (ACM TOMS 26(3), 2000).
//!
//! The constants and the fusing are those that nvcc 13.0 gives MegEngine's and PyTorch's kernels.

use core::hint::select_unpredictable as select;

use super::{Rng, uniform_below_one};
use crate::math::{Real, fma, powf, sqrt};
use crate::plan::any_span::rounded_to;
use crate::{Float, FloatType, f16};

/// The method's constants for a shape of at least 1. Its own keep their `f32` values in `f64`.
struct Method<R> {
    d: R,
    c: R,
}

impl<R: Real> Method<R> {
    #[inline(always)]
    fn new(shape: R) -> Self {
        let d = shape - R::from_f32(1.0 / 3.0);
        let c = R::ONE / sqrt(R::from_f32(9.0) * d);
        Self { d, c }
    }

    /// The cube root of the proposal for a normal `x`. Only a positive one counts.
    #[inline(always)]
    fn root(&self, x: R) -> R {
        fma(self.c, x, R::ONE)
    }

    /// The quick test. It takes nine draws in ten whatever the shape is, NaN included.
    #[inline(always)]
    fn is_squeezed(u: R, square: R) -> bool {
        u < fma(square, R::from_f32(-0.0331) * square, R::ONE)
    }

    #[inline(always)]
    fn is_accepted(&self, u: R, square: R, v: R) -> bool {
        u.cuda_log()
            < fma(
                square,
                R::from_f32(0.5),
                self.d * (R::ONE - v + v.cuda_log()),
            )
    }
}

/// Two numbers whose product is `factor` times a gamma variate of a `shape` of at least 1. They are
/// kept apart because a beta fuses that product into a sum.
#[inline(always)]
fn marsaglia_tsang<R: Real>(
    rng: &mut Rng,
    shape: R,
    factor: R,
    uniform: impl Fn(&mut Rng) -> R,
) -> [R; 2] {
    let method = Method::new(shape);
    loop {
        let x = R::from_f32(rng.normal());
        let y = method.root(x);
        if y <= R::ZERO {
            continue;
        }
        let (v, u, square) = (y * y * y, uniform(rng), x * x);
        if Method::is_squeezed(u, square) || method.is_accepted(u, square, v) {
            return [factor * method.d, v];
        }
    }
}

/// The two factors of [`scaled_gamma`], for a positive shape.
#[inline(always)]
pub(super) fn gamma_factors(rng: &mut Rng, mut shape: f32, mut scale: f32) -> [f32; 2] {
    if shape < 1.0 {
        scale *= powf(uniform_below_one(rng), 1.0 / shape);
        shape += 1.0;
    }
    marsaglia_tsang(rng, shape, scale, uniform_below_one)
}

/// MegEngine's gamma. A shape that is not positive gives 0.
#[inline(always)]
pub fn scaled_gamma(rng: &mut Rng, shape: f32, scale: f32) -> f32 {
    if shape <= 0.0 {
        return 0.0;
    }
    let [first, second] = gamma_factors(rng, shape, scale);
    first * second
}

/// PyTorch's gamma for a tensor of type `float`: never below that type's least normal number.
#[inline(always)]
pub fn standard_gamma<R: Real>(rng: &mut Rng, mut shape: R, float: FloatType) -> R {
    let least = least_normal(float);
    if shape == R::ZERO {
        return least;
    }
    let mut factor = R::ONE;
    if shape < R::ONE {
        factor = boost_factor(shape, rng.uniform());
        shape = rounded_to(float, shape + R::ONE);
    }
    let [first, second] = marsaglia_tsang(rng, shape, factor, mirrored_uniform);
    at_least(least, first * second)
}

/// The first round of [`standard_gamma`], with no branch. A CPU takes it for many elements at once.
#[derive(Clone, Copy)]
pub struct FirstRoundOfGamma<R> {
    float: FloatType,
    least: R,
}

impl<R: Real> FirstRoundOfGamma<R> {
    pub fn new(float: FloatType) -> Self {
        let least = least_normal(float);
        Self { float, least }
    }

    /// A sample, and whether it is the result. The draws come in the order of the arguments, and only a
    /// shape below 1 has the first.
    #[inline(always)]
    pub fn take(self, shape: R, boost: Option<f32>, normal: f32, uniform: f32) -> (R, bool) {
        let (factor, raised) = match boost {
            Some(uniform) => {
                // A `match` on the type would keep a loop from vectorising.
                let raised = shape + R::ONE;
                let or_in =
                    |half, other| select(self.float == half, rounded_to(half, raised), other);
                let raised = or_in(FloatType::F16, or_in(FloatType::BF16, raised));
                (boost_factor(shape, uniform), raised)
            }
            None => (R::ONE, shape),
        };
        let (method, x) = (Method::new(raised), R::from_f32(normal));
        let y = method.root(x);
        let (v, u, square) = (y * y * y, mirrored(uniform), x * x);
        let passes = Method::is_squeezed(u, square) | method.is_accepted(u, square, v);
        let sample = at_least(self.least, factor * method.d * v);
        (sample, (shape > R::ZERO) & (y > R::ZERO) & passes)
    }
}

/// A gamma variate of a shape below 1 is this factor times one whose shape is larger by 1.
#[inline(always)]
fn boost_factor<R: Real>(shape: R, uniform: f32) -> R {
    mirrored::<R>(uniform).cuda_pow(R::ONE / shape)
}

#[inline(always)]
fn least_normal<R: Real>(float: FloatType) -> R {
    match float {
        FloatType::F16 => R::from_f32(f16::MIN_POSITIVE.widen()),
        FloatType::F64 => R::from_f64(f64::MIN_POSITIVE),
        FloatType::BF16 | FloatType::F32 => R::from_f32(f32::MIN_POSITIVE),
    }
}

/// A NaN stays.
#[inline(always)]
fn at_least<R: Real>(least: R, sample: R) -> R {
    if sample < least { least } else { sample }
}

/// PyTorch's uniform in [0, 1]. Its draw is an `f32` in `f64` too.
#[inline(always)]
fn mirrored<R: Real>(uniform: f32) -> R {
    R::ONE - R::from_f32(uniform)
}

#[inline(always)]
fn mirrored_uniform<R: Real>(rng: &mut Rng) -> R {
    mirrored(rng.uniform())
}
