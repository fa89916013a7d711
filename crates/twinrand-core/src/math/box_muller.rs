//! The radius of a Box-Muller pair, `sqrt(-2 ln u)`, which is most of the work in a normal.

use core::f32::consts::LN_2;

use super::log::{EXPONENT_UNIT, LOGF_SERIES, TWO_THIRDS, log_positive, split_f32};
use super::polynomial::horner;
use super::{fma, target};

/// [`LOGF_SERIES`] in powers of `g = -2 f`, times -1/2. Scaling by powers of two changes no rounding.
const SCALED_SERIES: [f32; 9] = {
    let mut series = LOGF_SERIES;
    let mut scale = 1.0;
    let mut i = series.len();
    while i > 0 {
        i -= 1;
        scale *= -0.5;
        series[i] *= scale;
    }
    series
};

/// `sqrt(-2 * logf(u))` for `u` in [2^-33, 1], with the same bits in fewer steps. `u = 1` gives -0.
#[inline(always)]
pub fn box_muller_radius(u: f32) -> f32 {
    radius_of_square(box_muller_square(u))
}

/// The first half of [`box_muller_radius`].
#[inline(always)]
pub fn box_muller_square(u: f32) -> f32 {
    let (m, exponent) = split_f32(u, TWO_THIRDS);
    let g = fma(m, -2.0, 2.0);
    let near_one = fma(horner(g, SCALED_SERIES) * g, g, g);
    fma(exponent, -2.0 * LN_2 * EXPONENT_UNIT, near_one)
}

/// The second half of [`box_muller_radius`].
#[inline(always)]
pub fn radius_of_square(square: f32) -> f32 {
    target::radius_sqrtf(square)
}

/// `sqrt(-2 * log(u))` for `u` in [2^-64, 1], with the same bits in fewer steps. `u = 1` gives -0.
#[inline(always)]
pub fn box_muller_radius_f64(u: f64) -> f64 {
    target::radius_sqrt(-2.0 * log_positive(u))
}
