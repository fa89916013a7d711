//! CUDA's inverse circular functions. The coefficients are those of CUDA 13.0.

use core::f32::consts::{FRAC_PI_4, PI};

use super::polynomial::{f32s, horner};
use super::{fma, select, sfu};

/// `(asin(a) - a) / a^3` on [0, 0.56], in powers of `a^2`.
const ASIN_SERIES: [f32; 5] = f32s([
    0x3D4D_D2F7,
    0x3C99_CA97,
    0x3D3F_90E8,
    0x3D99_3CCF,
    0x3E2A_AC04,
]);
/// The same with one more term, as `acosf` has it.
const ACOS_SERIES: [f32; 6] = f32s([
    0x3D10_ECEF,
    0x3C8B_1ABB,
    0x3CFC_028C,
    0x3D37_2139,
    0x3D99_93DB,
    0x3E2A_AAC6,
]);
/// `(atan(a) - a) / a^3` on [0, 1], in powers of `a^2`.
const ATAN_SERIES: [f32; 8] = f32s([
    0x3B33_710B,
    0xBC80_7748,
    0x3D2C_DAB2,
    0xBD99_2D10,
    0x3DD9_EA6C,
    0xBE11_7CB1,
    0x3E4C_BCE0,
    0xBEAA_AA7D,
]);
/// Their product is nearer to π/2 than any `f32`.
const FRAC_PI_2_FACTORS: [f32; 2] = f32s([0x3F6E_E581, 0x3FD7_74EB]);

/// Above this, `asin x` is `π/2 - 2 asin √((1 - x) / 2)`.
const STEEP: f32 = 0.56;

/// CUDA's `asinf`.
#[inline(always)]
pub fn asinf(x: f32) -> f32 {
    let angle = odd_series(reduce(x.abs()), ASIN_SERIES);
    select(x.abs() > STEEP, plus_quarters(1.0, -2.0 * angle), angle).copysign(x)
}

/// CUDA's `acosf`.
#[inline(always)]
pub fn acosf(x: f32) -> f32 {
    let angle = odd_series(reduce(x.abs()).copysign(x), ACOS_SERIES);
    let half = select(x > STEEP, angle, plus_quarters(1.0, angle));
    select(x.abs() > STEEP, half + half, plus_quarters(1.0, -angle))
}

/// CUDA's `atan2f`: the angle of the point (`x`, `y`).
#[inline(always)]
pub fn atan2f(y: f32, x: f32) -> f32 {
    let (is_steep, is_left) = (y.abs() > x.abs(), x.is_sign_negative());
    let (short, long) = select(is_steep, (x.abs(), y.abs()), (y.abs(), x.abs()));
    let angle = odd_series(short / long, ATAN_SERIES);
    let size = if long == 0.0 && short == 0.0 {
        select(is_left, PI, 0.0)
    } else if long == short {
        select(is_left, 3.0 * FRAC_PI_4, FRAC_PI_4)
    } else if is_steep {
        plus_quarters(1.0, select(is_left, angle, -angle))
    } else {
        select(is_left, plus_quarters(2.0, -angle), angle)
    };
    size.copysign(y)
}

/// `size`, or `√((1 - size) / 2)` if it is steep.
#[inline(always)]
fn reduce(size: f32) -> f32 {
    let square = fma(0.5, -size, 0.5);
    let inverse = sfu::rsqrt_ftz(square);
    let rough = square * inverse;
    let root = fma(rough, fma(-rough, 0.5 * inverse, 0.5), rough);
    select(size > STEEP, select(size == 1.0, 0.0, root), size)
}

#[inline(always)]
fn odd_series<const N: usize>(a: f32, series: [f32; N]) -> f32 {
    let square = a * a;
    fma(square * horner(square, series), a, a)
}

/// `angle` plus one or two quarter turns, rounded once.
#[inline(always)]
fn plus_quarters(quarters: f32, angle: f32) -> f32 {
    fma(quarters * FRAC_PI_2_FACTORS[0], FRAC_PI_2_FACTORS[1], angle)
}
