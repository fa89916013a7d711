//! Full-precision reciprocals from the hardware's 20-bit seeds.
//!
//! One cubic step does not round correctly, so the seed's last bits show in the result.

use super::{fma, sfu};

/// About `1 / x`.
#[inline(always)]
pub(super) fn reciprocal(x: f64) -> f64 {
    let seed = sfu::rcp_f64(x);
    let error = fma(-x, seed, 1.0);
    fma(fma(error, error, error), seed, seed)
}

/// About `1 / sqrt(x)`.
#[inline(always)]
pub(super) fn reciprocal_sqrt(x: f64) -> f64 {
    let seed = sfu::rsqrt_f64(x);
    let error = fma(-x, seed * seed, 1.0);
    fma(fma(error, 0.375, 0.5), seed * error, seed)
}
