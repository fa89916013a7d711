//! The launch shapes of the samplers with tensors of parameters.

use twinrand_core::plan::Each;
use twinrand_core::plan::order::sample::{InGroups, Sample, Sampler};
use twinrand_core::plan::walk::Walked;

use super::launch::Shape;
use super::{Cuda, Kernel, RunOnGpu};
use crate::Result;

const BLOCK: u32 = 256;
/// A longer tile has fewer warps that are partly filled. With this one, Poisson's lists take 28 KiB.
const LONGEST_TILE: u32 = 2048;

impl<S: Sampler> RunOnGpu for Sample<S>
where
    Each<Self>: Kernel,
    InGroups<S>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // While the GPU has a thread for every element, the lists cost more time than they save.
        let len = u32::try_from(self.out.len).ok();
        let Some(len) = len.filter(|&len| len > gpu.resident_threads()) else {
            // SAFETY: `Each` runs this plan's items, and touches nothing else.
            return unsafe { Each(*self).run_on_gpu(gpu) };
        };
        // Every multiprocessor gets a few blocks.
        let turns = len / (4 * BLOCK * gpu.info().sm_count).max(1);
        let plan = InGroups {
            plan: *self,
            tile: (turns * BLOCK).clamp(BLOCK, LONGEST_TILE),
        };
        let shape = Shape {
            grid: [len.div_ceil(plan.tile), 1],
            block: BLOCK,
            shared_bytes: plan.shared_bytes(),
        };
        // SAFETY: the elements are fewer than 2^32, and each tile has a block of eight warps, with its lists.
        unsafe { gpu.launch(&plan, shape) }
    }
}

impl<S: Sampler> RunOnGpu for Walked<Sample<S>>
where
    Each<Self>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // SAFETY: `Each` runs this plan's items, and touches nothing else.
        unsafe { Each(*self).run_on_gpu(gpu) }
    }
}
