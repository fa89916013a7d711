//! `curand_poisson`, as nvcc 13.0 builds it into PyTorch's kernel and into MegEngine's for sm_90.

use super::Rng;
use crate::FloatType;
use crate::device::Proposal;

/// The block size that CUDA's occupancy calculator gives MegEngine's kernel, which has 44 registers.
const MEGENGINE_BLOCK: u64 = 640;

/// An element's generator is not used again, so a GPU may draw whole blocks from it. A CPU has no warp that
/// waits for its slowest thread, and would only lose the words.
const STEPS: usize = if cfg!(target_arch = "nvptx64") { 4 } else { 1 };

/// PyTorch's count.
#[inline(always)]
pub fn torch_poisson(rng: &mut Rng, rate: f64) -> u32 {
    rng.poisson_unrolled::<STEPS>(rate, Proposal::Fused)
}

/// MegEngine's count for element `index` of a tensor of `len` elements of `float`.
///
/// A thread there makes up to three elements, a whole grid apart, each with its own copy of the code.
/// The first copy is left unfused, except in the kernel for `bf16`.
#[inline(always)]
pub fn megengine_poisson(rng: &mut Rng, rate: f64, index: u64, len: u64, float: FloatType) -> u32 {
    let proposal = if index < megengine_threads(len) && float != FloatType::BF16 {
        Proposal::Unfused
    } else {
        Proposal::Fused
    };
    rng.poisson_unrolled::<STEPS>(rate, proposal)
}

/// MegEngine's `get_launch_spec`: about two elements for a thread, and never more than three.
#[inline(always)]
fn megengine_threads(len: u64) -> u64 {
    let blocks = (len / (2 * MEGENGINE_BLOCK)).max(len.div_ceil(3 * MEGENGINE_BLOCK));
    blocks * MEGENGINE_BLOCK
}
