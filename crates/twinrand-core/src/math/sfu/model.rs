//! The approximate instructions in integer arithmetic. This builds for a GPU too, to be compared with them there.

use super::interpolator::{Offset, Row, cut};
use super::tables::{EX2, LG2, RCP, RSQRT, SIN, SQRT};
use crate::math::words::{high_word, with_high_word};
use crate::math::{floor, fma, select};

const SIGN: u32 = 1 << 31;
const FRACTION: u32 = (1 << 23) - 1;
/// The only NaN that the `f32` instructions give.
const NAN: f32 = f32::from_bits(0x7FFF_FFFF);
const TURNS_PER_RADIAN: f32 = f32::from_bits(0x3E22_F983);

const fn two_to(exponent: i32) -> f32 {
    f32::from_bits(((127 + exponent) as u32) << 23)
}

/// The integer part of `|x|`, held to at most `LIMIT`. Unlike `as`, this vectorises.
#[inline(always)]
fn integer_part<const LIMIT: i32>(x: f32) -> u32 {
    let held = select(x.abs() < LIMIT as f32, x.abs(), LIMIT as f32);
    const { assert!(0 <= LIMIT && LIMIT < i32::MAX - 127) };
    // SAFETY: `held` is no NaN and lies in [0, LIMIT], and LIMIT rounds to an f32 below 2^31.
    unsafe { held.to_int_unchecked::<i32>() as u32 }
}

/// `a * b` rounded toward zero, for factors that are not negative.
#[inline(always)]
fn mul_toward_zero(a: f32, b: f32) -> f32 {
    let nearest = a * b;
    f32::from_bits(
        nearest
            .to_bits()
            .wrapping_sub(u32::from(fma(a, b, -nearest) < 0.0)),
    )
}

#[inline(always)]
fn flip_sign(x: f32, sign: u32) -> f32 {
    f32::from_bits(x.to_bits() ^ sign & SIGN)
}

/// The angle `|x|` in units of 2^-25 turns: a quadrant above a 23-bit fraction.
#[inline(always)]
fn phase(x: f32) -> u32 {
    let turns = mul_toward_zero(x.abs(), TURNS_PER_RADIAN);
    integer_part::<{ 1 << 25 }>((turns - floor(turns)) * two_to(25))
}

#[inline(always)]
fn quarter_wave(row: Row, offset: Offset) -> f32 {
    row.sine(offset) * two_to(-37)
}

#[inline(always)]
fn sin_of_phase(phase: u32) -> f32 {
    let fraction = select(phase >> 23 & 1 == 0, phase, !phase);
    flip_sign(
        quarter_wave(SIN[fraction as usize >> 17 & 63], Offset::new(fraction)),
        phase << 7,
    )
}

#[inline(always)]
pub fn sin(x: f32) -> f32 {
    let value = flip_sign(sin_of_phase(phase(x)), x.to_bits());
    select(x.is_finite(), value, NAN)
}

#[inline(always)]
pub fn cos(x: f32) -> f32 {
    let value = sin_of_phase(phase(x) + (1 << 23));
    select(x.is_finite(), value, NAN)
}

/// Each row of [`SIN`] beside its mirror image, so that one index finds the sine's and the cosine's.
const SIN_AND_COS: [[Row; 2]; 64] = {
    let mut pairs = [[SIN[0]; 2]; 64];
    let mut i = 0;
    while i < 64 {
        pairs[i] = [SIN[i], SIN[63 - i]];
        i += 1;
    }
    pairs
};

/// `c0`, `c1` and `c2` of a row of the sine's table.
pub const fn sine_coefficients(row: usize) -> [i32; 3] {
    SIN[row].coefficients()
}

#[inline(always)]
pub fn sin_cos(t: f32) -> (f32, f32) {
    sin_cos_of_phase(phase_of_small(t))
}

/// The phase of a `t` in [+0, 256]. Whole turns are left in the bits above it.
#[inline(always)]
pub fn phase_of_small(t: f32) -> u32 {
    integer_part::<{ 41 << 25 }>(mul_toward_zero(t, TURNS_PER_RADIAN * two_to(25)))
}

#[inline(always)]
pub fn sin_cos_of_phase(phase: u32) -> (f32, f32) {
    let fraction = select(phase >> 23 & 1 == 0, phase, !phase);
    let [sin_row, cos_row] = SIN_AND_COS[fraction as usize >> 17 & 63];
    let (sin_offset, cos_offset) = Offset::with_complement(fraction);
    (
        flip_sign(quarter_wave(sin_row, sin_offset), phase << 7),
        flip_sign(quarter_wave(cos_row, cos_offset), (phase + (1 << 23)) << 7),
    )
}

#[inline(always)]
pub fn lg2_ftz(x: f32) -> f32 {
    let bits = x.to_bits();
    let sum = LG2[bits as usize >> 17 & 63].sum(Offset::new(bits), 12, 2, 0x3345);
    // The logarithm has 36 fraction bits: 16 in `high` and 20 in `low`. A negative one is complemented, not negated.
    let high = ((bits >> 23).wrapping_sub(127) << 16).wrapping_add(sum.high >> 13);
    let low = sum.high << 7 | sum.low >> 2;
    let negative = (high as i32 >> 31) as u32;
    let size = cut(high ^ negative, (low ^ negative) & 0xF_FFFF, two_to(20));
    let value = flip_sign(size * two_to(-36), negative);
    let value = select(x == 1.0, 0.0, value);
    let value = select(x == f32::INFINITY, x, value);
    let value = select(x > 0.0, value, NAN);
    select(x.abs() < f32::MIN_POSITIVE, f32::NEG_INFINITY, value)
}

#[inline(always)]
pub fn lg2(x: f32) -> f32 {
    let subnormal = x.abs() < f32::MIN_POSITIVE;
    let value = lg2_ftz(select(subnormal, x * two_to(24), x));
    select(subnormal && !value.is_nan(), value - 24.0, value)
}

#[inline(always)]
pub fn ex2_ftz(x: f32) -> f32 {
    let size = integer_part::<{ 128 << 23 }>(x * two_to(23));
    // A negative argument is complemented, unless it is an integer.
    let negated = select(size & FRACTION == 0, size.wrapping_neg(), !size);
    let fixed = select(x < 0.0, negated, size);
    let sum = EX2[fixed as usize >> 17 & 63].sum(Offset::new(fixed), 13, 1, 0x77E2);
    let bits = (fixed & !FRACTION)
        .wrapping_add(126 << 23)
        .wrapping_add(sum.high >> 6);
    let value = select((bits as i32) < 1 << 23, 0.0, f32::from_bits(bits));
    select(x.is_nan(), NAN, value)
}

#[inline(always)]
pub fn ex2(x: f32) -> f32 {
    let subnormal = x < -126.0;
    let value = ex2_ftz(select(subnormal, 0.5 * x, x));
    select(subnormal, value * value, value)
}

/// `1 / m` for `m = 1 + fraction / 2^23`, in units of 2^-24.
#[inline(always)]
fn reciprocal_of_significand(fraction: u32) -> u32 {
    let sum = RCP[fraction as usize >> 16 & 127].sum(Offset::new(fraction << 1), 14, 2, 0x8FCE);
    select(fraction == 0, 1 << 24, sum.high >> 7)
}

/// `1 / sqrt(m)` in units of 2^-24, for the `m` in [1, 4) that lies `steps` floats above 1.
#[inline(always)]
fn reciprocal_sqrt_of_significand(steps: u32) -> u32 {
    let sum = RSQRT[steps as usize >> 17 & 127].sum(Offset::new(steps), 14, 4, 0x7FFF);
    select(steps == 0, 1 << 24, sum.high >> 7)
}

/// The top word of a float: all of an `f32`, or the part of an `f64` that the unit reads and writes.
#[derive(Clone, Copy)]
struct Format {
    fraction_bits: u32,
    one: u32,
    infinity: u32,
}

const SINGLE: Format = Format {
    fraction_bits: 23,
    one: 0x3F80_0000,
    infinity: 0x7F80_0000,
};
const DOUBLE: Format = Format {
    fraction_bits: 20,
    one: 0x3FF0_0000,
    infinity: 0x7FF0_0000,
};

impl Format {
    #[inline(always)]
    fn rcp(self, word: u32) -> u32 {
        let (unit, padding) = (1 << self.fraction_bits, 23 - self.fraction_bits);
        let significand = reciprocal_of_significand(word << padding & FRACTION) >> padding;
        let size = (2 * (self.one - unit) + significand).wrapping_sub(word & self.infinity);
        let size = select((size as i32) < unit as i32, 0, size);
        let size = select(word & self.infinity == 0, self.infinity, size);
        select(
            word & !SIGN > self.infinity,
            NAN.to_bits(),
            size | word & SIGN,
        )
    }

    #[inline(always)]
    fn rsqrt(self, word: u32) -> u32 {
        let (unit, padding) = (1 << self.fraction_bits, 23 - self.fraction_bits);
        let steps = word.wrapping_sub(self.one);
        let significand = reciprocal_sqrt_of_significand(steps << padding & 0xFF_FFFF) >> padding;
        let half_exponent = (steps as i32 >> 1) as u32 & !(unit - 1);
        let size = (self.one - 2 * unit + significand).wrapping_sub(half_exponent);
        let size = select(word == self.infinity, 0, size);
        let size = select(word > self.infinity, NAN.to_bits(), size);
        select(word & self.infinity == 0, self.infinity | word & SIGN, size)
    }
}

#[inline(always)]
pub fn rcp_ftz(x: f32) -> f32 {
    f32::from_bits(SINGLE.rcp(x.to_bits()))
}

#[inline(always)]
pub fn rsqrt_ftz(x: f32) -> f32 {
    f32::from_bits(SINGLE.rsqrt(x.to_bits()))
}

#[inline(always)]
pub fn sqrt_of_normal(x: f32) -> f32 {
    let steps = x.to_bits().wrapping_sub(SINGLE.one);
    let sum = SQRT[steps as usize >> 17 & 127].sum(Offset::new(steps), 15, 2, 0x7FFF);
    let half_exponent = (steps as i32 >> 1) as u32 & !FRACTION;
    f32::from_bits((SINGLE.one | sum.high >> 8 & FRACTION).wrapping_add(half_exponent))
}

#[inline(always)]
pub fn rcp_f64(x: f64) -> f64 {
    with_high_word(0.0, DOUBLE.rcp(high_word(x)))
}

#[inline(always)]
pub fn rsqrt_f64(x: f64) -> f64 {
    with_high_word(0.0, DOUBLE.rsqrt(high_word(x)))
}

#[inline(always)]
pub fn div(a: f32, b: f32) -> f32 {
    let scale = select(b.abs() < f32::MIN_POSITIVE, two_to(24), 1.0);
    let value = rcp_ftz(b * scale) * (a * scale);
    select(value.is_nan(), NAN, value)
}
