//! Polynomials whose coefficients are given as bit patterns.

use super::{Real, fma};

/// Evaluates a polynomial, highest power first, with one rounding a step.
#[inline(always)]
pub(super) fn horner<R: Real, const N: usize>(x: R, coefficients: [R; N]) -> R {
    let mut sum = coefficients[0];
    for &coefficient in &coefficients[1..] {
        sum = fma(sum, x, coefficient);
    }
    sum
}

/// The `f32` values with these bit patterns.
pub(super) const fn f32s<const N: usize>(bits: [u32; N]) -> [f32; N] {
    let mut values = [0.0; N];
    let mut i = 0;
    while i < N {
        values[i] = f32::from_bits(bits[i]);
        i += 1;
    }
    values
}

/// The `f64` values with these bit patterns.
pub(super) const fn f64s<const N: usize>(bits: [u64; N]) -> [f64; N] {
    let mut values = [0.0; N];
    let mut i = 0;
    while i < N {
        values[i] = f64::from_bits(bits[i]);
        i += 1;
    }
    values
}
