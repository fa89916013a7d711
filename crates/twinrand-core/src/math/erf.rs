//! CUDA's `erff`, `erfcf` and `normcdff`. The coefficients are those of CUDA's math library.

use core::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use super::exp::exp_by_octaves;
use super::polynomial::{f32s, horner};
use super::{Real, Toolkit, ceil, fma, sfu};

/// The constants of one version of `erff`.
struct Erf {
    /// `erf(x) / x - 1`, in powers of `x^2`.
    central_series: [f32; 7],
    /// Where the other series takes over: a little above 1.
    tail_start: f32,
    /// `-log2(erfc x) / x - 1`, in powers of `x`.
    tail_series: [f32; 7],
}

const ERF_OF_CUDA_11: Erf = Erf {
    central_series: f32s([
        0x38B1_E96A,
        0xBA57_4D20,
        0x3BAA_D5EA,
        0xBCDC_1BE7,
        0x3DE7_18AF,
        0xBEC0_93AC,
        0x3E03_75D3,
    ]),
    tail_start: f32::from_bits(0x3F80_60FE),
    tail_series: f32s([
        0x3789_CA3C,
        0xB9F5_60B9,
        0x3BAC_840B,
        0xBD0C_8162,
        0x3E1C_F906,
        0x3F6A_937E,
        0x3F20_D842,
    ]),
};

const ERF_OF_CUDA_12_1: Erf = Erf {
    tail_series: f32s([
        0x38EB_4C3A,
        0xBAAE_005B,
        0x3C09_919F,
        0xBD24_D99A,
        0x3E23_5519,
        0x3F69_B4F9,
        0x3F21_0A14,
    ]),
    ..ERF_OF_CUDA_11
};

const ERF_OF_CUDA_13_2: Erf = Erf {
    central_series: f32s([
        0x388D_8E09,
        0xBA48_7A7D,
        0x3BA8_86C1,
        0xBCDB_C4CF,
        0x3DE7_12BB,
        0xBEC0_9388,
        0x3E03_75D4,
    ]),
    tail_start: f32::from_bits(0x3F80_7B28),
    tail_series: f32s([
        0x388E_49B7,
        0xBA73_C723,
        0x3BE3_E044,
        0xBD19_B6F7,
        0x3E20_72AB,
        0x3F6A_18F3,
        0x3F20_F3EB,
    ]),
};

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
    erff_of(Toolkit::Cuda13, x)
}

#[inline(always)]
pub(super) fn erff_of(toolkit: Toolkit, x: f32) -> f32 {
    let erf = match toolkit {
        Toolkit::Cuda11 => ERF_OF_CUDA_11,
        Toolkit::Cuda12_1 | Toolkit::Cuda13 => ERF_OF_CUDA_12_1,
        Toolkit::Cuda13_2 => ERF_OF_CUDA_13_2,
    };
    let size = x.abs();
    either!(
        size >= erf.tail_start,
        (1.0 - sfu::ex2_ftz(-fma(horner(size, erf.tail_series), size, size).abs())).copysign(x),
        fma(horner(x * x, erf.central_series), x, x),
    )
}

/// CUDA's `erfcf`: `1 - erf x`, without losing the upper tail.
#[inline(always)]
pub fn erfcf(x: f32) -> f32 {
    /// Beyond this the result underflows.
    const LIMIT: f32 = 10.055;

    let size = x.abs();
    let tail = either!(
        size > LIMIT,
        0.0,
        scaled_erfc(size, SCALED_SERIES, sfu::rcp_ftz) * gaussian(size)
    );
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

/// `exp(x^2) erfc x`, for `x` of at least 0, from a series of the form of [`SCALED_SERIES`]. Each quotient is
/// corrected by its remainder.
#[inline(always)]
pub(super) fn scaled_erfc<R: Real, const N: usize>(
    x: R,
    series: [R; N],
    reciprocal: impl Fn(R) -> R,
) -> R {
    let (two, four) = (R::from_f32(2.0), R::from_f32(4.0));
    let inverse = reciprocal(x + four);
    let rough = (x - four) * inverse;
    let remainder = fma(-rough, x, fma(-four, rough + R::ONE, x));
    let series = horner(fma(inverse, remainder, rough), series);

    let inverse = reciprocal(fma(two, x, R::ONE));
    let rough = series * inverse;
    let remainder = fma(x, -two * rough, series) - rough;
    fma(remainder, inverse, rough)
}

/// `exp(-x^2)`, corrected for the rounding of the square.
#[inline(always)]
fn gaussian(x: f32) -> f32 {
    let square = x * x;
    let power = exp_by_octaves(-square, ceil(-square * LOG2_E).max(-126.0));
    fma(power, fma(-x, x, square), power)
}
