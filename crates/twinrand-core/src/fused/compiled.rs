//! The numbers of a kernel that `torch.compile` has made for a GPU, which are Triton's.
//!
//! A graph draws one seed for each of its random operators, with one `randint` of the whole `i64` range. `index`
//! counts an operator's elements in row-major order. No value depends on the card.

use crate::engine::Philox;
use crate::math::{cosf_of_small, logf, sfu};

/// `tl.rand`, in [0, 1).
#[inline(always)]
pub fn rand(seed: i64, index: u32) -> f32 {
    uniform(block(seed, index)[0])
}

/// `tl.randn`: the cosine of a Box-Muller pair.
#[inline(always)]
pub fn randn(seed: i64, index: u32) -> f32 {
    let [first, second, ..] = block(seed, index);
    let radius = sfu::sqrt_of_normal(-2.0 * logf(uniform(first).max(1e-7)));
    radius * cosf_of_small(core::f32::consts::TAU * uniform(second))
}

/// Inductor's integers from `low` up to, but not including, `high`, which is greater.
#[inline(always)]
pub fn randint(seed: i64, index: u32, low: i64, high: i64) -> i64 {
    let [first, second, ..] = block(seed, index);
    let wide = u64::from(second) << 32 | u64::from(first);
    low.wrapping_add_unsigned(wide % high.abs_diff(low).max(1))
}

#[inline(always)]
fn block(seed: i64, index: u32) -> [u32; 4] {
    Philox::block(seed as u64, 0, index.into())
}

/// A word with its top bit set is complemented. The scale is the float below 2^-31, so 1 does not occur.
#[inline(always)]
fn uniform(word: u32) -> f32 {
    let signed = word as i32;
    (signed ^ signed >> 31) as f32 * f32::from_bits(0x2FFF_FFFF)
}
