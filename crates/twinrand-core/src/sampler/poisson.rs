//! `curand_poisson`, as nvcc 13.0 builds it into PyTorch's kernel and into MegEngine's for sm_90.

use super::Rng;
use super::poisson_rounds::{REJECTION, by_product, by_rejection, first_product, group_of};
use crate::FloatType;
use crate::device::Proposal;

/// The block size that CUDA's occupancy calculator gives MegEngine's kernel, which has 44 registers.
const MEGENGINE_BLOCK: u64 = 640;

/// An element's count. Its generator is not used again.
#[inline(always)]
pub fn poisson(rng: &mut Rng, rate: f64, proposal: Proposal) -> u32 {
    // A warp waits for its slowest thread, so it loses nothing by whole blocks, whose words need no index.
    if cfg!(target_arch = "nvptx64") && group_of(rate) < REJECTION {
        let mut product = first_product(rate as f32);
        let (mut count, mut is_whole) = by_product(&mut product, rng.word4());
        while !is_whole {
            let more;
            (more, is_whole) = by_product(&mut product, rng.word4());
            count += more;
        }
        return count;
    }
    rng.poisson_with(rate, proposal)
}

/// [`poisson`], unless it rejects its first proposal.
#[inline(always)]
pub fn try_poisson(rng: &mut Rng, rate: f64, proposal: Proposal) -> Option<u32> {
    if group_of(rate) != REJECTION {
        return Some(poisson(rng, rate, proposal));
    }
    let (count, is_accepted) = by_rejection(rate as f32, [rng.word(), rng.word()], proposal);
    is_accepted.then_some(count)
}

/// How many of MegEngine's `len` elements of `float`, from the first on, have [`Proposal::Unfused`].
///
/// A thread there makes up to three elements, a whole grid apart, each with its own copy of the code.
/// The first copy is left unfused, except in the kernel for `bf16`.
#[inline(always)]
pub fn megengine_unfused(len: u64, float: FloatType) -> u64 {
    match float {
        FloatType::BF16 => 0,
        _ => megengine_threads(len),
    }
}

/// MegEngine's `get_launch_spec`: about two elements for a thread, and never more than three.
#[inline(always)]
fn megengine_threads(len: u64) -> u64 {
    let blocks = (len / (2 * MEGENGINE_BLOCK)).max(len.div_ceil(3 * MEGENGINE_BLOCK));
    blocks * MEGENGINE_BLOCK
}
