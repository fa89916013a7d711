//! An exponential and a logarithm that are correctly rounded in all but the closest cases.
//!
//! cuRAND builds its Poisson tables with the C library's `exp` and `log`, which glibc rounds
//! correctly almost always. CUDA's routines do not, and an error in `ln(rate)` is multiplied by
//! the count. These work in pairs of `f64` instead, and are the same on every platform.

use std::f64::consts::{LN_2, LOG2_E};

use twinrand_core::math::{self, floor, fma};

/// ln 2, less its nearest `f64`.
const LN_2_TAIL: f64 = 2.319_046_813_846_299_6e-17;
/// The argument is halved this often, and the result squared as often.
const HALVINGS: u32 = 5;

/// `a + b` and its rounding error (Knuth).
#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// `(high, low, k)` such that e^x = (high + low) 2^k.
#[inline(always)]
fn split_exp(x: f64) -> (f64, f64, i64) {
    let k = floor(fma(x, LOG2_E, 0.5));
    let (rest, rest_low) = two_sum(fma(-k, LN_2, x), -k * LN_2_TAIL);
    let halved = |part: f64| part / f64::from(1 << HALVINGS);
    let (s, s_low) = (halved(rest), halved(rest_low));

    // e^s - 1 = s + s^2 / 2 + cubic, and only the first two terms need their rounding errors.
    let square = s * s;
    let mut series = 1.0;
    for n in [9.0, 8.0, 7.0, 6.0, 5.0, 4.0] {
        series = fma(series, s / n, 1.0);
    }
    let cubic = square * s / 6.0 * series;
    let (high, low) = two_sum(s, square / 2.0);
    let low = low + cubic + fma(s, s, -square) / 2.0 + fma(s_low, high, s_low);
    let (high, error) = two_sum(1.0, high);
    let (mut high, mut low) = two_sum(high, error + low);
    for _ in 0..HALVINGS {
        let square = high * high;
        (high, low) = (square, fma(2.0 * high, low, fma(high, high, -square)));
    }
    (high, low, k as i64)
}

/// `x * 2^k`, for any `k` that the exponent of an `f64` can need.
#[inline(always)]
fn scale(x: f64, k: i64) -> f64 {
    x * power_of_two(k / 2) * power_of_two(k - k / 2)
}

/// e^x, for `x` up to 700. A subnormal result is rounded twice.
#[inline(always)]
pub(super) fn exp(x: f64) -> f64 {
    if x < -750.0 {
        return 0.0;
    }
    let (high, low, k) = split_exp(x);
    scale(high + low, k)
}

/// ln x, for a positive finite `x`: CUDA's logarithm and one Newton step.
pub(super) fn ln(x: f64) -> f64 {
    let estimate = math::log(x);
    let (high, low, k) = split_exp(estimate);
    estimate + (scale(x, -k) - high - low) / high
}
