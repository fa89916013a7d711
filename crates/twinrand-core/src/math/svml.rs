//! The `f32` logarithm of Intel's MKL, as it runs on processors that are not Intel's.
//!
//! The method and the coefficients are those that Intel publishes in its graphics compiler's `ln_s_ha.cl`.

use super::polynomial::f32s;

/// The natural logarithm of a positive normal number. Nothing is fused.
#[inline(always)]
pub fn logf(x: f32) -> f32 {
    const TWO_THIRDS: u32 = 0x3F2A_AAAB;
    const LN_2_PARTS: [f32; 2] = f32s([0x3F31_7200, 0x35BF_BE8E]);
    const P: [f32; 9] = f32s([
        0xBE04_02C8,
        0x3E0F_335D,
        0xBDF9_889E,
        0x3E0F_6B8C,
        0xBE2A_CEE6,
        0x3E4C_E814,
        0xBE7F_FF78,
        0x3EAA_AA83,
        0xBF00_0000,
    ]);
    // x = 2^k (1 + r), with 1 + r from 2/3 to 4/3.
    let above = x.to_bits().wrapping_sub(TWO_THIRDS);
    let k = (above as i32 >> 23) as f32;
    let r = f32::from_bits((above & 0x007F_FFFF) + TWO_THIRDS) - 1.0;
    let series = super::cephes::horner::<false, 9>(r, P);
    k * LN_2_PARTS[0] + (k * LN_2_PARTS[1] + (series * r * r + r))
}
