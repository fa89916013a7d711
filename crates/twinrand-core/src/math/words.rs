//! The 32-bit halves of an `f64`, which a GPU keeps in two registers and works on one at a time.

/// Adding this to an `f64` below 2^51 rounds it to an integer, which lands in the low word.
pub(super) const ROUNDER: f64 = (3u64 << 51) as f64;

/// The sign, the exponent and the top 20 bits of the fraction.
#[inline(always)]
pub(super) fn high_word(x: f64) -> u32 {
    (x.to_bits() >> 32) as u32
}

/// The bottom 32 bits of the fraction.
#[inline(always)]
pub(super) fn low_word(x: f64) -> u32 {
    x.to_bits() as u32
}

/// `x` with another high word.
#[inline(always)]
pub(super) fn with_high_word(x: f64, high: u32) -> f64 {
    super::target::join_words(high, low_word(x))
}

/// `x * 2^k`, where both `x` and the product are normal.
#[inline(always)]
pub(super) fn add_to_exponent(x: f64, k: i32) -> f64 {
    with_high_word(x, high_word(x).wrapping_add((k as u32) << 20))
}
