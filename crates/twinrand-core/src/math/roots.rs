//! CUDA's `rsqrtf` and `cbrtf`.

use super::{fma, select, sfu};

/// CUDA's `rsqrtf`: about `1 / sqrt(x)`.
#[inline(always)]
pub fn rsqrtf(x: f32) -> f32 {
    const SCALE: f32 = (1 << 12) as f32;

    let is_subnormal = x.abs() < f32::MIN_POSITIVE;
    let inverse = sfu::rsqrt_ftz(select(is_subnormal, x * (SCALE * SCALE), x));
    select(is_subnormal, inverse * SCALE, inverse)
}

/// CUDA's `cbrtf`: the cube root.
#[inline(always)]
pub fn cbrtf(x: f32) -> f32 {
    let inverse_square = sfu::ex2_ftz(sfu::lg2(x.abs()) * (-2.0 / 3.0));
    let rough = x.abs() * inverse_square;
    let error = fma(rough, -(inverse_square * rough), 1.0);
    let root = fma(rough, error * (1.0 / 3.0), rough);
    // Zeros and infinities are their own roots.
    select(x + x == x, x, root.copysign(x))
}
