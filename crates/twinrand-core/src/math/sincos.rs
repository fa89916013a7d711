//! CUDA's circular functions in `f32`. The coefficients are those of CUDA 13.0.

use core::f32::consts::FRAC_2_PI;

use super::polynomial::{f32s, horner};
use super::{fma, select, sfu};

/// π/2 as the sum of three parts.
const FRAC_PI_2_PARTS: [f32; 3] = f32s([0x3FC9_0FDA, 0x33A2_2168, 0x27C2_34C5]);
/// From here on three parts are too few.
const LARGE: f32 = 105_615.0;
/// The first 192 bits of 2/π, the lowest word first.
const FRAC_2_PI_BITS: [u32; 6] = [
    0x3C43_9041,
    0xDB62_9599,
    0xF534_DDC0,
    0xFC27_57D1,
    0x4E44_1529,
    0xA2F9_836E,
];

/// `(sin(a) - a) / a^3` on [-π/4, π/4], in powers of `a^2`.
const SIN_SERIES: [f32; 3] = f32s([0xB94D_4153, 0x3C08_85E4, 0xBE2A_AAA8]);
/// `(cos(a) - 1) / a^2` there.
const COS_SERIES: [f32; 4] = f32s([0x37CB_AC00, 0xBAB6_07ED, 0x3D2A_AABB, 0xBEFF_FFFF]);
/// `(tan(a) - a) / a^3` there.
const TAN_SERIES: [f32; 6] = f32s([
    0x3C19_0000,
    0x3B56_0000,
    0x3CC7_0000,
    0x3D5B_0000,
    0x3E08_9438,
    0x3EAA_AA88,
]);

/// CUDA's `sinf`. Its `__sinf` is [`sfu::sin`](super::sfu::sin).
#[inline(always)]
pub fn sinf(x: f32) -> f32 {
    let (quarters, angle) = reduce(x);
    sine(quarters, angle)
}

/// CUDA's `cosf`. Its `__cosf` is [`sfu::cos`](super::sfu::cos).
#[inline(always)]
pub fn cosf(x: f32) -> f32 {
    let (quarters, angle) = reduce(x);
    sine(quarters.wrapping_add(1), angle)
}

/// [`cosf`] of an `x` below [`LARGE`] in size. It has no branch.
#[inline(always)]
pub(crate) fn cosf_of_small(x: f32) -> f32 {
    let (quarters, angle) = reduce_small(x);
    sine(quarters.wrapping_add(1), angle)
}

/// CUDA's `sincosf`: [`sinf`] and [`cosf`], with one reduction of the angle.
#[inline(always)]
pub fn sincosf(x: f32) -> (f32, f32) {
    let (quarters, angle) = reduce(x);
    let (sin, cos) = (sine(0, angle), sine(1, angle));
    let (sin, cos) = select(quarters & 1 == 0, (sin, cos), (cos, -sin));
    select(quarters & 2 == 0, (sin, cos), (-sin, -cos))
}

/// CUDA's `tanf`. Its `__tanf` is [`fast_tanf`](super::fast_tanf).
#[inline(always)]
pub fn tanf(x: f32) -> f32 {
    /// The one angle that CUDA takes as its own tangent, though the series gives another.
    const EXCEPTION: f32 = f32::from_bits(0x3A00_B43C);

    let (quarters, angle) = reduce(x);
    let square = angle * angle;
    let tangent = fma(horner(square, TAN_SERIES), square * angle, angle);
    let tangent = select(angle.abs() == EXCEPTION, angle, tangent);
    either!(quarters & 1 == 0, tangent, sfu::rcp_ftz(-tangent))
}

/// The sine of `angle` plus this many quarter turns.
#[inline(always)]
pub(super) fn sine(quarters: u32, angle: f32) -> f32 {
    let square = angle * angle;
    let (series, first) = either!(
        quarters & 1 == 0,
        (horner(square, SIN_SERIES), angle),
        (horner(square, COS_SERIES), 1.0),
    );
    let value = fma(series, fma(square, first, 0.0), first);
    either!(quarters & 2 == 0, value, 0.0 - value)
}

/// Splits `x` into quarter turns, of which two bits count, and an angle in [-π/4, π/4].
#[inline(always)]
fn reduce(x: f32) -> (u32, f32) {
    if x.is_finite() && x.abs() >= LARGE {
        return reduce_large(x);
    }
    reduce_small(x)
}

#[inline(always)]
fn reduce_small(x: f32) -> (u32, f32) {
    const ROUNDER: f32 = (3 << 22) as f32;

    let rounded = x * FRAC_2_PI + ROUNDER;
    let k = rounded - ROUNDER;
    let [first, second, third] = FRAC_PI_2_PARTS;
    let angle = fma(k, -third, fma(k, -second, fma(k, -first, x)));
    (rounded.to_bits(), angle)
}

/// Payne and Hanek's method: multiplies by 2/π in integers, and keeps the 64 bits from the twos down.
#[inline(always)]
fn reduce_large(x: f32) -> (u32, f32) {
    /// π/2 over 2^64, rounded up.
    const TO_RADIANS: f64 = f64::from_bits(0x3BF9_21FB_5444_2D19);

    let mantissa = u64::from(x.to_bits() << 8 | 1 << 31);
    let exponent = x.abs().to_bits() >> 23;
    let (whole_words, bits) = (exponent / 32 % 4, exponent % 32);

    // The product's words pass through `top` from the lowest on. Those above it are whole turns.
    let (mut top, mut carry) = ([0; 3], 0);
    for place in 0..=FRAC_2_PI_BITS.len() {
        let sum = carry + mantissa * u64::from(*FRAC_2_PI_BITS.get(place).unwrap_or(&0));
        if place as u32 + whole_words <= FRAC_2_PI_BITS.len() as u32 {
            top = [sum & 0xFFFF_FFFF, top[0], top[1]];
        }
        carry = sum >> 32;
    }
    let fixed = (top[0] << 32 | top[1]) << bits | top[2] << bits >> 32;

    let fraction = (fixed << 2) as i64;
    let rounds_up = fraction < 0;
    let quarters = (fixed >> 62) as u32 + u32::from(rounds_up);
    let distance = if rounds_up { !fraction } else { fraction };
    let size = (distance as f64 * TO_RADIANS) as f32;
    let angle = if rounds_up { -size } else { size };
    if x < 0.0 {
        (quarters.wrapping_neg(), -angle)
    } else {
        (quarters, angle)
    }
}
