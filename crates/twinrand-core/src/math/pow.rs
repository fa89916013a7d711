//! CUDA's power functions. The coefficients are those of CUDA 13.0's `powf` and `pow`, and of CUDA 11.8's `powf`.
//!
//! All take the logarithm in two parts, a head and a tail, so that its product with the exponent keeps its low bits.

use core::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use super::exp::exp_by_octaves;
use super::log::{add_octaves, atanh_argument, split_any_f32, split_any_f64};
use super::polynomial::{f32s, f64s, horner};
use super::words::{add_to_exponent, high_word, with_high_word};
use super::{Real, exp, floor, fma, select, sfu};

/// `(2 atanh(q / 2) - q) log2(e) / q^3`, in powers of `q^2`.
const LOG2_SERIES: [f32; 4] = f32s([0x3A2C_32E4, 0x3B52_E7DB, 0x3C93_BB73, 0x3DF6_384F]);

/// `2^r` on [-1/2, 1/2].
const EXP2_SERIES: [f32; 7] = f32s([
    0x391F_CB8E,
    0x3AAF_85ED,
    0x3C1D_9856,
    0x3D63_57BB,
    0x3E75_FDEC,
    0x3F31_7218,
    0x3F80_0000,
]);

/// `(2 atanh(q / 2) - q - q^3 / 12) / q^5`, in powers of `q^2`.
const ATANH_SERIES: [f64; 7] = f64s([
    0x3EB0_F5FF_7D2C_AFE2,
    0x3ED0_F5D2_41AD_3B5A,
    0x3EF3_B20A_7548_8A3F,
    0x3F17_45CD_E4FA_ECD5,
    0x3F3C_71C7_258A_578B,
    0x3F62_4924_9242_B910,
    0x3F89_9999_9999_9DFB,
]);

/// Adding it rounds a number below 2^22 to an integer, which is then the sum's low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// CUDA's `powf`.
#[inline(always)]
pub fn powf(x: f32, y: f32) -> f32 {
    with_special_cases(x, y, positive_powf(x.abs(), y))
}

/// `powf` up to CUDA 12.0, which works in base `e` and ends in the special function unit.
#[inline(always)]
pub(super) fn powf_of_cuda_11(x: f32, y: f32) -> f32 {
    with_special_cases(x, y, positive_powf_of_cuda_11(x.abs(), y))
}

/// CUDA's `pow`.
#[inline(always)]
pub fn pow(x: f64, y: f64) -> f64 {
    with_special_cases(x, y, positive_pow(x.abs(), y))
}

/// Applies C's rules for signs, zeros, infinities and NaNs to `size`, which is `|x|^y` where both are ordinary.
#[inline(always)]
fn with_special_cases<R: Real>(x: R, y: R, size: R) -> R {
    let (infinity, nan) = (R::from_f32(f32::INFINITY), R::from_f32(f32::NAN));
    let extreme_base = (x == R::ZERO) | (x.abs() == infinity);
    let limit = select((x.abs() > R::ONE) == (y > R::ZERO), infinity, R::ZERO);
    let size = select(extreme_base | (y.abs() == infinity), limit, size);
    let size = select(x.abs() == R::ONE, R::ONE, size);

    let half = y * R::from_f32(0.5);
    let integer = floor(y) == y;
    let odd = integer & (floor(half) != half);
    let signed = select(odd & x.to_f32().is_sign_negative(), -size, size);
    let undefined = x.is_nan() | y.is_nan() | ((x < R::ZERO) & !extreme_base & !integer);
    let result = select(undefined, nan, signed);
    select((x == R::ONE) | (y == R::ZERO), R::ONE, result)
}

/// `a + b` and its rounding error, where `|a| >= |b|`.
#[inline(always)]
fn exact_sum<R: Real>(a: R, b: R) -> (R, R) {
    let sum = a + b;
    (sum, b + (a - sum))
}

/// `a * b` and its rounding error.
#[inline(always)]
fn exact_product<R: Real>(a: R, b: R) -> (R, R) {
    let product = a * b;
    (product, fma(a, b, -product))
}

#[inline(always)]
fn positive_powf(x: f32, y: f32) -> f32 {
    let (log, log_tail) = long_log2(x);
    let (power, lost) = exact_product(log, y);
    let rounded = power + ROUNDER;
    let rest = fma(log_tail, y, lost) + (power - (rounded - ROUNDER));

    // Two factors, so that a subnormal result is rounded once.
    let k = rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
    let result = horner(rest, EXP2_SERIES) * two_to(k >> 1) * two_to(k - (k >> 1));
    let limit = select(power < 0.0, 0.0, f32::INFINITY);
    select(power.abs() > 152.0, limit, result)
}

#[inline(always)]
fn two_to(k: i32) -> f32 {
    f32::from_bits((k.wrapping_add(127) as u32) << 23)
}

/// `e^x` to a few units in the last place, held to the range of normal numbers. It is no routine of CUDA's, and needs
/// no special function unit.
#[inline(always)]
pub(crate) fn estimate_expf(x: f32) -> f32 {
    let power = (x * LOG2_E).clamp(-126.0, 127.0);
    let rounded = power + ROUNDER;
    let k = rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
    horner(power - (rounded - ROUNDER), EXP2_SERIES) * two_to(k)
}

/// The head and the tail of `log2(x)`.
#[inline(always)]
fn long_log2(x: f32) -> (f32, f32) {
    const LOG2_E_TAIL: f32 = f32::from_bits(0x32A5_5E34);

    let (m, k) = split_any_f32(x, FRAC_1_SQRT_2);
    let (q, q_tail) = atanh_argument_f32(m);
    let square = q * q;
    let series = horner(square, LOG2_SERIES) * square;

    let head = fma(q, LOG2_E, k);
    let linear_tail = fma(
        q,
        LOG2_E_TAIL,
        fma(q_tail, LOG2_E, fma(q, LOG2_E, k - head)),
    );
    exact_sum(head, fma(series, q, fma(3.0 * series, q_tail, linear_tail)))
}

#[inline(always)]
fn positive_powf_of_cuda_11(x: f32, y: f32) -> f32 {
    /// About 10^34. Shrinking a larger exponent keeps the product finite.
    const HUGE: f32 = f32::from_bits(0x77F6_84DF);
    /// The least power whose exponential overflows, though with its tail the result may not.
    const BRINK: f32 = f32::from_bits(0x42B1_7218);

    let y = select(y.abs() > HUGE, y / 8192.0, y);
    let (log, log_tail) = long_logf(x);
    let (product, lost) = exact_product(log, y);
    let (power, tail) = exact_sum(product, fma(log_tail, y, lost));
    let tail = select(power == BRINK, tail + (BRINK - BRINK.next_down()), tail);
    let power = select(power == BRINK, BRINK.next_down(), power);

    let octaves = floor((power * LOG2_E).abs()).min(126.0).copysign(power);
    let result = exp_by_octaves(power, octaves);
    select(result == f32::INFINITY, result, fma(result, tail, result))
}

/// The head and the tail of `ln(x)`.
#[inline(always)]
fn long_logf(x: f32) -> (f32, f32) {
    /// `(2 atanh(q / 2) - q) / q^3`, in powers of `q^2`.
    const SERIES: [f32; 3] = f32s([0x3B18_F0FE, 0x3C4C_AF63, 0x3DAA_AABD]);
    const LN_2_PARTS: [f32; 2] = f32s([0x3F31_7200, 0x35BF_BE8E]);

    let (m, k) = split_any_f32(x, FRAC_1_SQRT_2.next_up());
    let (q, q_tail) = atanh_argument_f32(m);
    let square = q * q;
    let (sum, lost) = exact_sum(q, horner(square, SERIES) * square * q);
    let (sum, sum_tail) = exact_sum(sum, q_tail + lost);
    let (head, lost) = exact_sum(k * LN_2_PARTS[0], sum);
    exact_sum(head, k * LN_2_PARTS[1] + (sum_tail + lost))
}

/// [`atanh_argument`] in `f32`.
#[inline(always)]
fn atanh_argument_f32(m: f32) -> (f32, f32) {
    let f = m - 1.0;
    let r = sfu::rcp_ftz(m + 1.0);
    let q = 2.0 * f * r;
    (q, r * fma(-q, f, 2.0 * (f - q)))
}

#[inline(always)]
fn positive_pow(x: f64, y: f64) -> f64 {
    // Shrinking a huge exponent keeps the product finite, and the result is still zero or infinity.
    let huge = high_word(y) << 1 >= 0xFE00_0000;
    let y = select(huge, with_high_word(y, high_word(y) & 0xFF0F_FFFF), y);

    let (log, log_tail) = long_log(x);
    let (product, lost) = exact_product(log, y);
    let (power, power_tail) = exact_sum(product, fma(log_tail, y, lost));
    let result = exp(power);
    select(
        result == f64::INFINITY,
        result,
        fma(result, power_tail, result),
    )
}

/// The head and the tail of `ln(x)`.
#[inline(always)]
fn long_log(x: f64) -> (f64, f64) {
    const TWELFTH: f64 = 1.0 / 12.0;
    const TWELFTH_TAIL: f64 = f64::from_bits(0xBC46_A4CB_00B9_E7B0);

    let (m, k) = split_any_f64(x);
    let (q, q_tail) = atanh_argument(m);

    let (square, lost) = exact_product(q, q);
    let square_tail = fma(q, add_to_exponent(q_tail, 1), lost);
    let (cube, lost) = exact_product(square, q);
    let cube_tail = fma(square_tail, q, fma(square, q_tail, lost));

    let higher = horner(square, ATANH_SERIES);
    let series = fma(square, higher, TWELFTH);
    let (series, series_tail) =
        exact_sum(series, fma(square, higher, TWELFTH - series) + TWELFTH_TAIL);

    let (cubic, lost) = exact_product(series, cube);
    let (cubic, cubic_tail) =
        exact_sum(cubic, fma(series_tail, cube, fma(series, cube_tail, lost)));
    let (sum, lost) = exact_sum(q, cubic);
    let (sum, sum_tail) = exact_sum(sum, q_tail + (cubic_tail + lost));
    let (head, tail) = add_octaves(k, sum, sum_tail);
    exact_sum(head, tail)
}
