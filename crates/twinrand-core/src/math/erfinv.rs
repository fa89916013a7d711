//! Inverse error functions on [-1, 1]. The coefficients are those of CUDA 13.0's `erfinvf` and `erfinv`.
//!
//! The method is Giles's ("Approximating the erfinv function", 2011): `y` times a polynomial in
//! `-ln(1 - y^2)`, or in its square root.

use super::erfcinv::{MIDDLE, MIDDLE_F32, short_log};
use super::polynomial::{f32s, f64s, horner};
use super::wide::Wide;
use super::{Toolkit, fma, select, sfu, sqrt};

const TAIL_F32: [f32; 6] = f32s([
    0xBF17_04A1,
    0xBF29_BAA5,
    0x3FCC_6ADC,
    0xBF2C_DAED,
    0xBDC3_0537,
    0x3F55_D9B9,
]);

const NEAR_TAIL: [f64; 19] = f64s([
    0x3E23_040F_87DB_D932,
    0x3E78_5CBE_5287_8635,
    0xBE92_7774_53DD_3955,
    0x3E53_95AB_CD55_4C6C,
    0x3EB9_3638_8A37_90AD,
    0xBED0_D5DB_812B_5083,
    0x3EC8_860C_D5D6_52F6,
    0x3EEA_29A0_CACD_FB23,
    0xBF08_CEF1_F802_81F2,
    0x3F11_E684_D0B9_188A,
    0x3EF9_32CD_54C8_A222,
    0xBF37_448A_89EF_8AA3,
    0x3F4F_3CC5_5AD4_0C25,
    0xBF5B_A924_132F_38B1,
    0x3F64_68EE_CA53_3CF8,
    0xBF6E_BADA_BB89_1BBD,
    0x3F75_FFCF_E5B7_6AFC,
    0x3FF0_158A_6D64_1D39,
    0x4008_ABCC_380D_5A48,
]);

const FAR_TAIL: [f64; 17] = f64s([
    0xBDBD_CEC3_A778_5389,
    0xBDF1_8FEE_C0E3_8727,
    0x3E19_E6BF_2DDA_45E3,
    0xBE30_468F_B24E_2F5F,
    0x3E40_5AC6_A8FB_A182,
    0xBE50_102E_495F_B9C0,
    0x3E5F_4C20_E133_4AF8,
    0xBE72_2D22_0FDF_9C3E,
    0x3E8E_BC8B_B824_CB54,
    0xBEB0_A8D4_0EA3_72CC,
    0x3ED2_FBD2_9D09_3D2B,
    0xBEF4_A349_7E1E_0FAC,
    0x3F13_EBF4_EB00_938F,
    0xBF2C_2F36_A8FC_5D53,
    0xBF22_2EA5_DF04_047C,
    0x3FF0_2A30_D1FB_A0DC,
    0x4013_664D_DD1A_D7FB,
]);

/// CUDA's `erfinvf`.
#[inline(always)]
pub fn erfinvf(y: f32) -> f32 {
    erfinvf_of(Toolkit::Cuda13, y)
}

#[inline(always)]
pub(super) fn erfinvf_of(toolkit: Toolkit, y: f32) -> f32 {
    let depth = -sfu::lg2_ftz(fma(-y, y, 1.0));
    either!(
        depth <= 8.2,
        y * horner(depth, MIDDLE_F32),
        tail_f32(toolkit, depth).copysign(y)
    )
}

#[inline(always)]
fn tail_f32(toolkit: Toolkit, depth: f32) -> f32 {
    let r = sfu::rsqrt_ftz(depth);
    let root = either!(toolkit < Toolkit::Cuda13, 1.0 / r, r * depth);
    let finite = root * horner(r, TAIL_F32);
    select(depth == f32::INFINITY, depth, finite)
}

/// CUDA's `erfinv`.
#[inline(always)]
pub fn erfinv(y: f64) -> f64 {
    let depth = -short_log(fma(-y, y, 1.0));
    let slope = either!(depth < 6.25, horner(depth - 3.125, MIDDLE), tail(depth));
    y * select(y.abs() < 1.0, slope, f64::INFINITY)
}

#[inline(always)]
fn tail(depth: f64) -> f64 {
    let root = sqrt(depth);
    either!(
        root < 4.0,
        horner(root - 3.25, NEAR_TAIL),
        horner(root - 5.0, FAR_TAIL)
    )
}

/// The nearest `f64` to the inverse error function, unless `y` is within about 10^-13 of ±1.
///
/// It is one Newton step from [`erfinv`], in double-double arithmetic. The step is `S - y (√π / 2) E`, for
/// the series `S = Σ x (2x²)^n / (2n + 1)!!` and `E = Σ x^2n / n!`, in neither of which terms cancel.
#[inline(always)]
pub fn rounded_erfinv(y: f64) -> f64 {
    const HALF_ROOT_PI: Wide = Wide::new(0.886_226_925_452_758, -3.833_293_249_912_899e-17);
    const NEGLIGIBLE: f64 = 1.0 / (1u128 << 72) as f64;

    let x = erfinv(y);
    if !x.is_finite() {
        return x;
    }
    let exact = |value| Wide::new(value, 0.0);
    let (square, mut n) = (exact(x) * exact(x), 1.0);
    let (mut odd_term, mut even_term) = (exact(x), exact(1.0));
    let (mut odd, mut even) = (odd_term, even_term);
    while even_term.high > NEGLIGIBLE {
        odd_term = odd_term * (square / exact(n + 0.5));
        even_term = even_term * (square / exact(n));
        (odd, even, n) = (odd + odd_term, even + even_term, n + 1.0);
    }
    x - (odd + -(exact(y) * HALF_ROOT_PI * even)).rounded()
}
