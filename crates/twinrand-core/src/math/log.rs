//! CUDA's logarithms. The coefficients are those of CUDA 13.0.

use super::polynomial::{f32s, f64s, horner};
use super::refine::reciprocal;
use super::words::{high_word, with_high_word};
use super::{fma, select};

/// `(ln(1 + f) - f) / f^2` on [-1/3, 1/3].
pub(super) const LOGF_SERIES: [f32; 9] = f32s([
    0xBE05_5027,
    0x3E10_39F6,
    0xBDF8_CDCC,
    0x3E0F_2955,
    0xBE2A_D8B9,
    0x3E4C_ED0B,
    0xBE7F_FF22,
    0x3EAA_AA78,
    0xBF00_0000,
]);

/// `(log2(1 + f) - f log2 e) / f^2` on [√½ - 1, √2 - 1].
const LOG2F_SERIES: [f32; 10] = f32s([
    0x3DC6_B27F,
    0xBE2C_7F30,
    0x3E2F_CF2A,
    0xBE37_4E43,
    0x3E52_0BF4,
    0xBE76_3C8B,
    0x3E93_BF99,
    0xBEB8_AA49,
    0x3EF6_384A,
    0xBF38_AA3B,
]);

/// `(2 atanh(q / 2) - q) / q^3`, in powers of `q^2`.
const ATANH_SERIES: [f64; 8] = f64s([
    0x3EB1_380B_3AE8_0F1E,
    0x3ED0_EE25_8B7A_8B04,
    0x3EF3_B266_9F02_676F,
    0x3F17_45CB_A9AB_0956,
    0x3F3C_71C7_2D1B_5154,
    0x3F62_4924_923B_E72D,
    0x3F89_9999_9999_A3C4,
    0x3FB5_5555_5555_5554,
]);

/// What `f64::consts::LN_2` lacks of ln 2.
pub(super) const LN_2_TAIL: f64 = f64::from_bits(0x3C7A_BC9E_3B39_803F);

/// The least argument of [`LOGF_SERIES`], plus one.
pub(super) const TWO_THIRDS: f32 = 2.0 / 3.0;

/// The unit in which [`split_f32`] counts an exponent.
pub(super) const EXPONENT_UNIT: f32 = 1.0 / (1 << 23) as f32;

/// CUDA's `logf`.
#[inline(always)]
pub fn logf(x: f32) -> f32 {
    let (m, k) = split_any_f32(x, TWO_THIRDS);
    or_special(x, fma(k, core::f32::consts::LN_2, logf_near_one(m)))
}

/// CUDA's `log2f`. Its `__log2f` is [`sfu::lg2`](super::sfu::lg2).
#[inline(always)]
pub fn log2f(x: f32) -> f32 {
    let (m, k) = split_any_f32(x, core::f32::consts::FRAC_1_SQRT_2);
    let f = m - 1.0;
    let curve = f * (f * horner(f, LOG2F_SERIES));
    or_special(x, k + fma(f, core::f32::consts::LOG2_E, curve))
}

/// `finite` if `x` is positive and finite, or else what every logarithm gives.
#[inline(always)]
fn or_special(x: f32, finite: f32) -> f32 {
    let result = select(
        x.to_bits() < f32::INFINITY.to_bits(),
        finite,
        fma(x, f32::INFINITY, f32::INFINITY),
    );
    select(x == 0.0, f32::NEG_INFINITY, result)
}

/// Writes a normal `x` as `m * 2^k` with `m` in [`least`, 2 `least`), and returns `m` and `k / EXPONENT_UNIT`.
#[inline(always)]
pub(super) fn split_f32(x: f32, least: f32) -> (f32, f32) {
    let exponent = x.to_bits().wrapping_sub(least.to_bits()) & 0xFF80_0000;
    (
        f32::from_bits(x.to_bits().wrapping_sub(exponent)),
        exponent as i32 as f32,
    )
}

/// [`split_f32`] for subnormals too. Returns `m` and `k` itself.
#[inline(always)]
pub(super) fn split_any_f32(x: f32, least: f32) -> (f32, f32) {
    let subnormal = x < f32::MIN_POSITIVE;
    let (m, exponent) = split_f32(select(subnormal, x / EXPONENT_UNIT, x), least);
    (
        m,
        fma(exponent, EXPONENT_UNIT, select(subnormal, -23.0, 0.0)),
    )
}

#[inline(always)]
fn logf_near_one(m: f32) -> f32 {
    let f = m - 1.0;
    fma(horner(f, LOGF_SERIES) * f, f, f)
}

/// CUDA's `log`.
#[inline(always)]
pub fn log(x: f64) -> f64 {
    let (m, k) = split_any_f64(x);
    let finite = log_of_parts(m, k);
    let result = select(
        x.to_bits() < f64::INFINITY.to_bits(),
        finite,
        fma(x, f64::INFINITY, f64::INFINITY),
    );
    select(x == 0.0, f64::NEG_INFINITY, result)
}

/// [`log`] for a positive, normal, finite `x`. Any other gives an unspecified value.
#[inline(always)]
pub fn log_positive(x: f64) -> f64 {
    let (m, k) = split_f64(x);
    log_of_parts(m, k)
}

/// Writes a normal `x` as `m * 2^k`, with `m` between about √½ and √2.
#[inline(always)]
fn split_f64(x: f64) -> (f64, i32) {
    const ROOT_HALF: u32 = 0x3FE6_A09F;
    let exponent = high_word(x).wrapping_sub(ROOT_HALF) & 0xFFF0_0000;
    (
        with_high_word(x, high_word(x).wrapping_sub(exponent)),
        exponent as i32 >> 20,
    )
}

/// [`split_f64`] for subnormals too.
#[inline(always)]
pub(super) fn split_any_f64(x: f64) -> (f64, i32) {
    let subnormal = high_word(x) < high_word(f64::MIN_POSITIVE);
    let (m, k) = split_f64(select(subnormal, x * (1u64 << 54) as f64, x));
    (m, select(subnormal, k - 54, k))
}

/// `q = 2 (m - 1) / (m + 1)` and its rounding error. Then ln m is `2 atanh(q / 2)`.
#[inline(always)]
pub(super) fn atanh_argument(m: f64) -> (f64, f64) {
    let f = m - 1.0;
    let r = reciprocal(m + 1.0);
    let q = fma(f, r, f * r);
    (q, r * fma(-q, f, 2.0 * (f - q)))
}

/// Adds `k ln 2` to `head + tail`, and returns the sum in two parts again.
#[inline(always)]
pub(super) fn add_octaves(k: i32, head: f64, tail: f64) -> (f64, f64) {
    let k = f64::from(k);
    let sum = fma(k, core::f64::consts::LN_2, head);
    let excess = fma(-k, core::f64::consts::LN_2, sum) - head;
    (sum, fma(k, LN_2_TAIL, tail - excess))
}

#[inline(always)]
fn log_of_parts(m: f64, k: i32) -> f64 {
    let (q, q_tail) = atanh_argument(m);
    let square = q * q;
    let (head, tail) = add_octaves(k, q, fma(square * horner(square, ATANH_SERIES), q, q_tail));
    head + tail
}
