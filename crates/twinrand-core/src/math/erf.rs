//! CUDA's `erff`, `erfcf` and `normcdff`. The coefficients are those of CUDA 13.0.

use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::polynomial::{f32s, horner};
use super::{ceil, fma, sfu};

/// Where `erff` changes from one series to the other: 1.00296.
const TAIL_START: f32 = f32::from_bits(0x3F80_60FE);

/// `erf(x) / x - 1` below that, in powers of `x^2`.
const CENTRAL_SERIES: [f32; 7] = f32s([
    0x38B1_E96A,
    0xBA57_4D20,
    0x3BAA_D5EA,
    0xBCDC_1BE7,
    0x3DE7_18AF,
    0xBEC0_93AC,
    0x3E03_75D3,
]);

/// `-log2(erfc x) / x - 1` from there on, in powers of `x`.
const TAIL_SERIES: [f32; 7] = f32s([
    0x38EB_4C3A,
    0xBAAE_005B,
    0x3C09_919F,
    0xBD24_D99A,
    0x3E23_5519,
    0x3F69_B4F9,
    0x3F21_0A14,
]);

/// `(1 + 2x) exp(x^2) erfc x`, in powers of `(x - 4) / (x + 4)`: Shepherd and Laframboise's form (1981).
const SCALED_SERIES: [f32; 11] = f32s([
    0x3A69_A091,
    0x3BE6_E05B,
    0xBC81_FB4B,
    0x3D15_373B,
    0xBD88_7C5A,
    0x3DC0_21D5,
    0xBDCE_D424,
    0x3D8B_74DE,
    0x3C7B_F170,
    0xBE0E_F8D4,
    0x3F9D_D2C9,
]);

/// CUDA's `erff`: the error function.
#[inline(always)]
pub fn erff(x: f32) -> f32 {
    let size = x.abs();
    either!(
        size >= TAIL_START,
        (1.0 - sfu::ex2_ftz(fma(horner(size, TAIL_SERIES), -size, -size))).copysign(x),
        fma(horner(x * x, CENTRAL_SERIES), x, x),
    )
}

/// CUDA's `erfcf`: `1 - erf x`, without losing the upper tail.
#[inline(always)]
pub fn erfcf(x: f32) -> f32 {
    /// Beyond this the result underflows.
    const LIMIT: f32 = 10.055;

    let size = x.abs();
    let tail = either!(size > LIMIT, 0.0, scaled_erfc(size) * gaussian(size));
    either!(x < 0.0, 2.0 - tail, tail)
}

/// CUDA's `normcdff`: the standard normal distribution's CDF, `erfc(-x / √2) / 2`.
#[inline(always)]
pub fn normcdff(x: f32) -> f32 {
    /// What `FRAC_1_SQRT_2` lacks.
    const FRAC_1_SQRT_2_TAIL: f32 = f32::from_bits(0x324F_E77A);

    let x = x.clamp(-14.5, 14.5);
    let head = x * -FRAC_1_SQRT_2;
    let tail = fma(x, -FRAC_1_SQRT_2_TAIL, fma(x, -FRAC_1_SQRT_2, -head));
    let argument = head + tail;
    let value = erfcf(argument);
    // The lower tail is steep, so it is corrected for the rounding of the argument.
    let lost = head - argument + tail;
    0.5 * either!(x < -1.0, fma(-2.0 * argument * value, lost, value), value)
}

/// `exp(x^2) erfc x`, for `x` of at least 0. Each quotient is corrected by its remainder.
#[inline(always)]
fn scaled_erfc(x: f32) -> f32 {
    let inverse = sfu::rcp_ftz(x + 4.0);
    let rough = (x - 4.0) * inverse;
    let remainder = fma(-rough, x, fma(-4.0, rough + 1.0, x));
    let series = horner(fma(inverse, remainder, rough), SCALED_SERIES);

    let inverse = sfu::rcp_ftz(fma(2.0, x, 1.0));
    let rough = series * inverse;
    let remainder = fma(x, -2.0 * rough, series) - rough;
    fma(remainder, inverse, rough)
}

/// `exp(-x^2)`, corrected for the rounding of the square.
#[inline(always)]
fn gaussian(x: f32) -> f32 {
    /// What `LN_2` has too much.
    const LN_2_EXCESS: f32 = f32::from_bits(0x3102_E308);
    /// Leaves an integer's biased exponent in the low bits.
    const BIASING_ROUNDER: f32 = ((3 << 22) + 127) as f32;

    let square = x * x;
    let k = ceil(-square * LOG2_E).max(-126.0);
    let rest = fma(k, LN_2_EXCESS, fma(k, -LN_2, -square));
    let scale = f32::from_bits((k + BIASING_ROUNDER).to_bits() << 23);
    let power = sfu::ex2_ftz(rest * LOG2_E) * scale;
    fma(power, fma(-x, x, square), power)
}
