//! The gamma distribution, by Marsaglia and Tsang's method (ACM TOMS 26(3), 2000).
//!
//! The constants and the fusing are those that nvcc 13.0 gives MegEngine's and PyTorch's kernels.

use super::{Rng, uniform_below_one};
use crate::math::{Real, fma, powf, sqrt};
use crate::plan::any_span::rounded_to;
use crate::{Float, FloatType, f16};

/// Two numbers whose product is `factor` times a gamma variate of a `shape` of at least 1. They are
/// kept apart because a beta fuses that product into a sum.
#[inline(always)]
fn marsaglia_tsang<R: Real>(
    rng: &mut Rng,
    shape: R,
    factor: R,
    uniform: impl Fn(&mut Rng) -> R,
) -> [R; 2] {
    // The constants keep their f32 values in f64.
    let constant = R::from_f32;
    let d = shape - constant(1.0 / 3.0);
    let c = R::ONE / sqrt(constant(9.0) * d);
    loop {
        let x = R::from_f32(rng.normal());
        let y = fma(c, x, R::ONE);
        if y <= R::ZERO {
            continue;
        }
        let (v, u, square) = (y * y * y, uniform(rng), x * x);
        // The first test takes nine draws in ten whatever the shape is, NaN included.
        if u < fma(square, constant(-0.0331) * square, R::ONE)
            || u.cuda_log() < fma(square, constant(0.5), d * (R::ONE - v + v.cuda_log()))
        {
            return [factor * d, v];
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
    let least = match float {
        FloatType::F16 => R::from_f32(f16::MIN_POSITIVE.widen()),
        FloatType::F64 => R::from_f64(f64::MIN_POSITIVE),
        FloatType::BF16 | FloatType::F32 => R::from_f32(f32::MIN_POSITIVE),
    };
    if shape == R::ZERO {
        return least;
    }
    let mut factor = R::ONE;
    if shape < R::ONE {
        factor = mirrored_uniform::<R>(rng).cuda_pow(R::ONE / shape);
        shape = rounded_to(float, shape + R::ONE);
    }
    let [first, second] = marsaglia_tsang(rng, shape, factor, mirrored_uniform);
    let sample = first * second;
    if sample < least { least } else { sample }
}

/// PyTorch's uniform in [0, 1]. Its draw is an `f32` in `f64` too.
#[inline(always)]
fn mirrored_uniform<R: Real>(rng: &mut Rng) -> R {
    R::ONE - R::from_f32(rng.uniform())
}
