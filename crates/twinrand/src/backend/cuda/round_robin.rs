//! The launch shape of the round-robin order.
//!
//! The usual lanes fill an eighth of a GPU, so a long fill is also cut into chunks of rows.

use twinrand_core::plan::order::round_robin::{InChunks, ManyGaps, RoundRobinFill, Scaling};
use twinrand_core::transform::Transform;

use super::launch::Shape;
use super::{Cuda, Kernel, RunOnGpu};
use crate::Result;

const THREADS_PER_SM: u64 = 1024;
/// Memory stands idle while the threads seek. Plain uniforms are so cheap that fewer threads keep it busy.
const PLAIN_THREADS_PER_SM: u64 = 256;
/// Seeking to a chunk costs about as much as this many rows. XORWOW seeks to its multiples fastest.
const SHORTEST_CHUNK: u64 = 256;

impl<D: Transform, S: Scaling<D::Value>> RunOnGpu for RoundRobinFill<D, S>
where
    InChunks<D, S>: Kernel,
    ManyGaps<D, S>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let count = self.out.map.count;
        let (lanes, rows) = (self.lanes.min(count), count.div_ceil(self.lanes));
        let is_plain = D::VALUES == 1 && self.out.map.gap_count == 0 && !self.scale.cuts();
        let per_sm = if is_plain {
            PLAIN_THREADS_PER_SM
        } else {
            THREADS_PER_SM
        };
        let threads = per_sm * u64::from(gpu.info().sm_count);
        let chunks = (threads / self.lanes).clamp(1, Shape::MOST_ROWS);
        let chunk_rows = rows
            .div_ceil(chunks)
            .max(1)
            .next_multiple_of(SHORTEST_CHUNK);
        let shape = Shape::line(lanes as u32, 128).rows(rows.div_ceil(chunk_rows) as u32);
        let plan = InChunks {
            fill: *self,
            chunk_rows,
        };
        // SAFETY: there is a thread for each lane in use and each chunk.
        unsafe {
            match self.out.map.gap_count {
                0 | 1 => gpu.launch(&plan, shape),
                _ => gpu.launch(&ManyGaps(plan), shape),
            }
        }
    }
}
