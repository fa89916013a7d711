//! Logarithms and powers, by Szabolcs Nagy's methods in Arm's Optimized Routines: a table brings the
//! argument close to 1, or to 0, and a short polynomial does the rest.

use super::super::polynomial::f64s;
use super::super::words::ROUNDER;
use super::super::{fma, select};
use super::tables;

const LN_2_PARTS: [f64; 2] = f64s([0x3FE6_2E42_FEFA_3800, 0x3D2E_F357_93C7_6730]);

/// Splits a positive normal `x` into `2^k z`, with `z` in the octave from the bits `least` on. Returns `k`,
/// `z`, and which of 128 intervals `z` is in.
#[inline(always)]
fn split(x: f64, least: u64) -> (f64, f64, usize) {
    let above = x.to_bits().wrapping_sub(least);
    let z = f64::from_bits(x.to_bits().wrapping_sub(above & 0xFFF << 52));
    let k = (above >> 32) as i32 >> 20;
    (k.into(), z, (above >> 45) as usize % 128)
}

/// The natural logarithm of a positive normal number, or of zero.
#[inline(always)]
pub fn log(x: f64) -> f64 {
    const A: [f64; 5] = f64s([
        0xBFE0_0000_0000_0001,
        0x3FD5_5555_5551_305B,
        0xBFCF_FFFF_FFEB_4590,
        0x3FC9_99B3_24F1_0111,
        0xBFC5_5575_E506_C89F,
    ]);
    let (k, z, interval) = split(x, 0x3FE6 << 48);
    let [inverse, logarithm] = tables::LOG[interval];
    let (r, w) = (fma(z, inverse, -1.0), fma(k, LN_2_PARTS[0], logarithm));
    let (high, r2) = (w + r, r * r);
    let low = fma(r2, A[0], fma(k, LN_2_PARTS[1], w - high + r));
    let series = fma(fma(r, A[4], A[3]), r2, fma(r, A[2], A[1]));
    let far = select(x == 0.0, f64::NEG_INFINITY, fma(r * r2, series, low) + high);
    let is_near = (1.0 - 1.0 / 16.0..1.0 + 265.0 / 4096.0).contains(&x);
    select(is_near, log_near_one(x - 1.0), far)
}

/// `ln(1 + r)` for a small `r`, where the table's two terms would cancel.
#[inline(always)]
fn log_near_one(r: f64) -> f64 {
    const B: [f64; 10] = f64s([
        0x3FD5_5555_5555_5577,
        0xBFCF_FFFF_FFFF_FDCB,
        0x3FC9_9999_9995_DD0C,
        0xBFC5_5555_5567_45A7,
        0x3FC2_4924_A344_DE30,
        0xBFBF_FFFF_A442_3D65,
        0x3FBC_7184_282A_D6CA,
        0xBFB9_99EB_43B0_68FF,
        0x3FB7_8182_F7AF_D085,
        0xBFB5_5213_75D1_45CD,
    ]);
    const SPLITTER: f64 = (1 << 27) as f64;

    let (r2, r3) = (r * r, r * (r * r));
    let series = fma(r3, B[9], fma(r2, B[8], fma(r, B[7], B[6])));
    let series = fma(series, r3, fma(r2, B[5], fma(r, B[4], B[3])));
    let series = fma(series, r3, fma(r2, B[2], fma(r, B[1], B[0])));
    // r - r²/2 in two parts, from the upper half of r, whose square is exact.
    let upper = fma(-SPLITTER, r, fma(r, SPLITTER, r));
    let high = fma(upper * upper, -0.5, r);
    let low = fma(upper * upper, -0.5, r - high);
    high + fma(series, r3, fma(-0.5 * (r - upper), r + upper, low))
}

/// The natural logarithm of a positive normal `f32`.
#[inline(always)]
pub fn logf(x: f32) -> f32 {
    const A: [f64; 3] = f64s([
        0xBFD0_0EA3_48B8_8334,
        0x3FD5_575B_0BE0_0B6A,
        0xBFDF_FFFE_F20A_4123,
    ]);
    let (k, z, interval) = split(x.into(), 0x3FE6_6000 << 32);
    let [inverse, logarithm] = tables::LOGF[interval / 8];
    let r = fma(z, inverse, -1.0);
    let series = fma(r * r, A[0], fma(r, A[1], A[2]));
    fma(
        r * r,
        series,
        r + fma(k, core::f64::consts::LN_2, logarithm),
    ) as f32
}

/// Beyond this, `exp` is 0 or infinite.
const EXP_LIMIT: f64 = 750.0;

/// `e` to the power of `x`.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    exp_of_sum(x.clamp(-EXP_LIMIT, EXP_LIMIT), -0.0)
}

/// `e^(x + tail)`, for an `x` within [`EXP_LIMIT`] and a tiny `tail`.
#[inline(always)]
fn exp_of_sum(x: f64, tail: f64) -> f64 {
    const STEPS_PER_UNIT: f64 = 128.0 * core::f64::consts::LOG2_E;
    const MINUS_STEP_PARTS: [f64; 2] = f64s([0xBF76_2E42_FEFA_0000, 0xBD0C_F79A_BC9E_3B3A]);
    const C: [f64; 4] = f64s([
        0x3FDF_FFFF_FFFF_FDBD,
        0x3FC5_5555_5555_543C,
        0x3FA5_5555_CF17_2B91,
        0x3F81_1111_67A4_D017,
    ]);
    let shifted = fma(x, STEPS_PER_UNIT, ROUNDER);
    let steps = shifted - ROUNDER;
    let r = tail
        + fma(
            steps,
            MINUS_STEP_PARTS[1],
            fma(steps, MINUS_STEP_PARTS[0], x),
        );
    let [error, power] = tables::EXP[shifted.to_bits() as usize % 128];
    let (r2, power) = (r * r, power.to_bits().wrapping_add(shifted.to_bits() << 45));
    let growth = fma(fma(r, C[1], C[0]), r2, r + error);
    let growth = fma(r2 * r2, fma(r, C[3], C[2]), growth);

    // Far out, the power of two may be no normal number, so a part of it is applied last.
    let last = select(x >= 512.0, 1009u64 << 52, 0);
    let scale = f64::from_bits(power.wrapping_sub(last));
    let large = fma(scale, growth, scale) * f64::from_bits(1f64.to_bits() + last);
    let scale = f64::from_bits(power.wrapping_add(1022 << 52));
    select(x <= -512.0, scaled_down(scale, scale * growth), large)
}

/// `e^x`, where that is a normal number.
#[inline(always)]
pub(super) fn expf(x: f32) -> f32 {
    const STEPS_PER_UNIT: f64 = 32.0 * core::f64::consts::LOG2_E;
    const C: [f64; 3] = f64s([
        0x3F96_2E42_FF0C_52D6,
        0x3F2E_BFCE_50FA_C4F3,
        0x3EBC_6AF8_4B91_2394,
    ]);
    let shifted = fma(x.into(), STEPS_PER_UNIT, ROUNDER);
    let r = fma(x.into(), STEPS_PER_UNIT, ROUNDER - shifted);
    let [_, power] = tables::EXP[shifted.to_bits() as usize % 32 * 4];
    let power = f64::from_bits(power.to_bits().wrapping_add(shifted.to_bits() << 47));
    (fma(fma(r, C[2], C[1]), r * r, fma(r, C[0], 1.0)) * power) as f32
}

/// `(high + low) 2^-1022`. Adding 1 first rounds a subnormal result once, at its own last place.
#[inline(always)]
fn scaled_down(high: f64, low: f64) -> f64 {
    let sum = high + low;
    let raised = 1.0 + sum;
    let subnormal = (raised + (1.0 - raised + sum + (high - sum + low))) - 1.0;
    select(sum < 1.0, subnormal, sum) * f64::MIN_POSITIVE
}

/// A normal `base` in (0, 1] to a positive power.
#[inline(always)]
pub fn pow(base: f64, exponent: f64) -> f64 {
    const A: [f64; 6] = f64s([
        0xBFE5_5555_5555_5560,
        0x3FE0_0000_0000_0006,
        0x3FE9_9999_9959_554E,
        0xBFE5_5555_5529_A47A,
        0xBFF2_495B_9B48_45E9,
        0x3FF0_002B_8B26_3FC3,
    ]);
    // The logarithm is a sum of two parts. Each sum and product of the first adds its error to the second.
    let (k, z, interval) = split(base, 0x3FE6_9555 << 32);
    let [inverse, logarithm, rest] = tables::POW[interval];
    let (r, w) = (fma(z, inverse, -1.0), fma(k, LN_2_PARTS[0], logarithm));
    let (linear, square) = (w + r, r * (-0.5 * r));
    let high = linear + square;
    let errors = fma(k, LN_2_PARTS[1], rest)
        + (w - linear + r)
        + fma(-0.5 * r, r, -square)
        + (linear - high + square);
    let series = fma(fma(r, A[5], A[4]), square, fma(r, A[3], A[2]));
    let low = fma(r * square, fma(square, series, fma(r, A[1], A[0])), errors);
    let (high, low) = (high + low, high - (high + low) + low);

    let x = exponent * high;
    if base == 1.0 || x < -EXP_LIMIT {
        return f64::from(base == 1.0);
    }
    exp_of_sum(x, fma(exponent, low, fma(exponent, high, -x)))
}
