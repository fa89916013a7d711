//! CUDA's `lgammaf`. The coefficients are those of CUDA 13.0.

use core::f32::consts::PI;

use super::polynomial::{f32s, horner};
use super::real::round_to_even;
use super::sincos::sine;
use super::{floor, fma, logf, select, sfu};

/// `(1 / Γ(x) - x) / x^2` on [0, 0.7].
const NEAR_ZERO: [f32; 7] = f32s([
    0x3B6B_1C86,
    0xBBB3_4878,
    0xBD36_CAEF,
    0x3E2B_5555,
    0xBD2C_96C7,
    0xBF27_E6EB,
    0x3F13_C463,
]);
/// `ln Γ(1 - t) / t` on [-0.5, 0.3].
const NEAR_ONE: [f32; 11] = f32s([
    0x3D3B_EF76,
    0x3DD4_7577,
    0x3DFB_8079,
    0x3E02_95B5,
    0x3E12_A765,
    0x3E2D_6867,
    0x3E54_62BF,
    0x3E8A_8A72,
    0x3ECD_26A4,
    0x3F52_8D32,
    0x3F13_C468,
]);
/// `ln Γ(2 + t) / t` on [-0.5, 1].
const NEAR_TWO: [f32; 10] = f32s([
    0x3850_07FA,
    0xB967_A002,
    0x3A0D_E6FC,
    0xBA9D_E0E2,
    0x3B3D_05B7,
    0xBBF1_EB10,
    0x3CA8_9A28,
    0xBD89_F01A,
    0x3EA5_1A66,
    0x3ED8_7730,
]);
/// The quotient of these two is `ln Γ(3 + t) - t` on [0, 4.8].
const NUMERATOR: [f32; 5] = f32s([
    0xC43B_38FB,
    0xC640_F6F8,
    0xC720_6560,
    0xC73C_B6AA,
    0xC80B_AE5A,
]);
const DENOMINATOR: [f32; 5] = f32s([
    0x3F80_0000,
    0xC381_A020,
    0xC628_64B8,
    0xC7B5_0686,
    0xC849_8465,
]);
/// Stirling's correction times `x`, in powers of `1 / x^2`.
const STIRLING: [f32; 3] = f32s([0x3A4B_E755, 0xBB36_0953, 0x3DAA_AAA3]);

const HALF_LN_2_PI: f32 = f32::from_bits(0x3F6B_3F8E);
const LN_PI: f32 = f32::from_bits(0x3F92_8682);

/// CUDA's `lgammaf`: `ln |Γ(x)|`.
#[inline(always)]
pub fn lgammaf(x: f32) -> f32 {
    let size = x.abs();
    let mirrored = of_positive(size);
    if x >= 0.0 {
        mirrored
    } else if size == floor(size) {
        f32::INFINITY
    } else if size < 1e-19 {
        -logf(size)
    } else {
        // Euler's reflection formula.
        let halves = round_to_even(size + size);
        let sin = sine(halves as u32, fma(-halves, 0.5, size) * PI);
        LN_PI - logf(size * sin.abs()) - mirrored
    }
}

#[inline(always)]
fn of_positive(x: f32) -> f32 {
    if x >= 7.8 {
        let inverse = sfu::rcp_ftz(x);
        let correction = fma(horner(inverse * inverse, STIRLING), inverse, HALF_LN_2_PI);
        // Half of the leading term, so that it does not overflow before the result does.
        let half = 0.5 * logf(x) * (x - 0.5);
        select(x == f32::INFINITY, x, (half - x) + (half + correction))
    } else if x >= 3.0 {
        let t = x - 3.0;
        fma(
            horner(t, NUMERATOR),
            sfu::rcp_ftz(horner(t, DENOMINATOR)),
            t,
        )
    } else if x >= 1.5 {
        (x - 2.0) * horner(x - 2.0, NEAR_TWO)
    } else if x >= 0.7 {
        (1.0 - x) * horner(1.0 - x, NEAR_ONE)
    } else {
        -logf(fma(x * horner(x, NEAR_ZERO), x, x))
    }
}
