//! `erff` as glibc has it up to release 2.40, with the intervals and the coefficients of fdlibm's `s_erff.c`.

use super::powers::expf;

// Numerators and denominators, the highest power first.
const SMALL_OVER: &[u32] = &[
    0xB7C7_56B1,
    0xBBBD_1489,
    0xBCE9_528F,
    0xBEA6_6BEB,
    0x3E03_75D4,
];
const SMALL_UNDER: &[u32] = &[
    0xB684_E21A,
    0x390A_EE49,
    0x3BA6_8116,
    0x3D85_2A63,
    0x3ECB_BBCE,
    0x3F80_0000,
];
const MIDDLE_OVER: &[u32] = &[
    0xBB0D_F9C0,
    0x3D11_51B3,
    0xBDE3_1CC2,
    0x3EA2_FE54,
    0xBEBE_9208,
    0x3ED4_6805,
    0xBB1A_CDC6,
];
const MIDDLE_UNDER: &[u32] = &[
    0x3C44_5AA3,
    0x3C5F_6E13,
    0x3E01_3307,
    0x3D93_1AE7,
    0x3F0A_5785,
    0x3DD9_F331,
    0x3F80_0000,
];
const NEAR_OVER: &[u32] = &[
    0xC11D_077E,
    0xC2A2_932B,
    0xC338_9AE7,
    0xC322_658C,
    0xC279_8057,
    0xC128_F022,
    0xBF31_A0B7,
    0xBC21_A093,
];
const NEAR_UNDER: &[u32] = &[
    0xBD77_7F97,
    0x40D2_3F7C,
    0x42D9_451F,
    0x43D6_810B,
    0x4421_58C9,
    0x43D9_486F,
    0x4309_A863,
    0x419D_35CE,
    0x3F80_0000,
];
const FAR_OVER: &[u32] = &[
    0xC3F1_C275,
    0xC480_230B,
    0xC41F_6441,
    0xC320_A2EA,
    0xC18E_104B,
    0xBF4C_9DD4,
    0xBC21_A092,
];
const FAR_UNDER: &[u32] = &[
    0xC1B3_8712,
    0x43ED_43A7,
    0x451F_90CE,
    0x4547_FDBB,
    0x44C0_1759,
    0x43A2_E571,
    0x41F2_B459,
    0x3F80_0000,
];

/// Nothing is fused.
fn ratio(x: f32, over: &[u32], under: &[u32]) -> f32 {
    let at = |terms: &[u32]| (terms.iter()).fold(0.0, |sum, &bits| f32::from_bits(bits) + x * sum);
    at(over) / at(under)
}

/// The error function of a number that is not below 2^-28 in magnitude. A smaller one may have another last bit.
pub fn erff(x: f32) -> f32 {
    let size = x.abs();
    let complement = |over, under| {
        // So few bits that its square is exact.
        let coarse = f32::from_bits(size.to_bits() & !0xFFF);
        let rest = (coarse - size) * (coarse + size) + ratio(1.0 / (size * size), over, under);
        expf(-coarse * coarse - 0.5625) * expf(rest) / size
    };
    let magnitude = match size {
        ..0.84375 => size + size * ratio(size * size, SMALL_OVER, SMALL_UNDER),
        ..1.25 => f32::from_bits(0x3F58_560B) + ratio(size - 1.0, MIDDLE_OVER, MIDDLE_UNDER),
        ..2.857_143 => 1.0 - complement(NEAR_OVER, NEAR_UNDER),
        ..6.0 => 1.0 - complement(FAR_OVER, FAR_UNDER),
        _ => 1.0,
    };
    magnitude.copysign(x)
}
