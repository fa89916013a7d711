//! The `f32` logarithm, sine and cosine of Stephen Moshier's Cephes library, in the form that Julien Pommier
//! and Giovanni Garberoglio gave them for vector units (`avx_mathfun`), and that PyTorch's CPU normals use.
//!
//! That source spells no fused multiply-add. GCC fuses its products and MSVC does not, which `FUSED` selects.

use super::polynomial::f32s;
use super::{floor, fma, select};

#[inline(always)]
fn multiply_add<const FUSED: bool>(a: f32, b: f32, c: f32) -> f32 {
    if FUSED { fma(a, b, c) } else { a * b + c }
}

/// Evaluates a polynomial, highest power first.
#[inline(always)]
pub(super) fn horner<const FUSED: bool, const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[0];
    for &coefficient in &coefficients[1..] {
        sum = multiply_add::<FUSED>(sum, x, coefficient);
    }
    sum
}

/// The natural logarithm of a positive normal number.
#[inline(always)]
pub fn log<const FUSED: bool>(a: f32) -> f32 {
    const SQRT_HALF: f32 = f32::from_bits(0x3F35_04F3);
    const LN_2_PARTS: [f32; 2] = f32s([0x3F31_8000, 0xB95E_8083]);
    const P: [f32; 9] = f32s([
        0x3D90_21BB,
        0xBDEB_D1B8,
        0x3DEF_251A,
        0xBDFE_5D4F,
        0x3E11_E9BF,
        0xBE2A_AE50,
        0x3E4C_CEAC,
        0xBE7F_FFFC,
        0x3EAA_AAAA,
    ]);
    // a = (1 + x) 2^exponent, with 1 + x from √½ to √2. Both sums are exact.
    let fraction = f32::from_bits(a.to_bits() & 0x007F_FFFF | 0.5f32.to_bits());
    let doubled = fraction < SQRT_HALF;
    let exponent = ((a.to_bits() >> 23) as i32 - 126 - i32::from(doubled)) as f32;
    let x = (fraction - 1.0) + select(doubled, fraction, 0.0);
    let z = x * x;
    let y = multiply_add::<FUSED>(horner::<FUSED, 9>(x, P) * x, z, exponent * LN_2_PARTS[1]);
    let y = multiply_add::<FUSED>(-0.5, z, y);
    multiply_add::<FUSED>(exponent, LN_2_PARTS[0], x + y)
}

/// The sine and the cosine of an angle from 0 to a few turns.
#[inline(always)]
pub fn sin_cos<const FUSED: bool>(angle: f32) -> (f32, f32) {
    const FRAC_4_PI: f32 = f32::from_bits(0x3FA2_F983);
    const MINUS_FRAC_PI_4_PARTS: [f32; 3] = f32s([0xBF49_0000, 0xB97D_A000, 0xB322_2169]);
    const COS: [f32; 3] = f32s([0x37CC_F5CE, 0xBAB6_061A, 0x3D2A_AAA5]);
    const SIN: [f32; 3] = f32s([0xB94C_A1F9, 0x3C08_839E, 0xBE2A_AAA3]);
    /// Added to a small whole number, this leaves it in the low bits.
    const ROUNDER: f32 = (1 << 23) as f32;

    // The nearest even number of eighths of a turn.
    let eighths = (floor(angle * FRAC_4_PI) + (ROUNDER + 1.0)).to_bits() & !1;
    let mut x = angle;
    for part in MINUS_FRAC_PI_4_PARTS {
        x = multiply_add::<FUSED>(f32::from_bits(eighths) - ROUNDER, part, x);
    }
    let z = x * x;
    let cos = multiply_add::<FUSED>(horner::<FUSED, 3>(z, COS) * z, z, -(0.5 * z)) + 1.0;
    let sin = multiply_add::<FUSED>(horner::<FUSED, 3>(z, SIN) * z, x, x);

    let swapped = eighths & 2 != 0;
    let signed = |value: f32, eighths: u32| f32::from_bits(value.to_bits() ^ (eighths & 4) << 29);
    (
        signed(select(swapped, cos, sin), eighths),
        signed(select(swapped, sin, cos), eighths.wrapping_add(2)),
    )
}
