//! CUDA's `sin`, `cos` and `tan`. The coefficients are those of CUDA 13.0.

use core::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::fma;
use super::polynomial::{f64s, horner};
use super::refine::reciprocal;
use super::sincospi::near_zero;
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

/// The bits of 2/π after the point, in words from the least significant.
const FRAC_2_PI_BITS: [u64; 18] = [
    0x6BFB_5FB1_1F8D_5D08,
    0x3D07_39F7_8A52_92EA,
    0x7527_BAC7_EBE5_F17B,
    0x4F46_3F66_9E5F_EA2D,
    0x6D36_7ECF_27CB_09B7,
    0xEF2F_118B_5A0A_6D1F,
    0x1FF8_97FF_DE05_980F,
    0x9C84_5F8B_BDF9_283B,
    0x3991_D639_8353_39F4,
    0xE99C_7026_B45F_7E41,
    0xE882_35F5_2EBB_4484,
    0xFE1D_EB1C_B129_A73E,
    0x0649_2EEA_09D1_921C,
    0xB724_6E3A_424D_D2E0,
    0xFE51_63AB_DEBB_C561,
    0xDB62_9599_3C43_9041,
    0xFC27_57D1_F534_DDC0,
    0xA2F9_836E_4E44_1529,
];

/// CUDA's `sin`.
#[inline(always)]
pub fn sin(x: f64) -> f64 {
    let (angle, quadrant) = reduce_any(x);
    sin_in_quadrant(angle, quadrant)
}

/// CUDA's `cos`.
#[inline(always)]
pub fn cos(x: f64) -> f64 {
    let (angle, quadrant) = reduce_any(x);
    sin_in_quadrant(angle, quadrant.wrapping_add(1))
}

/// CUDA's `tan`.
#[inline(always)]
pub fn tan(x: f64) -> f64 {
    let (angle, quadrant) = reduce_any(x);
    tan_in_quadrant(angle, quadrant)
}

/// [`tan`] for `|x|` below 2^31, with no branch.
#[inline(always)]
pub fn tan_of_small(x: f64) -> f64 {
    let (angle, quadrant) = reduce(x);
    tan_in_quadrant(angle, quadrant)
}

/// `x` less the nearest multiple of π/2, and that multiple modulo 4 in the low bits.
#[inline(always)]
fn reduce_any(x: f64) -> (f64, u32) {
    let is_large = x.is_finite() && x.abs() >= (1u64 << 31) as f64;
    if is_large { reduce_large(x) } else { reduce(x) }
}

/// [`reduce_any`] for `|x|` below 2^31.
#[inline(always)]
fn reduce(x: f64) -> (f64, u32) {
    let rounded = x * FRAC_2_PI + ROUNDER;
    let k = rounded - ROUNDER;
    let [tail, last] = FRAC_PI_2_TAILS;
    let angle = fma(-k, last, fma(-k, tail, fma(-k, FRAC_PI_2, x)));
    (angle, low_word(rounded))
}

/// [`reduce`] by Payne and Hanek's method (1983), in integers.
#[inline(always)]
fn reduce_large(x: f64) -> (f64, u32) {
    /// π/4, in units of 2^-64.
    const QUARTER_PI: u128 = 0xC90F_DAA2_2168_C235;

    let exponent = (x.to_bits() >> 52).wrapping_sub(1024) % 1024;
    let mantissa = u128::from(x.to_bits() << 11 | 1 << 63);
    // Higher words of 2/π add only whole turns, and lower ones too little.
    let mut sum = 0;
    let [_, low, middle, high] = [15, 16, 17, 18].map(|word: usize| {
        let bits = FRAC_2_PI_BITS.get(word - (exponent / 64) as usize);
        sum = (sum >> 64) + mantissa * u128::from(*bits.unwrap_or(&0));
        u128::from(sum as u64)
    });
    let turns = (high << 64 | middle) << (exponent % 64) | low << (exponent % 64) >> 64;
    let quadrant = ((turns >> 125) as u32).div_ceil(2);
    let rest = (turns << 2) as i128;

    let zeros = rest.unsigned_abs().leading_zeros() % 128;
    let product = (rest.unsigned_abs() << zeros >> 64) * QUARTER_PI;
    let more_zeros = u32::from(product >> 127 == 0);
    let leading = (product << more_zeros >> 64) as u64;
    let scale = u64::from(1022 - zeros - more_zeros) << 52;
    let size = f64::from_bits(scale + (leading.wrapping_add(1) >> 10).div_ceil(2));
    let is_negative = (rest < 0) != (x < 0.0);
    let quadrant = if x < 0.0 {
        quadrant.wrapping_neg()
    } else {
        quadrant
    };
    (if is_negative { -size } else { size }, quadrant)
}

#[inline(always)]
fn sin_in_quadrant(angle: f64, quadrant: u32) -> f64 {
    let value = either!(quadrant & 1 == 0, near_zero(angle).0, near_zero(angle).1);
    either!(quadrant & 2 == 0, value, 0.0 - value)
}

#[inline(always)]
fn tan_in_quadrant(angle: f64, quadrant: u32) -> f64 {
    let square = angle * angle;
    let growth = square * horner(square, TAN_SERIES);
    let tangent = fma(growth, angle, angle);
    either!(quadrant & 1 == 0, tangent, {
        // -1 / tangent, corrected for the rounding of the tangent.
        let lost = fma(growth, angle, -(tangent - angle));
        let r = -reciprocal(tangent);
        fma(fma(r, lost, fma(tangent, r, 1.0)), r, r)
    })
}
