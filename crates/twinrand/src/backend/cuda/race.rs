//! The launch shape of the race of `multinomial`.

use std::num::NonZeroU32;

use twinrand_core::plan::torch::race::{BATCH, InStretches, QUEUE, Race};
use twinrand_core::transform::Transform;

use super::launch::Shape;
use super::{Cuda, Kernel, RunOnGpu};
use crate::{Float, Result};

const WARP: u32 = 32;
const BLOCK: u32 = 128;
const MOST_BATCHES: u32 = 16;

impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> RunOnGpu for Race<T, W>
where
    InStretches<T, W>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let (lanes, cover) = (self.threads.get(), self.cover(WARP));
        let Some(rounds) = NonZeroU32::new(cover.rounds as u32) else {
            return Ok(());
        };
        // More batches spread a warp's set-up and its search for a bar, but leave fewer warps.
        let warps = gpu.resident_threads() / WARP / 2;
        let batches = (rounds.get() * (lanes / BATCH)).div_ceil(warps.max(1));
        let plan = InStretches {
            race: *self,
            width: batches.min(MOST_BATCHES) * BATCH,
            first_round: cover.first_round as u32,
            rounds,
        };
        let threads = (lanes.div_ceil(plan.width) * WARP).next_multiple_of(BLOCK) * rounds.get();
        let shape = Shape {
            shared_bytes: BLOCK / WARP * QUEUE * 12,
            ..Shape::line(threads, BLOCK)
        };
        // SAFETY: each round has whole blocks, with a warp for each stretch, and a queue of keys and classes for each warp.
        unsafe { gpu.launch(&plan, shape) }
    }
}
