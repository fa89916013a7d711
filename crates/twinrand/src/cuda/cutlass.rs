//! The launch shape of CUTLASS's random fills.
//!
//! CUTLASS's streams fill an eighth of a GPU, so a long fill is also cut into chunks of rows.

use twinrand_core::plan::cutlass::{InChunks, ManyGaps, RandomFill};

use super::launch::Shape;
use super::{Cuda, Kernel, RunOnGpu};
use crate::Result;

const THREADS_PER_SM: u64 = 1024;
/// Seeking to a chunk costs about as much as this many rows. XORWOW seeks to its multiples fastest.
const SHORTEST_CHUNK: u64 = 256;

impl<D: Copy> RunOnGpu for RandomFill<D>
where
    InChunks<D>: Kernel,
    ManyGaps<D>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let count = self.out.map.count;
        let (streams, rows) = (self.streams.min(count), count.div_ceil(self.streams));
        let threads = THREADS_PER_SM * u64::from(gpu.info().sm_count);
        let chunks = (threads / self.streams).clamp(1, Shape::MOST_ROWS);
        let chunk_rows = rows
            .div_ceil(chunks)
            .max(1)
            .next_multiple_of(SHORTEST_CHUNK);
        let shape = Shape::line(streams as u32, 128).rows(rows.div_ceil(chunk_rows) as u32);
        let plan = InChunks {
            fill: *self,
            chunk_rows,
        };
        // SAFETY: the caller's promise; there is a thread for each stream in use and each chunk.
        unsafe {
            match self.out.map.gap_count {
                0 | 1 => gpu.launch(&plan, shape),
                _ => gpu.launch(&ManyGaps(plan), shape),
            }
        }
    }
}
