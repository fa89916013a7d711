//! CUDA's fast intrinsics, which are thin wrappers around the approximate instructions.

use core::f32::consts::{LN_2, LOG2_E};

use super::sfu;

/// CUDA's `__logf`.
#[doc(alias = "__logf")]
#[inline(always)]
pub fn fast_logf(x: f32) -> f32 {
    sfu::lg2(x) * LN_2
}

/// CUDA's `__expf`.
#[doc(alias = "__expf")]
#[inline(always)]
pub fn fast_expf(x: f32) -> f32 {
    sfu::ex2(x * LOG2_E)
}

/// CUDA's `__tanf`.
#[doc(alias = "__tanf")]
#[inline(always)]
pub fn fast_tanf(x: f32) -> f32 {
    sfu::div(sfu::sin(x), sfu::cos(x))
}

/// CUDA's `__powf`.
#[doc(alias = "__powf")]
#[inline(always)]
pub fn fast_powf(x: f32, y: f32) -> f32 {
    sfu::ex2(sfu::lg2(x) * y)
}
