//! The routines that PyTorch and Paddle choose by type.

use core::f32::consts::LN_2;

use crate::math::{self, Real, sfu};

/// CUDA's fast intrinsics for `f32`, and its accurate functions for `f64`.
pub trait Intrinsics: Real {
    /// The gap between 1 and the value below it.
    const HALF_EPSILON: Self;

    /// `ln(self)` for a value in [2^-64, 1].
    fn log_of_uniform(self) -> Self;
    /// `ln(1 - self)`.
    fn log_of_complement(self) -> Self;
    /// `ln(1 - self)` for a value in (0, 1/2], by the accurate function in `f32` too.
    fn accurate_log_of_complement(self) -> Self;
    /// `e` to the power of `self`.
    fn quick_exp(self) -> Self;
    /// The standard Cauchy quantile of a value in (0, 1].
    fn cauchy_quantile(self) -> Self;
}

impl Intrinsics for f32 {
    const HALF_EPSILON: f32 = f32::EPSILON / 2.0;

    /// `__logf` without its detour for subnormals.
    #[inline(always)]
    fn log_of_uniform(self) -> f32 {
        sfu::lg2_ftz(self) * LN_2
    }

    #[inline(always)]
    fn log_of_complement(self) -> f32 {
        math::fast_logf(1.0 - self)
    }

    #[inline(always)]
    fn accurate_log_of_complement(self) -> f32 {
        super::log1p::log1pf_negative(-self)
    }

    #[inline(always)]
    fn quick_exp(self) -> f32 {
        math::fast_expf(self)
    }

    #[inline(always)]
    fn cauchy_quantile(self) -> f32 {
        let held = self.clamp(f32::EPSILON, 1.0 - f32::EPSILON);
        math::fast_tanf(core::f32::consts::PI * (held - 0.5))
    }
}

impl Intrinsics for f64 {
    const HALF_EPSILON: f64 = f64::EPSILON / 2.0;

    #[inline(always)]
    fn log_of_uniform(self) -> f64 {
        math::log_positive(self)
    }

    #[inline(always)]
    fn log_of_complement(self) -> f64 {
        math::log1p(-self)
    }

    #[inline(always)]
    fn accurate_log_of_complement(self) -> f64 {
        self.log_of_complement()
    }

    #[inline(always)]
    fn quick_exp(self) -> f64 {
        math::exp(self)
    }

    #[inline(always)]
    fn cauchy_quantile(self) -> f64 {
        math::tan_of_small(core::f64::consts::PI * (self - 0.5))
    }
}
