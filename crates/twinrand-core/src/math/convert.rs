//! Conversions to and from the 16-bit types, rounding to nearest even.
//!
//! `half`'s own conversions branch, which keeps a loop from vectorising, and give other NaNs than a GPU does.

use half::{bf16, f16};

use super::target;

/// Rounds to `f16`. A NaN becomes 0x7FFF.
#[doc(alias = "__float2half")]
#[inline(always)]
pub fn f32_to_f16(x: f32) -> f16 {
    f16::from_bits(target::f32_to_f16(x))
}

/// Rounds to `bf16`. A NaN becomes 0x7FFF.
#[doc(alias = "__float2bfloat16")]
#[inline(always)]
pub fn f32_to_bf16(x: f32) -> bf16 {
    bf16::from_bits(target::f32_to_bf16(x))
}

/// The bits of [`f32_to_bf16`] of two numbers, in one word.
#[inline(always)]
pub(crate) fn f32_pair_to_bf16(low: f32, high: f32) -> u32 {
    target::f32_pair_to_bf16(low, high)
}

/// Rounds to `f16` once, which differs from going through `f32`. A NaN keeps its sign and the top of its payload.
#[doc(alias = "__double2half")]
#[inline(always)]
pub fn f64_to_f16(x: f64) -> f16 {
    f16::from_bits(target::f64_to_f16(x))
}

/// Cuts towards zero, and holds the result to the type's range. A NaN gives an unspecified value.
#[inline(always)]
pub(crate) fn f64_to_i32(x: f64) -> i32 {
    target::f64_to_i32(x)
}

/// Widens exactly. A NaN becomes 0x7FFF_FFFF.
#[doc(alias = "__half2float")]
#[inline(always)]
pub fn f16_to_f32(x: f16) -> f32 {
    target::f16_to_f32(x.to_bits())
}

/// Widens exactly.
#[doc(alias = "__bfloat162float")]
#[inline(always)]
pub fn bf16_to_f32(x: bf16) -> f32 {
    f32::from_bits(u32::from(x.to_bits()) << 16)
}

/// The bits of [`f32_to_bf16`] by integer arithmetic, for a host or a GPU before sm_80.
#[cfg(not(target_feature = "sm_80"))]
#[inline(always)]
pub(super) fn round_to_bf16(x: f32) -> u16 {
    let bits = x.to_bits();
    let rounded = bits.wrapping_add(0x7FFF + (bits >> 16 & 1)) >> 16;
    (if x.is_nan() { 0x7FFF } else { rounded }) as u16
}

#[cfg(not(target_feature = "sm_80"))]
#[inline(always)]
pub(super) fn round_pair_to_bf16(low: f32, high: f32) -> u32 {
    u32::from(round_to_bf16(low)) | u32::from(round_to_bf16(high)) << 16
}
