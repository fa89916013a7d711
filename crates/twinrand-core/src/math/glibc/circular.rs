//! Sines, cosines and tangents. Those of `f64` follow IBM's Accurate Mathematical Library, which expands
//! around the nearest point of a table. Those of `f32` follow Arm's Optimized Routines.

use core::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::super::polynomial::{f64s, horner};
use super::super::words::{ROUNDER, high_word};
use super::super::{fma, select};
use super::tables;

/// `x` less the nearest multiple of π/2, but for that period's bits past the 54th; the multiple's number;
/// and its low bits.
#[inline(always)]
fn reduced(x: f64) -> (f64, f64, u64) {
    const PARTS: [f64; 2] = f64s([0x3FF9_21FB_5800_0000, 0xBE4D_DE97_3C00_0000]);
    let shifted = fma(x, FRAC_2_PI, ROUNDER);
    let count = shifted - ROUNDER;
    let rest = fma(-count, PARTS[1], fma(-count, PARTS[0], x));
    (rest, count, shifted.to_bits())
}

/// `x - count * part`, and its rounding error.
#[inline(always)]
fn less_multiple(x: f64, count: f64, part: f64) -> (f64, f64) {
    let rest = fma(-count, part, x);
    (rest, fma(-count, part, x - rest))
}

/// `value`, negated if `is_negated`.
#[inline(always)]
fn signed(value: f64, is_negated: bool) -> f64 {
    select(is_negated, -value, value)
}

/// The sine and the cosine of `x + dx`, for an `x` within 0.86 of 0 and a tiny `dx`.
#[inline(always)]
fn sin_cos_near_zero(x: f64, dx: f64) -> (f64, f64) {
    /// Adding this rounds to a multiple of 1/128, whose number lands in the low bits.
    const TO_POINT: f64 = ROUNDER / 128.0;
    const TAYLOR: [f64; 5] = f64s([
        0xBE5A_DDFF_C2FC_DF59,
        0x3EC7_1DE2_7B9A_7ED9,
        0xBF2A_01A0_19DB_08B8,
        0x3F81_1111_1111_0ECE,
        0xBFC5_5555_5555_5555,
    ]);
    const SIN: [f64; 2] = f64s([0x3F81_1110_E829_872F, 0xBFC5_5555_5555_5515]);
    const COS: [f64; 3] = f64s([
        0x3F56_C16B_EDD9_E239,
        0xBFA5_5555_5555_5535,
        0x3FE0_0000_0000_0000,
    ]);
    let small_sin = x + fma(fma(horner(x * x, TAYLOR), x, -(0.5 * dx)), x * x, dx);

    let shifted = TO_POINT + x.abs();
    let [sin, sin_rest, cos, cos_rest] = tables::SIN_COS[shifted.to_bits() as usize % 128];
    let (t, dt) = (x.abs() - (shifted - TO_POINT), signed(dx, x < 0.0));
    // `s` is the sine of the distance from the point, and `c` is 1 less its cosine.
    let s = t + fma(t * (t * t), horner(t * t, SIN), dt);
    let c = fma(t, dt, t * t * horner(t * t, COS));
    let own_sin = sin + fma(cos, s, fma(-sin, c, fma(s, cos_rest, sin_rest)));

    let t = t + dt;
    let s = fma(t * (t * t), horner(t * t, SIN), t);
    let c = t * t * horner(t * t, COS);
    (
        select(x.abs() < 0.126, small_sin, own_sin.copysign(x)),
        cos + fma(-sin, s, fma(-cos, c, fma(-s, sin_rest, cos_rest))),
    )
}

/// `sincos` of an angle from 0 to a few turns.
#[inline(always)]
pub fn sin_cos(angle: f64) -> (f64, f64) {
    const FRAC_PI_2_REST: f64 = 6.123_233_995_736_766e-17;
    const LAST_PARTS: [f64; 2] = f64s([0xBC8C_B3B3_9800_0000, 0xBACD_747F_23E3_2ED7]);

    let (rest, count, quadrant) = reduced(angle);
    let (rest, first_error) = less_multiple(rest, count, LAST_PARTS[0]);
    let (rest, second_error) = less_multiple(rest, count, LAST_PARTS[1]);
    let is_mirrored = quadrant.wrapping_add(1) & 2 != 0;
    let (x, dx) = (rest, first_error + second_error);
    let (x, dx) = (signed(x, is_mirrored), signed(dx, is_mirrored));

    // Up to 0.855 the angle is taken as it is, and up to 2.426 as its distance from π/2.
    let (is_small, is_medium) = (
        high_word(angle) < 0x3FEB_6000,
        high_word(angle) < 0x4003_68FD,
    );
    let distance = FRAC_PI_2 - angle;
    let near = distance + FRAC_PI_2_REST;
    let x = select(is_small, angle, select(is_medium, near, x));
    let dx = select(is_medium, distance - near + FRAC_PI_2_REST, dx);
    let quadrant = select(is_medium, u64::from(!is_small), quadrant);

    let (sin, cos) = sin_cos_near_zero(x, select(is_small, 0.0, dx));
    let (cos, is_odd) = (signed(cos, quadrant & 2 != 0), quadrant & 1 != 0);
    (select(is_odd, cos, sin), select(is_odd, sin, cos))
}

/// The tangent of an angle from -π/2 to π/2.
#[inline(always)]
pub fn tan(angle: f64) -> f64 {
    const LAST_PART: f64 = f64::from_bits(0xBC8C_B3B3_99D7_47F2);
    const LIMITS: [f64; 2] = f64s([0x3FAF_212D << 32, 0x3FE9_2F1A << 32]);
    const TAYLOR: [f64; 5] = f64s([
        0x3F82_385A_3CF2_E4EA,
        0x3F96_64ED_49CF_C666,
        0x3FAB_A1BA_1CDB_8745,
        0x3FC1_1111_1111_07C6,
        0x3FD5_5555_5555_5555,
    ]);
    const SHORT: [f64; 2] = f64s([0x3FC1_1112_E0A6_B45F, 0x3FD5_5555_5555_4DBD]);

    // Beyond about π/4 it is the cotangent of the distance from π/2.
    let is_steep = angle.abs() > LIMITS[1];
    let (x, dx) = less_multiple(reduced(angle.abs()).0, 1.0, LAST_PART);
    let (x, dx) = (
        select(is_steep, -x, angle.abs()),
        select(is_steep, -dx, 0.0),
    );

    let (cube, series) = (x * (x * x), horner(x * x, TAYLOR));
    let small = select(
        is_steep,
        inverse_of_sum(x, fma(cube, series, dx)),
        fma(cube, series, x),
    );

    let [point, tan, cot] = tables::TAN[fma(x, 256.0, -15.5) as u32 as usize % 256];
    let t = x - point + dx;
    let t = fma(t * (t * t), horner(t * t, SHORT), t);
    let step = (tan + cot) * t / select(is_steep, tan + t, cot - t);
    let large = select(is_steep, cot - step, tan + step);
    select(x <= LIMITS[0], small, large).copysign(angle)
}

/// `1 / (large + small)`, by one step of Newton's method.
#[inline(always)]
fn inverse_of_sum(large: f64, small: f64) -> f64 {
    let high = large + small;
    let (low, guess) = (large - high + small, 1.0 / high);
    let product = guess * high;
    let step = fma(-low, guess, 1.0 - product - fma(guess, high, -product)) / high;
    let sum = guess + step;
    guess - sum + step + sum
}

/// `sincosf` of an angle from 0 to a few turns.
#[inline(always)]
pub fn sin_cosf(angle: f32) -> (f32, f32) {
    const S: [f64; 3] = f64s([
        0xBFC5_5554_5995_A603,
        0x3F81_1076_0523_0BC4,
        0xBF29_94EB_3774_CF24,
    ]);
    const C: [f64; 4] = f64s([
        0xBFDF_FFFF_FD0C_621C,
        0x3FA5_5553_E106_8F19,
        0xBF56_C087_E89A_359D,
        0x3EF9_9343_027B_F8C3,
    ]);
    let shifted = fma(angle.into(), FRAC_2_PI, ROUNDER);
    let x = fma(ROUNDER - shifted, FRAC_PI_2, angle.into());
    let (x2, x3, x4) = (x * x, x * x * x, x * x * (x * x));
    let sin = fma(x3 * x2, fma(x2, S[2], S[1]), fma(x3, S[0], x));
    let cos = fma(x4, C[1], fma(x2, C[0], 1.0));
    let cos = fma(x4 * x2, fma(x2, C[3], C[2]), cos);

    let [is_odd, is_opposite] = [shifted.to_bits() & 1 != 0, shifted.to_bits() & 2 != 0];
    (
        signed(select(is_odd, cos, sin), is_opposite) as f32,
        signed(select(is_odd, -sin, cos), is_opposite) as f32,
    )
}
