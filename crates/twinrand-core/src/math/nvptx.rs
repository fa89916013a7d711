//! The primitives on a GPU: all of the math's `asm!` and unstable features. `host.rs` has the same names.

pub(super) use core::f32::math::{ceil as ceilf, floor as floorf, mul_add as fmaf, sqrt as sqrtf};
pub(super) use core::f64::math::{ceil, floor, mul_add as fma, sqrt};

#[cfg(not(target_feature = "sm_80"))]
pub(super) use super::convert::{
    round_pair_to_bf16 as f32_pair_to_bf16, round_to_bf16 as f32_to_bf16,
};
use super::refine::reciprocal_sqrt;
use super::words::{add_to_exponent, high_word};

/// A warp skips a branch that none of its threads takes.
pub(super) const BRANCHES_ARE_CHEAP: bool = true;

/// Defines functions that are one PTX instruction each.
macro_rules! instructions {
    ($($(#[$attribute:meta])* fn $name:ident($($arg:ident: $type:ident in $class:ident),+) -> $out:ident in $out_class:ident = $text:literal;)+) => {$(
        $(#[$attribute])*
        #[inline(always)]
        pub(in crate::math) fn $name($($arg: $type),+) -> $out {
            let result;
            // SAFETY: the instruction reads its operands, writes its result and has no other effect.
            unsafe {
                core::arch::asm!($text, out($out_class) result, $(in($class) $arg,)+ options(pure, nomem, nostack));
            }
            result
        }
    )+};
}

instructions! {
    /// A 64-bit shift and OR would hide from the assembler that the halves stay in their registers.
    fn join_words(high: u32 in reg32, low: u32 in reg32) -> f64 in reg64 = "mov.b64 {0}, {{{2}, {1}}};";
    fn saturate(x: f32 in reg32) -> f32 in reg32 = "cvt.sat.f32.f32 {}, {};";
    fn floor_of_product_plus(a: f32 in reg32, b: f32 in reg32, c: f32 in reg32) -> f32 in reg32 = "fma.rm.f32 {}, {}, {}, {};";
    fn max_number(a: f32 in reg32, b: f32 in reg32) -> f32 in reg32 = "max.f32 {}, {}, {};";
    fn f32_to_f16(x: f32 in reg32) -> u16 in reg16 = "cvt.rn.f16.f32 {}, {};";
    fn f64_to_f16(x: f64 in reg64) -> u16 in reg16 = "cvt.rn.f16.f64 {}, {};";
    /// `as` would clamp and test for a NaN first, at ten times the cost.
    fn f64_to_i32(x: f64 in reg64) -> i32 in reg32 = "cvt.rzi.s32.f64 {}, {};";
    fn f16_to_f32(x: u16 in reg16) -> f32 in reg32 = "cvt.f32.f16 {}, {};";
    #[cfg(target_feature = "sm_80")]
    fn f32_to_bf16(x: f32 in reg32) -> u16 in reg16 = "cvt.rn.bf16.f32 {}, {};";
    #[cfg(target_feature = "sm_80")]
    fn f32_pair_to_bf16(low: f32 in reg32, high: f32 in reg32) -> u32 in reg32 = "cvt.rn.bf16x2.f32 {0}, {2}, {1};";
}

pub(super) mod sfu {
    instructions! {
        fn sin(x: f32 in reg32) -> f32 in reg32 = "sin.approx.f32 {}, {};";
        fn cos(x: f32 in reg32) -> f32 in reg32 = "cos.approx.f32 {}, {};";
        fn lg2(x: f32 in reg32) -> f32 in reg32 = "lg2.approx.f32 {}, {};";
        fn lg2_ftz(x: f32 in reg32) -> f32 in reg32 = "lg2.approx.ftz.f32 {}, {};";
        fn ex2(x: f32 in reg32) -> f32 in reg32 = "ex2.approx.f32 {}, {};";
        fn ex2_ftz(x: f32 in reg32) -> f32 in reg32 = "ex2.approx.ftz.f32 {}, {};";
        fn rcp_ftz(x: f32 in reg32) -> f32 in reg32 = "rcp.approx.ftz.f32 {}, {};";
        fn rsqrt_ftz(x: f32 in reg32) -> f32 in reg32 = "rsqrt.approx.ftz.f32 {}, {};";
        fn sqrt_of_normal(x: f32 in reg32) -> f32 in reg32 = "sqrt.approx.ftz.f32 {}, {};";
        fn div(a: f32 in reg32, b: f32 in reg32) -> f32 in reg32 = "div.approx.f32 {}, {}, {};";
        fn rcp_f64(x: f64 in reg64) -> f64 in reg64 = "rcp.approx.ftz.f64 {}, {};";
        fn rsqrt_f64(x: f64 in reg64) -> f64 in reg64 = "rsqrt.approx.ftz.f64 {}, {};";
    }

    #[inline(always)]
    pub(in crate::math) fn sin_cos(t: f32) -> (f32, f32) {
        (sin(t), cos(t))
    }
}

/// One Newton step from the hardware's seed rounds correctly in this range, so `sqrt.rn`'s test and call can go.
#[inline(always)]
pub(super) fn radius_sqrtf(x: f32) -> f32 {
    let inverse = sfu::rsqrt_ftz(x);
    let root = x * inverse;
    // A zero has made a NaN by now, which the maximum drops.
    max_number(fmaf(fmaf(-root, root, x), 0.5 * inverse, root), -0.0)
}

/// Likewise, after a cubic step that brings the seed to full precision.
#[inline(always)]
pub(super) fn radius_sqrt(x: f64) -> f64 {
    let inverse = reciprocal_sqrt(x);
    let root = x * inverse;
    let rounded = fma(fma(-root, root, x), add_to_exponent(inverse, -1), root);
    if high_word(x) as i32 > 0 { rounded } else { x }
}

/// LLVM would do a chain of these products in 64-bit registers, with a mask at each step.
#[inline(always)]
pub fn mul_wide(a: u32, b: u32) -> [u32; 2] {
    let (low, high);
    // SAFETY: arithmetic on registers.
    unsafe {
        core::arch::asm!(
            "{{ .reg .b64 wide; mul.wide.u32 wide, {}, {}; mov.b64 {{{}, {}}}, wide; }}",
            in(reg32) a,
            in(reg32) b,
            out(reg32) low,
            out(reg32) high,
            options(pure, nomem, nostack),
        );
    }
    [low, high]
}

/// The same word. The compiler cannot see through it, and so cannot rewrite the steps around it as slower ones.
#[inline(always)]
pub(crate) fn opaque(mut word: u32) -> u32 {
    // SAFETY: there is no instruction.
    unsafe { core::arch::asm!("/* {} */", inout(reg32) word, options(pure, nomem, nostack)) };
    word
}
