//! The two working types, and the IEEE operations that stable `core` lacks.

use core::fmt::Debug;
use core::ops::{Add, Div, Mul, Neg, Sub};

use super::target;

mod sealed {
    pub trait Sealed {}
}

/// `f32` or `f64`, for a formula that is written once for both.
pub trait Real:
    sealed::Sealed
    + Copy
    + Debug
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Send
    + Sync
    + 'static
{
    /// Positive zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;

    /// `self * b + c`, rounded once.
    fn fma(self, b: Self, c: Self) -> Self;
    /// The correctly rounded square root.
    fn sqrt(self) -> Self;
    /// The greatest integer that is not above `self`.
    fn floor(self) -> Self;
    /// The least integer that is not below `self`.
    fn ceil(self) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// Whether `self` is a NaN.
    fn is_nan(self) -> bool;
    /// Converts exactly.
    fn from_f32(x: f32) -> Self;
    /// Converts, rounding to nearest even.
    fn from_f64(x: f64) -> Self;
    /// Converts, rounding to nearest even.
    fn to_f32(self) -> f32;
    /// Converts exactly.
    fn to_f64(self) -> f64;
    /// [`logf`](super::logf) or [`log`](super::log()).
    fn cuda_log(self) -> Self;
    /// [`expf`](super::expf) or [`exp`](super::exp()).
    fn cuda_exp(self) -> Self;
    /// [`powf`](super::powf) or [`pow`](super::pow()).
    fn cuda_pow(self, exponent: Self) -> Self;
}

macro_rules! impl_real {
    ($float:ty: $fma:ident, $sqrt:ident, $floor:ident, $ceil:ident, $log:ident, $exp:ident, $pow:ident) => {
        impl sealed::Sealed for $float {}

        impl Real for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            #[inline(always)]
            fn fma(self, b: Self, c: Self) -> Self {
                target::$fma(self, b, c)
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                target::$sqrt(self)
            }
            #[inline(always)]
            fn floor(self) -> Self {
                target::$floor(self)
            }
            #[inline(always)]
            fn ceil(self) -> Self {
                target::$ceil(self)
            }
            #[inline(always)]
            fn abs(self) -> Self {
                <$float>::abs(self)
            }
            #[inline(always)]
            fn is_nan(self) -> bool {
                <$float>::is_nan(self)
            }
            #[inline(always)]
            fn from_f32(x: f32) -> Self {
                x as Self
            }
            #[inline(always)]
            fn from_f64(x: f64) -> Self {
                x as Self
            }
            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn cuda_log(self) -> Self {
                super::$log(self)
            }
            #[inline(always)]
            fn cuda_exp(self) -> Self {
                super::$exp(self)
            }
            #[inline(always)]
            fn cuda_pow(self, exponent: Self) -> Self {
                super::$pow(self, exponent)
            }
        }
    };
}

impl_real!(f32: fmaf, sqrtf, floorf, ceilf, logf, expf, powf);
impl_real!(f64: fma, sqrt, floor, ceil, log, exp, pow);

/// `a * b + c`, rounded once.
#[doc(alias("fmaf", "__fmaf_rn"))]
#[inline(always)]
pub fn fma<R: Real>(a: R, b: R, c: R) -> R {
    a.fma(b, c)
}

/// The correctly rounded square root.
#[doc(alias = "sqrtf")]
#[inline(always)]
pub fn sqrt<R: Real>(x: R) -> R {
    x.sqrt()
}

/// The greatest integer that is not above `x`.
#[doc(alias = "floorf")]
#[inline(always)]
pub fn floor<R: Real>(x: R) -> R {
    x.floor()
}

/// The least integer that is not below `x`.
#[doc(alias = "ceilf")]
#[inline(always)]
pub fn ceil<R: Real>(x: R) -> R {
    x.ceil()
}

/// The nearest integer, or the even one of two.
#[inline(always)]
pub(super) fn round_to_even(x: f32) -> f32 {
    /// From here on, every `f32` is an integer.
    const WHOLE: f32 = (1 << 23) as f32;

    super::select(x.abs() < WHOLE, (x.abs() + WHOLE - WHOLE).copysign(x), x)
}
