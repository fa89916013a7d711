//! CUDA's `sincospi`. The coefficients are those of CUDA 13.0.

use core::f64::consts::PI;

use super::polynomial::{f64s, horner};
use super::words::{ROUNDER, low_word};
use super::{floor, fma, select};

/// What `PI` lacks of π.
const PI_TAIL: f64 = f64::from_bits(0x3CA1_A626_3314_5C07);

/// `cos a` on [-π/4, π/4], in powers of `a^2`.
const COS_SERIES: [f64; 8] = f64s([
    0xBDA8_FF83_20FD_8164,
    0x3E21_EEA7_C1EF_8528,
    0xBE92_7E4F_8E06_E6D9,
    0x3EFA_01A0_19DD_BCE9,
    0xBF56_C16C_16C1_5D47,
    0x3FA5_5555_5555_5551,
    0xBFE0_0000_0000_0000,
    0x3FF0_0000_0000_0000,
]);

/// `sin(a) / a - 1` on [-π/4, π/4], in powers of `a^2`.
const SIN_SERIES: [f64; 7] = f64s([
    0x3DE5_DB65_F978_5EBA,
    0xBE5A_E5F1_2CB0_D246,
    0x3EC7_1DE3_69AC_E392,
    0xBF2A_01A0_19DB_62A1,
    0x3F81_1111_1111_0818,
    0xBFC5_5555_5555_5554,
    0,
]);

/// CUDA's `sincospi`: the sine and the cosine of `π t`.
#[inline(always)]
pub fn sincospi(t: f64) -> (f64, f64) {
    // Taking whole turns away is exact.
    let within = t.abs() - 2.0 * floor(t.abs() / 2.0);
    let (sin, cos) = sincospi_of_one_turn(within);
    (select(t.is_sign_negative(), -sin, sin), cos)
}

/// [`sincospi`] for `0 <= t <= 2`. A zero result is positive.
#[inline(always)]
pub fn sincospi_of_one_turn(t: f64) -> (f64, f64) {
    let rounded = fma(t, 2.0, ROUNDER);
    let rest = fma(rounded - ROUNDER, -0.5, t);
    let (sin, cos) = near_zero(fma(rest, PI, rest * PI_TAIL));

    // Subtracting from zero negates without making a negative zero.
    let quadrant = low_word(rounded);
    let (sin, cos) = if quadrant & 1 == 0 {
        (sin, cos)
    } else {
        (cos, 0.0 - sin)
    };
    if quadrant & 2 == 0 {
        (sin, cos)
    } else {
        (0.0 - sin, 0.0 - cos)
    }
}

/// The sine and the cosine of an angle in [-π/4, π/4].
#[inline(always)]
pub(super) fn near_zero(angle: f64) -> (f64, f64) {
    let square = angle * angle;
    let cos = horner(square, COS_SERIES);
    (fma(horner(square, SIN_SERIES), angle, angle), cos)
}
