//! The primitives on a CPU. `nvptx.rs` has the same names.

pub(super) use super::convert::{
    round_pair_to_bf16 as f32_pair_to_bf16, round_to_bf16 as f32_to_bf16,
};
pub(super) use super::sfu::model as sfu;
pub(super) use ieee::{ceil, ceilf, floor, floorf, fma, fmaf, sqrt, sqrtf};

/// A vectorised loop computes both sides of a branch, so a shortcut only adds work.
pub(super) const BRANCHES_ARE_CHEAP: bool = false;

/// Only a GPU's compiler needs hindering.
#[inline(always)]
pub(crate) fn opaque(word: u32) -> u32 {
    word
}

#[cfg(not(feature = "std"))]
mod ieee {
    pub use libm::{ceil, ceilf, floor, floorf, fma, sqrt, sqrtf};

    /// Rounds to odd in `f64` first. The software path of `libm::fmaf` rounds some subnormal results twice.
    #[inline(always)]
    pub fn fmaf(a: f32, b: f32, c: f32) -> f32 {
        let (product, c) = (f64::from(a) * f64::from(b), f64::from(c));
        let sum = product + c;
        let (large, small) = if product.abs() > c.abs() {
            (product, c)
        } else {
            (c, product)
        };
        let lost = small - (sum - large);
        if lost == 0.0 || !sum.is_finite() {
            return sum as f32;
        }
        let toward_zero = sum.to_bits() - u64::from((lost < 0.0) != (sum < 0.0));
        f64::from_bits(toward_zero | 1) as f32
    }
}

#[cfg(feature = "std")]
mod ieee {
    macro_rules! from_std {
        ($($name:ident = $float:ident::$method:ident($($arg:ident),+);)+) => {$(
            #[inline(always)]
            pub fn $name($($arg: $float),+) -> $float {
                $float::$method($($arg),+)
            }
        )+};
    }

    from_std! {
        fmaf = f32::mul_add(a, b, c);
        sqrtf = f32::sqrt(x);
        floorf = f32::floor(x);
        ceilf = f32::ceil(x);
        fma = f64::mul_add(a, b, c);
        sqrt = f64::sqrt(x);
        floor = f64::floor(x);
        ceil = f64::ceil(x);
    }
}

#[inline(always)]
pub(super) fn join_words(high: u32, low: u32) -> f64 {
    f64::from_bits(u64::from(high) << 32 | u64::from(low))
}

/// Holds `x` to [0, 1]. A NaN becomes 0.
#[inline(always)]
pub(super) fn saturate(x: f32) -> f32 {
    let x = if x > 0.0 { x } else { 0.0 };
    if x < 1.0 { x } else { 1.0 }
}

/// `floor(a * b) + c` without rounding the product, where `c` and the result lie in [2^23, 2^24).
#[inline(always)]
pub(super) fn floor_of_product_plus(a: f32, b: f32, c: f32) -> f32 {
    let nearest = fmaf(a, b, c);
    if fmaf(a, b, c - nearest) < 0.0 {
        nearest - 1.0
    } else {
        nearest
    }
}

/// The square root of an `x` in [2^-100, 2^100], or -0 for a zero.
#[inline(always)]
pub(super) fn radius_sqrtf(x: f32) -> f32 {
    // Negating twice in this way turns +0 into -0, which is its own root, and changes nothing else.
    sqrtf(-(0.0 - x))
}

/// The square root of an `x` in [2^-100, 2^100], or -0 for -0.
#[inline(always)]
pub(super) fn radius_sqrt(x: f64) -> f64 {
    sqrt(x)
}

/// The difference between the exponent biases of `f32` and `f16`, in an `f32`'s exponent field.
const F16_REBIAS: u32 = (127 - 15) << 23;
const F16_MIN_POSITIVE: f32 = 1.0 / (1 << 14) as f32;
const F16_INFINITY: u32 = 0x7C00;

#[inline(always)]
pub(super) fn f32_to_f16(x: f32) -> u16 {
    let size = x.abs();
    let bits = size.to_bits();
    let normal = (bits + 0xFFF + (bits >> 13 & 1)).wrapping_sub(F16_REBIAS) >> 13;
    // The last place of 0.5 is that of a subnormal f16, so the addition does the rounding.
    let subnormal = (size + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let rounded = if size < F16_MIN_POSITIVE {
        subnormal
    } else {
        normal.min(F16_INFINITY)
    };
    (if x.is_nan() {
        0x7FFF
    } else {
        rounded | x.to_bits() >> 16 & 0x8000
    }) as u16
}

#[inline(always)]
pub(super) fn f64_to_f16(x: f64) -> u16 {
    // Rounding to odd at f32's precision keeps all that the second rounding needs.
    const DROPPED: u64 = (1 << 29) - 1;
    let bits = x.to_bits();
    let rounded =
        f32_to_f16(f64::from_bits((bits | ((bits & DROPPED) + DROPPED)) & !DROPPED) as f32);
    let quiet_nan = (bits >> 48 & 0x8000 | 0x7E00 | bits >> 42 & 0x1FF) as u16;
    if x.is_nan() { quiet_nan } else { rounded }
}

/// `as` would keep a loop from vectorising.
#[inline(always)]
pub(super) fn f64_to_i32(x: f64) -> i32 {
    let (least, most) = (f64::from(i32::MIN), f64::from(i32::MAX));
    let x = if x > least { x } else { least };
    // SAFETY: the comparisons leave a number that is in range, even of a NaN.
    unsafe { (if x < most { x } else { most }).to_int_unchecked() }
}

#[inline(always)]
pub(super) fn f16_to_f32(x: u16) -> f32 {
    let size = u32::from(x) & 0x7FFF;
    let widened = match size {
        ..0x400 => (size as f32 / (1 << 24) as f32).to_bits(),
        F16_INFINITY => f32::INFINITY.to_bits(),
        _ => (size << 13) + F16_REBIAS,
    };
    f32::from_bits(if size > F16_INFINITY {
        0x7FFF_FFFF
    } else {
        widened | (u32::from(x) & 0x8000) << 16
    })
}

/// The low and the high word of a product.
#[inline(always)]
pub fn mul_wide(a: u32, b: u32) -> [u32; 2] {
    let product = u64::from(a) * u64::from(b);
    [product as u32, (product >> 32) as u32]
}
