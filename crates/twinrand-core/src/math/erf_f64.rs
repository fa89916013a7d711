//! CUDA's `erf` and `normcdf`. The coefficients are those of CUDA 13.0.

use core::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::erf::scaled_erfc;
use super::polynomial::{f64s, horner};
use super::real::round_to_even;
use super::refine::reciprocal;
use super::words::high_word;
use super::{exp, fma, select, sfu};

/// `-ln(erfc x) / x - 1` on [0, 5.93].
const DEPTH_SERIES: [f64; 24] = f64s([
    0xBCF0_679A_FBA6_F279,
    0x3D47_088F_DB46_FA5F,
    0xBD8D_F9F9_B976_A9B2,
    0x3DC7_F1F5_590C_C332,
    0xBDFA_28A3_CD2D_56C4,
    0x3E24_85EE_6783_5925,
    0xBE47_6DB4_5919_F583,
    0x3E62_D698_D98C_8D71,
    0xBE72_0A2C_7155_D5C6,
    0xBE41_D29B_37CA_1397,
    0x3EA2_EF6C_C0F6_7A49,
    0xBEC1_02B8_9233_3B6F,
    0x3ECA_3037_5BA9_A84E,
    0x3ECA_AD18_DEDE_A43E,
    0xBEFF_0535_5BC5_B225,
    0x3F10_E37A_3108_BC8B,
    0x3EFB_292D_828E_5CB2,
    0xBF43_5662_6EBF_9BFA,
    0x3F5B_CA68_F73D_6AFC,
    0xBF2B_6B69_EBBC_280B,
    0xBF93_9668_5912_A453,
    0x3FBA_4F4E_2A1A_BEF8,
    0x3FE4_5F30_6DC9_C8BB,
    0x3FC0_6EBA_8214_DB69,
]);
/// `(e^r - 1 - r) / r^2` for `|r|` up to ln(2) / 2.
const EXPM1_SERIES: [f64; 10] = f64s([
    0x3E5A_E904_A474_1B81,
    0x3E92_8A27_F89B_6999,
    0x3EC7_1DE7_15FF_7E07,
    0x3EFA_019A_6B0A_C45A,
    0x3F2A_01A0_17EE_D94F,
    0x3F56_C16C_17F2_A71B,
    0x3F81_1111_1111_73C4,
    0x3FA5_5555_5555_211A,
    0x3FC5_5555_5555_5540,
    0x3FE0_0000_0000_0005,
]);
/// As [`scaled_erfc`] wants it.
const SCALED_SERIES: [f64; 23] = f64s([
    0xBDF8_774A_D4E0_BFD7,
    0xBE44_E1C6_FD03_D328,
    0xBE43_3014_9F7A_56B6,
    0x3E7B_EDDE_D837_6273,
    0x3E6F_9254_C3AB_F22B,
    0xBEAB_9068_C214_8CF0,
    0x3E94_C645_4DB3_4009,
    0x3ED7_F1C3_78F2_311D,
    0xBEE7_8E05_1C6D_5C58,
    0xBEF9_95B4_EAD1_4A90,
    0x3F23_BE27_CF0A_29B2,
    0xBF2A_1DEF_3E81_672E,
    0xBF48_D4AB_E68C_1713,
    0x3F74_9C67_210D_D6B4,
    0xBF90_9623_8568_E357,
    0x3FA3_079E_DF8C_2DC9,
    0xBFB0_FB06_DFF6_01FC,
    0x3FB7_FEE0_04DF_BCDC,
    0xBFB9_DDB2_3C3D_B8C6,
    0x3FB1_6ECE_FCFA_5FDA,
    0x3F8F_7F5D_F66F_B6D6,
    0xBFC1_DF1A_D154_A29D,
    0x3FF3_BA59_16E9_FD7F,
]);

/// CUDA's `erf`: the error function.
#[inline(always)]
pub fn erf(x: f64) -> f64 {
    /// About 5.92, from where the result rounds to 1.
    const FLAT: f64 = f64::from_bits(0x4017_AFB4_8DC9_6626);

    // The result is 1 - e^-depth, and the exponential is 2^k (1 + growth).
    let size = x.abs();
    let series = horner(size, DEPTH_SERIES);
    let depth = fma(series, size, size);
    let lost = fma(series, size, size - depth);
    let k = round_to_even(depth as f32 * -core::f32::consts::LOG2_E);
    let rest = fma(-f64::from(k), LN_2, -depth);
    let growth = rest + fma(rest * horner(rest, EXPM1_SERIES), rest, -lost);
    let power = f64::from(sfu::ex2_ftz(k));
    select(size >= FLAT, 1.0, fma(-growth, power, 1.0 - power)).copysign(x)
}

/// CUDA's `normcdf`: the standard normal distribution's CDF, `erfc(-x / √2) / 2`.
#[inline(always)]
pub fn normcdf(x: f64) -> f64 {
    /// What `FRAC_1_SQRT_2` has too much.
    const FRAC_1_SQRT_2_EXCESS: f64 = f64::from_bits(0x3C8B_DD34_13B2_6456);

    let x = x.clamp(-38.5, 38.5);
    let head = x * -FRAC_1_SQRT_2;
    let tail = fma(x, FRAC_1_SQRT_2_EXCESS, fma(x, -FRAC_1_SQRT_2, -head));
    let argument = head + tail;
    let value = erfc(argument);
    // As in `normcdff`, below -1. Only the high word decides.
    let corrected = fma(-2.0 * argument * value, head - argument + tail, value);
    0.5 * select(high_word(x) > high_word(-1.0), corrected, value)
}

/// `1 - erf x`, for `|x|` up to 27.25.
#[inline(always)]
fn erfc(x: f64) -> f64 {
    let square = x * x;
    let power = exp(-square);
    let gaussian = fma(power, fma(-x, x, square), power);
    let tail = scaled_erfc(x.abs(), SCALED_SERIES, reciprocal) * gaussian;
    select(x.is_sign_negative(), 2.0 - tail, tail)
}
