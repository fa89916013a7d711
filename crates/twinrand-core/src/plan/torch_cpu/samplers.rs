//! The samplers that reject. How many words a value takes depends on those words, so a tensor can only be
//! made in order. With `fused`, they fuse products as PyTorch's builds for Arm do. Those for x86 fuse none.

use super::{Source, multiply_add};
use crate::math::glibc::{self, log};
use crate::math::{Real, ceil, floor, sqrt};
use crate::sampler::stirling_tail;

/// From this mean on, PyTorch uses rejection.
const LEAST_REJECTED: f64 = 10.0;

/// `sample_poisson` in `ATen/native/Distributions.cpp`: a count for a rate that is not negative.
#[inline(always)]
pub fn poisson(source: &mut Source, rate: f64, fused: bool) -> f64 {
    if rate >= LEAST_REJECTED {
        return transformed_rejection(source, rate, fused);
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
fn transformed_rejection(source: &mut Source, rate: f64, fused: bool) -> f64 {
    let b = multiply_add(fused, 2.53, sqrt(rate), 0.931);
    let a = multiply_add(fused, 0.02483, b, -0.059);
    let v_r = 0.9277 - 3.6224 / (b - 2.0);
    loop {
        let (u, v) = (source.uniform() - 0.5, source.uniform());
        let u_s = 0.5 - u.abs();
        let k = floor(multiply_add(fused, 2.0 * a / u_s + b, u, rate) + 0.43);
        if u_s >= 0.07 && v <= v_r {
            return k;
        }
        if k < 0.0 || (u_s < 0.013 && v > u_s) {
            continue;
        }
        let inverse_alpha = 1.1239 + 1.1328 / (b - 3.4);
        let drawn = log(v) + log(inverse_alpha) - log(a / (u_s * u_s) + b);
        if drawn <= multiply_add(fused, k, log(rate), -rate) - glibc::log_factorial(k) {
            return k;
        }
    }
}

/// `sample_gamma` in `ATen/native/Distributions.h`, for a shape that is not negative: Marsaglia and Tsang's
/// method (ACM TOMS 26(3), 2000). The shape stays in the tensor's type, and the constants are `f32`s.
#[inline(always)]
pub fn gamma<R: Real>(source: &mut Source, mut shape: R, fused: bool) -> f64 {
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
        let y = multiply_add(fused, c, x, 1.0);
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

/// `sample_binomial` in `ATen/native/Distributions.h`. It is the CUDA kernel's method, but with `f64`
/// uniforms and working values, and the C library's logarithm.
#[inline(always)]
pub fn binomial<R: Real>(source: &mut Source, count: R, p: R) -> R {
    if count <= R::ZERO || p <= R::ZERO {
        return R::ZERO;
    } else if p >= R::ONE {
        return count;
    } else if count.is_nan() || p.is_nan() {
        return count + p;
    }
    let counts_failures = p > R::from_f32(0.5);
    let p = if counts_failures { R::ONE - p } else { p };
    let events = if (count * p).to_f64() >= LEAST_REJECTED {
        binomial_rejection(source, count, p)
    } else {
        waiting_times(source, count, p)
    };
    if counts_failures {
        count - events
    } else {
        events
    }
}

/// Counts how many geometric gaps between successes fit in `count` trials.
#[inline(always)]
fn waiting_times<R: Real>(source: &mut Source, count: R, p: R) -> R {
    let log_of_failure = R::from_f64(glibc::log_of_complement(p.to_f64())).to_f64();
    let (mut trials, mut successes) = (0.0, R::ZERO);
    loop {
        trials += ceil(log(source.uniform()) / log_of_failure);
        if trials > count.to_f64() {
            return successes;
        }
        successes = successes + R::ONE;
    }
}

/// Hörmann's BTRS (J. Stat. Comput. Simul. 46, 1993), with the paper's letters.
#[inline(always)]
fn binomial_rejection<R: Real>(source: &mut Source, n: R, p: R) -> R {
    let (one, wide) = (R::ONE, R::to_f64);
    let deviation = wide(sqrt(n * p * (one - p)));
    let b = 1.15 + 2.53 * deviation;
    let a = -0.0873 + 0.0248 * b + 0.01 * wide(p);
    loop {
        let (u, v) = (source.uniform() - 0.5, source.uniform());
        let u_s = 0.5 - u.abs();
        let k = R::from_f64(floor((2.0 * a / u_s + b) * u + (wide(n * p) + 0.5)));
        if k < R::ZERO || k > n {
            continue;
        }
        if u_s >= 0.07 && v <= 0.92 - 4.2 / b {
            return k;
        }

        // The logarithm of k's probability over that of the mode m.
        let (r, m) = (wide(p / (one - p)), wide(floor((n + one) * p)));
        let (past_m, past_k) = (wide(n) - m + 1.0, wide(n - k + one));
        let log_ratio = (m + 0.5) * log((m + 1.0) / (r * past_m))
            + wide(n + one) * log(past_m / past_k)
            + (wide(k) + 0.5) * log(r * past_k / wide(k + one))
            + stirling_tail(m)
            + stirling_tail(wide(n) - m)
            - stirling_tail(wide(k))
            - stirling_tail(wide(n - k));
        let alpha = (2.83 + 5.1 / b) * deviation;
        if log(v * alpha / (a / (u_s * u_s) + b)) <= log_ratio {
            return k;
        }
    }
}
