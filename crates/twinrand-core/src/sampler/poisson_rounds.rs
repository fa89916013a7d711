//! [`torch_poisson`](super::torch_poisson) in steps with no branch, which a CPU takes for many elements at once.

use crate::device::Proposal;
use crate::device::poisson::{NORMAL_ABOVE, PRODUCT_BELOW, Rejection, rounded};
use crate::math::expf;
use crate::transform::{Normal, Transform, unit_f32};

/// Which method serves a rate: 0 for the product, 1 for rejection and 2 for a normal.
#[inline(always)]
pub fn method_of(rate: f64) -> usize {
    usize::from(rate >= PRODUCT_BELOW) + usize::from(rate > NORMAL_ABOVE)
}

/// The product before any uniform.
#[inline(always)]
pub fn first_product(rate: f64) -> f32 {
    expf(rate as f32)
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
pub fn by_rejection(rate: f64, [first, second]: [u32; 2]) -> (u32, bool) {
    Rejection::new(rate as f32).round([unit_f32(first), unit_f32(second)], Proposal::Fused)
}

/// The count, from an element's first block.
#[inline(always)]
pub fn by_normal(rate: f64, block: [u32; 4]) -> u32 {
    let mut pair = [0.0; 2];
    Normal::<f64>::default().apply(&block, &mut pair);
    rounded(rate, pair[0])
}
