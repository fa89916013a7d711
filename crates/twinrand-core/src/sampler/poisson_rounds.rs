//! `curand_poisson` in steps with no branch, which many elements can take together.

use crate::device::Proposal;
use crate::device::poisson::{NORMAL_ABOVE, PRODUCT_BELOW, Rejection, rounded};
use crate::math::expf;
use crate::transform::{Normal, Transform, unit_f32};

/// The product takes a uniform for each unit of its count, so its rates are cut into groups here.
const PRODUCT_GROUPS_BELOW: [f64; 4] = [2.0, 8.0, 24.0, PRODUCT_BELOW];
/// The group that follows those of the product.
pub const REJECTION: usize = PRODUCT_GROUPS_BELOW.len();
/// The last group.
pub const NORMAL: usize = REJECTION + 1;

/// Rates of one group have one method, and take about as many rounds.
#[inline(always)]
pub fn group_of(rate: f64) -> usize {
    let passed = PRODUCT_GROUPS_BELOW.map(|bound| usize::from(rate >= bound));
    passed.iter().sum::<usize>() + usize::from(rate > NORMAL_ABOVE)
}

/// The product before any uniform.
#[inline(always)]
pub fn first_product(rate: f32) -> f32 {
    expf(rate)
}

/// Multiplies by a block's uniforms. Returns what that adds to the count, and whether the count is whole.
#[inline(always)]
pub fn by_product(product: &mut f32, block: [u32; 4]) -> (u32, bool) {
    let mut count = 0;
    for word in block {
        // No uniform is above 1, so a product that has stopped counting never starts again.
        *product *= unit_f32(word);
        count += u32::from(*product > 1.0);
    }
    (count, count < 4)
}

/// A round's count, and whether that is accepted.
#[inline(always)]
pub fn by_rejection(rate: f32, [first, second]: [u32; 2], proposal: Proposal) -> (u32, bool) {
    Rejection::new(rate).round([unit_f32(first), unit_f32(second)], proposal)
}

/// The count, from an element's first block.
#[inline(always)]
pub fn by_normal(rate: f64, block: [u32; 4]) -> u32 {
    let mut pair = [0.0; 2];
    Normal::<f64>::default().apply(&block, &mut pair);
    rounded(rate, pair[0])
}
