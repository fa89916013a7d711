//! CUDA's `log1p` and `log1pf`. The coefficients are those of CUDA 13.0.

use super::log::EXPONENT_UNIT;
use super::polynomial::{f32s, f64s, horner};
use super::words::high_word;
use super::{fma, log, select};

/// `(2 atanh(q / 2) - q) / q^3`, in powers of `q^2`.
const ATANH_SERIES: [f64; 8] = f64s([
    0x3EB3_72FB_2FBE_14B5,
    0x3ED0_87FF_CEB2_DC44,
    0x3EF3_B9FF_890F_468C,
    0x3F17_457E_FD51_BAF8,
    0x3F3C_71C8_DE3C_E825,
    0x3F62_4924_8FA4_661F,
    0x3F89_9999_999D_70C4,
    0x3FB5_5555_5555_5462,
]);

/// CUDA's `log1p`: `ln(1 + x)`.
#[inline(always)]
pub fn log1p(x: f64) -> f64 {
    // Only the high word decides whether x lies between -2/5 and 2/3.
    let limit = high_word(select(x.is_sign_negative(), -0.4, 2.0 / 3.0));
    either!(high_word(x) < limit, near_zero(x), log(x + 1.0))
}

#[inline(always)]
fn near_zero(x: f64) -> f64 {
    let excess = x * (x / (x + 2.0));
    let q = x - excess;
    let square = q * q;
    x + fma(square * horner(square, ATANH_SERIES), q, -excess)
}

/// `(ln(1 + f) - f) / f^2` on [-1/4, 1/2].
const LOG1PF_SERIES: [f32; 9] = f32s([
    0xBD39_BF78,
    0x3DD8_0012,
    0xBE07_78E0,
    0x3E14_6475,
    0xBE2A_68DD,
    0x3E4C_AF9E,
    0xBE80_0042,
    0x3EAA_AAE6,
    0xBF00_0000,
]);

/// CUDA's `log1pf`: `ln(1 + x)`.
#[inline(always)]
pub fn log1pf(x: f32) -> f32 {
    // 1 + x is 2^k (1 + f). The sum is rounded toward zero, and only chooses k.
    let sum = 1.0 + x;
    let lost = select(x > 1.0, 1.0 - (sum - x), x - (sum - 1.0));
    let sum = sum.to_bits().wrapping_sub((lost < 0.0).into());
    let exponent = sum.wrapping_sub(0.75f32.to_bits()) & 0xFF80_0000;
    let scaled = |value: f32| f32::from_bits(value.to_bits().wrapping_sub(exponent));
    let f = fma(0.25, scaled(4.0), -1.0) + scaled(x);
    let finite = log_of_parts(f, exponent as i32 as f32 * EXPONENT_UNIT);
    let is_inside = (-1.0..f32::INFINITY).contains(&x);
    let result = select(is_inside, finite, fma(x, f32::INFINITY, f32::INFINITY));
    select(x == 0.0, x, result)
}

/// [`log1pf`] in fewer steps, for an `x` in [-1/2, 0). Any other gives an unspecified value.
#[inline(always)]
pub(super) fn log1pf_negative(x: f32) -> f32 {
    // 1 + x is 2^k (1 + f).
    let (f, k) = select(x < -0.25, (x + x + 1.0, -1.0), (x, 0.0));
    log_of_parts(f, k)
}

#[inline(always)]
fn log_of_parts(f: f32, k: f32) -> f32 {
    fma(
        k,
        core::f32::consts::LN_2,
        fma(f * horner(f, LOG1PF_SERIES), f, f),
    )
}
