//! The launch shape of the race for one sample from each row.

use std::num::NonZeroU32;

use twinrand_core::plan::torch::race::{InStretches, Race};
use twinrand_core::transform::Transform;

use super::launch::Shape;
use super::{Cuda, Kernel, RunOnGpu};
use crate::{Float, Result};

const WARP: u32 = 32;
const BLOCK: u32 = 128;
/// With this many turns a warp takes 256 lanes, which divides every launch's.
const MOST_TURNS: u32 = 8;

impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> RunOnGpu for Race<T, W>
where
    InStretches<T, W>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let (lanes, rounds) = (self.threads.get(), self.cover(WARP).rounds as u32);
        let resident = gpu.resident_threads();
        // More turns spread a warp's set-up, but leave fewer warps, and cross the ends of more rows.
        let most = (rounds * lanes / (resident / 4).max(1)).min(self.classes.get() / (8 * WARP));
        let plan = InStretches {
            race: *self,
            turns: 1 << most.clamp(1, MOST_TURNS).ilog2(),
            rounds: NonZeroU32::new(rounds).expect("a race has weights"),
        };
        let threads = (lanes / plan.turns).next_multiple_of(BLOCK) * rounds;
        // SAFETY: each round has whole blocks, with a warp for each stretch.
        unsafe { gpu.launch(&plan, Shape::line(threads, BLOCK)) }
    }
}
