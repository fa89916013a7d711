//! CUDA's exponentials. The coefficients are those of CUDA 13.0.

use super::log::LN_2_TAIL;
use super::polynomial::{f32s, f64s, horner};
use super::real::round_to_even;
use super::words::{ROUNDER, add_to_exponent, high_word, low_word};
use super::{fma, select, sfu, target};

/// `e^r` for `|r|` up to ln(2) / 2.
const EXP_SERIES: [f64; 12] = f64s([
    0x3E5A_DE15_69CE_2BDF,
    0x3E92_8AF3_FCA2_13EA,
    0x3EC7_1DEE_6240_1315,
    0x3EFA_0199_7C89_EB71,
    0x3F2A_01A0_1476_1F65,
    0x3F56_C16C_1852_B7AF,
    0x3F81_1111_1112_2322,
    0x3FA5_5555_5555_02A1,
    0x3FC5_5555_5555_5511,
    0x3FE0_0000_0000_000B,
    0x3FF0_0000_0000_0000,
    0x3FF0_0000_0000_0000,
]);

/// `(e^r - 1 - r) / r^2` on [-0.41, 0.41].
const EXPM1F_SERIES: [f32; 5] = f32s([
    0x3AB5_EBE6,
    0x3C09_5663,
    0x3D2A_ABE3,
    0x3E2A_A9F6,
    0x3EFF_FFFE,
]);

/// CUDA's `expf`.
#[inline(always)]
pub fn expf(x: f32) -> f32 {
    const LOG2_E_OVER_252: f32 = f32::from_bits(0x3BBB_989D);
    const LOG2_E_TAIL: f32 = f32::from_bits(0x32A5_7060);
    const ROUNDER: f32 = (3 << 22) as f32;

    // The low bits of `biased` are k + 127, for k = floor(x log2 e) held to [-126, 126].
    let position = target::saturate(fma(x, LOG2_E_OVER_252, 0.5));
    let biased = target::floor_of_product_plus(position, 252.0, ROUNDER + 1.0);
    let k = biased - (ROUNDER + 127.0);
    let rest = fma(x, LOG2_E_TAIL, fma(x, core::f32::consts::LOG2_E, -k));
    sfu::ex2_ftz(rest) * f32::from_bits(biased.to_bits() << 23)
}

/// CUDA's `exp2f`.
#[inline(always)]
pub fn exp2f(x: f32) -> f32 {
    sfu::ex2(x)
}

/// CUDA's `expm1f`: `e^x - 1`.
#[inline(always)]
pub fn expm1f(x: f32) -> f32 {
    const LN_2_PARTS: [f32; 2] = f32s([0x3F31_7200, 0x35BF_BE8E]);

    let k = select(
        x.abs() < 0.41,
        0.0,
        round_to_even(x * core::f32::consts::LOG2_E),
    );
    let rest = fma(-k, LN_2_PARTS[1], fma(-k, LN_2_PARTS[0], x));
    // 2^128 overflows, though the result may not.
    let power = sfu::ex2(select(k == 128.0, 127.0, k));
    let value = fma(
        fma(rest * horner(rest, EXPM1F_SERIES), rest, rest),
        power,
        power - 1.0,
    );
    let value = select(k == 128.0, value + value, value);
    let value = select(k > 128.0, f32::INFINITY, select(k < -25.0, -1.0, value));
    select(x == 0.0, x, value)
}

/// CUDA's `exp`.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    /// The high words of 708.4, from where the result may be subnormal, and of 745.
    const NORMAL_LIMIT: u32 = 0x4086_232B;
    const LIMIT: u32 = 0x4087_4800;

    let rounded = fma(x, core::f64::consts::LOG2_E, ROUNDER);
    let k = rounded - ROUNDER;
    let rest = fma(k, -LN_2_TAIL, fma(k, -core::f64::consts::LN_2, x));
    let power = horner(rest, EXP_SERIES);

    let k = low_word(rounded) as i32;
    let size = high_word(x) & 0x7FFF_FFFF;
    if target::BRANCHES_ARE_CHEAP && size < NORMAL_LIMIT {
        add_to_exponent(power, k)
    } else if size < LIMIT {
        // Two factors, so that a subnormal result is rounded once.
        add_to_exponent(power, k >> 1) * add_to_exponent(1.0, k - (k >> 1))
    } else if x < 0.0 {
        0.0
    } else {
        x + f64::INFINITY
    }
}

/// `e^x` as `2^k` times the rest, for a whole `k` from -126 to 126.
#[inline(always)]
pub(super) fn exp_by_octaves(x: f32, k: f32) -> f32 {
    use core::f32::consts::{LN_2, LOG2_E};

    /// What `LN_2` has too much.
    const LN_2_EXCESS: f32 = f32::from_bits(0x3102_E308);
    /// Leaves an integer's biased exponent in the low bits.
    const BIASING_ROUNDER: f32 = ((3 << 22) + 127) as f32;

    let rest = fma(k, LN_2_EXCESS, fma(k, -LN_2, x));
    sfu::ex2_ftz(rest * LOG2_E) * f32::from_bits((k + BIASING_ROUNDER).to_bits() << 23)
}
