//! The samplers that reject. How many words a value takes depends on those words, so a tensor can only be
//! made in order. PyTorch's build fuses nothing in them.

use super::Source;
use crate::math::glibc::{self, log};
use crate::math::{Real, floor, sqrt};

/// From this rate on, PyTorch uses rejection.
const LEAST_REJECTED: f64 = 10.0;

/// `sample_poisson` in `ATen/native/Distributions.cpp`: a count for a rate that is not negative.
#[inline(always)]
pub fn poisson(source: &mut Source, rate: f64) -> f64 {
    if rate >= LEAST_REJECTED {
        return transformed_rejection(source, rate);
    }
    // Knuth's method: multiply uniforms until their product falls to e^-rate.
    let (limit, mut product, mut count) = (glibc::exp(-rate), 1.0, 0.0);
    if rate > 0.0 {
        loop {
            product *= source.uniform();
            if product <= limit {
                break;
            }
            count += 1.0;
        }
    }
    count
}

/// Hörmann's PTRS, with his names ("The transformed rejection method for generating Poisson random
/// variables", 1993).
#[inline(always)]
fn transformed_rejection(source: &mut Source, rate: f64) -> f64 {
    let b = 0.931 + 2.53 * sqrt(rate);
    let a = -0.059 + 0.02483 * b;
    let v_r = 0.9277 - 3.6224 / (b - 2.0);
    loop {
        let (u, v) = (source.uniform() - 0.5, source.uniform());
        let u_s = 0.5 - u.abs();
        let k = floor((2.0 * a / u_s + b) * u + rate + 0.43);
        if u_s >= 0.07 && v <= v_r {
            return k;
        }
        if k < 0.0 || (u_s < 0.013 && v > u_s) {
            continue;
        }
        let inverse_alpha = 1.1239 + 1.1328 / (b - 3.4);
        let drawn = log(v) + log(inverse_alpha) - log(a / (u_s * u_s) + b);
        if drawn <= k * log(rate) - rate - glibc::log_factorial(k) {
            return k;
        }
    }
}

/// `sample_gamma` in `ATen/native/Distributions.h`, for a shape that is not negative: Marsaglia and Tsang's
/// method (ACM TOMS 26(3), 2000). The shape stays in the tensor's type, and the constants are `f32`s.
#[inline(always)]
pub fn gamma<R: Real>(source: &mut Source, mut shape: R) -> f64 {
    let mut scale = 1.0;
    if shape == R::ZERO {
        return 0.0;
    } else if shape < R::ONE {
        scale = glibc::pow(1.0 - source.uniform(), (R::ONE / shape).to_f64());
        shape = shape + R::ONE;
    }
    let d = (shape - R::from_f32(1.0 / 3.0)).to_f64();
    let c = 1.0 / sqrt(9.0 * d);
    loop {
        let x = source.normal();
        let y = 1.0 + c * x;
        if y <= 0.0 {
            continue;
        }
        let (v, u, square) = (y * y * y, 1.0 - source.uniform(), x * x);
        if u < 1.0 - f64::from(0.0331f32) * square * square
            || log(u) < 0.5 * square + d * (1.0 - v + log(v))
        {
            return scale * d * v;
        }
    }
}
