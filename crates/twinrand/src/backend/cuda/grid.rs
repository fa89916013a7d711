//! The launch shape of the grid-stride order.

use twinrand_core::plan::Each;
use twinrand_core::plan::order::grid::{Cover, Covered, GridFill, GridZip, Zip};
use twinrand_core::plan::order::strands::{HOP, StrandFill, Walking};
use twinrand_core::plan::walk::Walked;
use twinrand_core::transform::Transform;

use super::launch::Shape;
use super::{Cuda, Kernel, RunOnGpu};
use crate::Result;

/// The most rounds that a thread takes. More spread its set-up better, which pays where arithmetic is the
/// limit. Where memory is, as it is for wider elements, they cost a little.
const fn most_rounds<T>() -> u64 {
    if size_of::<T>() < 4 { 16 } else { 4 }
}

/// How many times a fill must occupy the whole GPU before its threads take more rounds.
const WAVES: u64 = 4;

fn covered<P>(gpu: &Cuda, plan: P, cover: Cover, most_rounds: u64) -> (Covered<P>, Shape) {
    let resident = u64::from(gpu.resident_threads());
    let waves = cover.rounds * u64::from(cover.columns) / resident.max(1);
    let thread_rounds = (waves / WAVES)
        .clamp(1, most_rounds)
        .max(cover.rounds.div_ceil(Shape::MOST_ROWS));
    let bands = cover.rounds.div_ceil(thread_rounds);
    let covered = Covered {
        plan,
        cover,
        thread_rounds: thread_rounds as u32,
    };
    (covered, Shape::line(cover.columns, 128).rows(bands as u32))
}

impl<T: Transform, const ANY_OFFSET: bool> RunOnGpu for GridFill<T, ANY_OFFSET>
where
    Covered<Self>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // Rows are a whole number of vectors apart, so one skew aligns them all.
        let origin = self.out.at(self.start.wrapping_neg()).addr();
        let skew = origin / size_of::<T::Value>() % Self::VECTOR;
        let (plan, shape) = covered(
            gpu,
            *self,
            self.cover(Self::VECTOR as u32, skew as u32),
            most_rounds::<T::Value>(),
        );
        // SAFETY: the shape is the cover's, whose skew aligns each vector.
        unsafe { gpu.launch(&plan, shape) }
    }
}

impl<Z: Zip> RunOnGpu for GridZip<Z>
where
    Covered<Self>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // The kernel clamps its reads to the last element, so there must be one.
        if self.out.len == 0 {
            return Ok(());
        }
        let (plan, shape) = covered(
            gpu,
            *self,
            self.cover(self.width / self.round_blocks()),
            most_rounds::<Z::Out>(),
        );
        // SAFETY: the shape is the cover's, with a column for each block, and the spans are not empty.
        unsafe { gpu.launch(&plan, shape) }
    }
}

/// Shorter strands save less than it costs to find them.
const LEAST_STRAND: u64 = 4;
/// More would spread the search for a thread's first element no further.
const MOST_HOPS: u64 = 64;

impl<T: Transform> RunOnGpu for StrandFill<T>
where
    Walking<T>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let strands = self.strands.or_in_every_other_row();
        let (len, resident) = (strands.len(), u64::from(gpu.resident_threads()).max(1));
        // Hops count in 32 bits.
        let hops = strands.usual_len() < LEAST_STRAND && len <= 1 << 31;
        let turns = len.div_ceil(2 * resident).min(MOST_HOPS);
        let plan = Walking {
            fill: Self { strands, ..*self },
            turns: if hops { turns as u32 } else { 0 },
            hops: strands.hops(),
        };
        let shape = if hops {
            Shape::line(len.div_ceil(turns * u64::from(HOP)) as u32 * HOP, 128)
        } else {
            gpu.shape_for_items(strands.count)
        };
        // SAFETY: hops have a warp for each `turns` times 32 elements, and strands take any shape.
        unsafe { gpu.launch(&plan, shape) }
    }
}

impl<Z: Zip> RunOnGpu for Walked<GridZip<Z>>
where
    Each<Self>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // SAFETY: `Each` runs this plan's items, and touches nothing else.
        unsafe { Each(*self).run_on_gpu(gpu) }
    }
}
