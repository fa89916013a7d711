//! The approximate instructions of a GPU's special function unit.
//!
//! On a GPU each function is the instruction itself. On a host it is a model with the same bits.
//! The `_ftz` forms take a subnormal argument for zero, and give zero for a subnormal result.

mod interpolator;
#[doc(hidden)]
pub mod model;
mod tables;

use super::target;

macro_rules! on_target {
    ($($(#[$doc:meta])+ fn $name:ident($($arg:ident: $type:ty),+) -> $out:ty;)+) => {$(
        $(#[$doc])+
        #[inline(always)]
        pub fn $name($($arg: $type),+) -> $out {
            target::sfu::$name($($arg),+)
        }
    )+};
}

on_target! {
    /// `sin.approx.f32`.
    #[doc(alias = "__sinf")]
    fn sin(x: f32) -> f32;
    /// `cos.approx.f32`.
    #[doc(alias = "__cosf")]
    fn cos(x: f32) -> f32;
    /// [`sin`] and [`cos`] of a `t` in [+0, 256], faster on a host. Any other `t` gives unspecified values.
    #[doc(hidden)]
    fn sin_cos(t: f32) -> (f32, f32);
    /// `lg2.approx.f32`.
    #[doc(alias = "__log2f")]
    fn lg2(x: f32) -> f32;
    /// `lg2.approx.ftz.f32`.
    fn lg2_ftz(x: f32) -> f32;
    /// `ex2.approx.f32`.
    fn ex2(x: f32) -> f32;
    /// `ex2.approx.ftz.f32`.
    fn ex2_ftz(x: f32) -> f32;
    /// `rcp.approx.ftz.f32`.
    fn rcp_ftz(x: f32) -> f32;
    /// `rsqrt.approx.ftz.f32`.
    fn rsqrt_ftz(x: f32) -> f32;
    /// `div.approx.f32`: `a` times the approximate reciprocal of `b`.
    #[doc(alias = "__fdividef")]
    fn div(a: f32, b: f32) -> f32;
    /// `rcp.approx.ftz.f64`: a 20-bit seed for `1 / x`, from the high word of `x` alone.
    fn rcp_f64(x: f64) -> f64;
    /// `rsqrt.approx.ftz.f64`: a 20-bit seed for `1 / sqrt(x)`, from the high word of `x` alone.
    fn rsqrt_f64(x: f64) -> f64;
}

/// `sqrt.approx.ftz.f32` of a positive normal number.
#[inline(always)]
pub(crate) fn sqrt_of_normal(x: f32) -> f32 {
    target::sfu::sqrt_of_normal(x)
}
