//! CUDA's `tan`. The coefficients are those of CUDA 13.0.

use core::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::fma;
use super::polynomial::{f64s, horner};
use super::refine::reciprocal;
use super::words::{ROUNDER, low_word};

/// What `FRAC_PI_2` lacks of π/2, in two parts.
const FRAC_PI_2_TAILS: [f64; 2] = f64s([0x3C91_A626_3314_5C00, 0x397B_839A_2520_49C0]);

/// `(tan(a) - a) / a^3` on [-π/4, π/4], in powers of `a^2`.
const TAN_SERIES: [f64; 15] = f64s([
    0x3EE4_8DAC_2799_BCB9,
    0xBEF9_757C_5B27_EBB1,
    0x3F09_80E9_0FD9_1E04,
    0xBEFA_E2B0_417D_7E1D,
    0x3F11_9F53_41BF_BA57,
    0x3F15_E791_A00F_6919,
    0x3F2F_F2E7_FADE_C73A,
    0x3F43_4BC1_B206_DA62,
    0x3F57_DB18_EF2F_83F9,
    0x3F6D_6D2E_7AE4_9FBC,
    0x3F82_26E3_A816_A776,
    0x3F96_64F4_85D2_5660,
    0x3FAB_A1BA_1BAB_F31D,
    0x3FC1_1111_1111_05D2,
    0x3FD5_5555_5555_555E,
]);

/// CUDA's `tan`, for `|x|` below 2^31. Any other `x` gives an unspecified value.
#[inline(always)]
pub fn tan(x: f64) -> f64 {
    let rounded = x * FRAC_2_PI + ROUNDER;
    let k = rounded - ROUNDER;
    let [tail, last] = FRAC_PI_2_TAILS;
    let angle = fma(-k, last, fma(-k, tail, fma(-k, FRAC_PI_2, x)));
    let square = angle * angle;
    let growth = square * horner(square, TAN_SERIES);
    let tangent = fma(growth, angle, angle);
    either!(low_word(rounded) & 1 == 0, tangent, {
        // -1 / tangent, corrected for the rounding of the tangent.
        let lost = fma(growth, angle, -(tangent - angle));
        let r = -reciprocal(tangent);
        fma(fma(r, lost, fma(tangent, r, 1.0)), r, r)
    })
}
