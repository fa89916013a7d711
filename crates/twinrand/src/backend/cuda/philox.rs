//! The launch shape of cuRAND's Philox order.

use twinrand_core::plan::curand::philox::{GROUP, PhiloxFill};
use twinrand_core::transform::Transform;

use super::launch::{Shape, is_light};
use super::{Cuda, Kernel, RunOnGpu};
use crate::Result;

/// Rows per thread in a long fill. More spread a thread's set-up over more values; fewer keep the
/// whole GPU's stores close together, which the memory prefers.
const LIGHT_ROWS: u64 = 4;
const HEAVY_ROWS: u64 = 32;

impl<T: Transform> RunOnGpu for PhiloxFill<T>
where
    Self: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // The host does not know the phase of a resident stream.
        let phase = if self.resident_head.len == 0 {
            self.head.phase
        } else {
            GROUP - 1
        };
        let (blocks, width) = (self.blocks(phase), u64::from(Self::ROW_BLOCKS));
        let rows = blocks.div_ceil(width);
        let (thread_rows, block) = if is_light::<T>() {
            (LIGHT_ROWS, 256)
        } else {
            (HEAVY_ROWS, 128)
        };
        // Four bands fill the GPU.
        let bands = rows
            .div_ceil(thread_rows)
            .max((rows / 8).min(4))
            .min(Shape::MOST_ROWS);
        let shape = Shape::line(blocks.min(width) as u32, block).rows(bands as u32);
        // SAFETY: there is a thread for each column in use.
        unsafe { gpu.launch(self, shape) }
    }
}
