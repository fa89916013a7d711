//! CUDA's inverse complementary error functions. The coefficients are those of CUDA 13.0's `erfcinvf` and `erfcinv`.
//!
//! The middle is a polynomial in `ln(y (2 - y))`. The tail is a function of `1 / sqrt(-ln y)`.

use core::f64::consts::LN_2;

use super::polynomial::{f32s, f64s, horner};
use super::refine::{reciprocal, reciprocal_sqrt};
use super::words::{high_word, with_high_word};
use super::{Real, Toolkit, fma, log, select, sfu};

pub(super) const MIDDLE_F32: [f32; 10] = f32s([
    0xAF8A_6370,
    0x3221_F645,
    0xB401_6FDA,
    0x3468_F846,
    0x3707_42AA,
    0xB804_DB4D,
    0xBA4A_FEA1,
    0x3BB5_C027,
    0x3E24_AE0F,
    0x3F62_DFC4,
]);

const TAIL_F32: [f32; 9] = f32s([
    0xC27C_73F1,
    0x42FE_F829,
    0xC2E4_361C,
    0x4271_4D9B,
    0xC1AE_51B3,
    0x40CE_F504,
    0xBFEA_9E05,
    0xBCF8_71F4,
    0x3F55_3775,
]);

pub(super) const MIDDLE: [f64; 23] = f64s([
    0xBBB1_35D2_E746_E627,
    0xBC08_DDF9_3324_D327,
    0x3C37_B83E_EF0B_7C9F,
    0x3C69_BA72_CD58_9B91,
    0xBCA3_3689_090A_6B96,
    0x3C78_2E11_8981_32E0,
    0x3CFD_E4AC_FD9E_26BA,
    0xBD26_D33E_ED66_C487,
    0xBD36_F216_7040_D8E2,
    0x3D87_2A22_C2D7_7E20,
    0xBDAC_8859_C4E5_C0AF,
    0xBDCD_C583_D118_A561,
    0x3E12_0F47_CCF4_6B3C,
    0xBE31_A9E3_8DC8_4D60,
    0xBE5F_36CD_6D3D_46A9,
    0x3E9C_6B4F_5D03_B787,
    0xBEB6_E8A5_434A_E8A2,
    0xBEED_1D1F_7B87_36F6,
    0x3F28_79C2_A212_F024,
    0xBF48_4576_9484_FCA8,
    0xBF78_B6C3_3114_F909,
    0x3FCE_BD80_D9B1_3E28,
    0x3FFA_755E_7C99_AE86,
]);

const TAIL_NUMERATOR: [f64; 8] = f64s([
    0x3FEB_E922_2591_AFAB,
    0x4000_A0E7_3338_39AA,
    0x4008_768C_F7E5_7D5C,
    0x400B_77E7_E28D_A583,
    0x3FF3_4F26_A4F9_9CF9,
    0x3FC1_F674_ADB0_19ED,
    0x3F75_DDAE_9506_431D,
    0x3F0A_DA49_AA32_489C,
]);

const TAIL_DENOMINATOR: [f64; 9] = f64s([
    0x3FF0_0000_0000_0000,
    0x4001_E90F_F51C_2197,
    0x4011_1EA3_A7CF_3820,
    0x4011_A0E4_A474_9594,
    0x400D_4E97_7D38_C14D,
    0x3FF3_7FD5_67EC_0D5F,
    0x3FC1_FB9D_7F67_6033,
    0x3F75_DDCD_F989_46E4,
    0x3F0A_DA42_D79D_8DBB,
]);

const FAR_TAIL_NUMERATOR: [f64; 5] = f64s([
    0x3FE8_E210_1C71_B0BF,
    0x3FFA_2013_964E_259C,
    0x3FDA_BFE9_0921_BE68,
    0x3F97_E413_14DE_00D4,
    0x3F31_1BD4_8710_2E94,
]);

const FAR_TAIL_DENOMINATOR: [f64; 6] = f64s([
    0x3FF0_0000_0000_0000,
    0x3FF5_9895_C30B_AA54,
    0x3FFA_E8E5_956A_143F,
    0x3FDA_CCE8_5FF7_383D,
    0x3F97_E43B_6CAC_34FE,
    0x3F31_1BD0_8289_EB12,
]);

/// `(atanh(q) - q) / q^3` on [-1/3, 1/3], in powers of `q^2`.
const ATANH_SERIES: [f64; 10] = f64s([
    0x3FB5_C5C2_18C7_75C9,
    0x3FA5_5CF5_9CDC_5D89,
    0x3FAE_FD18_CF6E_BB9C,
    0x3FB1_0682_EDCB_8D1B,
    0x3FB3_B1DD_3AC7_FC96,
    0x3FB7_45CB_459B_54A6,
    0x3FBC_71C7_41A0_669F,
    0x3FC2_4924_9209_112E,
    0x3FC9_9999_999A_06C1,
    0x3FD5_5555_5555_5535,
]);

/// CUDA's `erfcinvf`.
#[inline(always)]
pub fn erfcinvf(y: f32) -> f32 {
    erfcinvf_of(Toolkit::Cuda13, y)
}

/// CUDA's `normcdfinvf`: the standard normal distribution's quantile.
#[inline(always)]
pub fn normcdfinvf(p: f32) -> f32 {
    fma(-core::f32::consts::SQRT_2, erfcinvf(p + p), 0.0)
}

#[inline(always)]
pub(super) fn erfcinvf_of(toolkit: Toolkit, y: f32) -> f32 {
    /// About 1.9966.
    const MIDDLE_END: f32 = f32::from_bits(0x3FFF_9097);

    let is_usual = (f32::MIN_POSITIVE..=MIDDLE_END).contains(&y);
    either!(is_usual, erfcinvf_of_uniform(toolkit, y), {
        let depth = -sfu::lg2(select(y > 1.0, 2.0 - y, y));
        let size = select(depth == f32::INFINITY, depth, tail_f32(toolkit, depth));
        select(y > 1.0, -size, size)
    })
}

/// CUDA's `erfcinv`.
#[inline(always)]
pub fn erfcinv(y: f64) -> f64 {
    /// About 1.99903.
    const MIDDLE_END: f64 = f64::from_bits(0x3FFF_FC0B_65AA_4E0E);
    /// About 10^-100.
    const FAR_TAIL_END: f64 = f64::from_bits(0x2B2B_FF2F << 32);

    let is_usual = (FAR_TAIL_END..=MIDDLE_END).contains(&y);
    either!(is_usual, erfcinv_of_uniform(y), {
        let rest = select(y > 1.0, 2.0 - y, y);
        let size = either!(rest >= FAR_TAIL_END, tail(-short_log(rest)), far_tail(rest));
        select(y > 1.0, -size, size)
    })
}

/// [`erfcinvf`] for `2^-126 <= y <= 1.99`, which is all that a quantile needs.
#[inline(always)]
pub fn erfcinvf_of_uniform(toolkit: Toolkit, y: f32) -> f32 {
    /// About 0.0034.
    const TAIL_END: f32 = f32::from_bits(0x3B5E_D289);

    let in_middle = y >= TAIL_END;
    let depth = -sfu::lg2_ftz(select(in_middle, (2.0 - y) * y, y));
    either!(
        in_middle,
        middle(y, horner(depth, MIDDLE_F32)),
        tail_f32(toolkit, depth)
    )
}

/// [`erfcinv`] for `1e-99 <= y <= 1.99`.
#[inline(always)]
pub fn erfcinv_of_uniform(y: f64) -> f64 {
    /// About 0.00097.
    const TAIL_END: f64 = f64::from_bits(0x3F4F_A4D2_AD8F_904D);

    let in_middle = y >= TAIL_END;
    let depth = -short_log(select(in_middle, (2.0 - y) * y, y));
    either!(
        in_middle,
        middle(y, horner(depth - 3.125, MIDDLE)),
        tail(depth)
    )
}

#[inline(always)]
fn middle<R: Real>(y: R, slope: R) -> R {
    fma(slope, -y, slope)
}

#[inline(always)]
fn tail_f32(toolkit: Toolkit, depth: f32) -> f32 {
    let r = sfu::rsqrt_ftz(depth);
    let root = either!(toolkit < Toolkit::Cuda13, sfu::rcp_ftz(r), r * depth);
    horner(r, TAIL_F32) * root
}

#[inline(always)]
fn far_tail(y: f64) -> f64 {
    let r = reciprocal_sqrt(-log(y));
    let finite = horner(r, FAR_TAIL_NUMERATOR) / (r * horner(r, FAR_TAIL_DENOMINATOR));
    select(y == 0.0, f64::INFINITY, finite)
}

#[inline(always)]
fn tail(depth: f64) -> f64 {
    let r = reciprocal_sqrt(depth);
    horner(r, TAIL_NUMERATOR) / (r * horner(r, TAIL_DENOMINATOR))
}

/// A logarithm that is cheaper and less accurate than [`log`](super::log()), for a positive normal `x`.
#[inline(always)]
pub(super) fn short_log(x: f64) -> f64 {
    // x = m 2^k, with k even and m in [1/2, 2).
    let k = (high_word(x) >> 20 & 0x7FE) as i32 - 1022;
    let m = with_high_word(x, high_word(x) & 0x001F_FFFF | 0x3FE0_0000);
    let f = m - 1.0;
    let r = reciprocal(m + 1.0);
    let estimate = f * r;
    let q = fma(fma(-estimate, f, fma(-2.0, estimate, f)), r, estimate);
    let square = q * q;
    fma(
        f64::from(k),
        LN_2,
        2.0 * fma(square * horner(square, ATANH_SERIES), q, q),
    )
}
