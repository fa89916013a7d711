//! The launch shape of Sobol points.

use twinrand_core::engine::sobol::Word;
use twinrand_core::plan::curand::sobol::{InStrides, SobolFill};
use twinrand_core::transform::Transform;

use super::launch::Shape;
use super::{Cuda, Kernel, RunOnGpu};
use crate::Result;

/// The most strides that a thread takes. It spreads the cost of its first point over them.
const THREAD_STRIDES: u64 = 32;
/// The threads for each multiprocessor, below which a short fill takes fewer strides.
const BUSY_THREADS: u64 = 512;

impl<W: Word, T: Transform> RunOnGpu for SobolFill<W, T>
where
    InStrides<W, T>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let (width, vector) = (
            u64::from(self.width.get()),
            InStrides::<W, T>::VECTOR as u64,
        );
        let row_len = self.points * width;
        let (first_row, last_row) = (
            self.start / row_len,
            (self.start + self.out.len - 1) / row_len,
        );
        let busy = BUSY_THREADS * u64::from(gpu.info().sm_count) * vector;
        let strides = self.out.len.div_ceil(busy).min(THREAD_STRIDES);
        let longest_row = row_len.min(self.out.len);
        // A warp's vectors should be neighbours, and a stride's values are counted in 32 bits.
        let stride = longest_row
            .div_ceil(strides)
            .clamp(longest_row.min(32 * vector), 1 << 28);
        let stride_log2 = stride.div_ceil(width).next_power_of_two().ilog2().max(2);
        let plan = InStrides {
            fill: *self,
            numbers: self.directions.for_rows_of(self.width.get()),
            stride_log2,
            first_row: first_row as u32,
            first_point: self.start % row_len / width,
            first_column: (self.start % width) as u32,
        };
        let threads = ((width << stride_log2) / vector).min(longest_row / vector + 2) as u32;
        let rows = last_row - first_row + 1;
        // Where all threads run at once, small blocks share them more evenly among the multiprocessors.
        let at_once = u64::from(threads) * rows <= u64::from(gpu.resident_threads());
        let block = threads
            .next_multiple_of(32)
            .min(if at_once { 64 } else { 256 });
        // SAFETY: there is a thread for each vector of a stride that is in use.
        unsafe { gpu.launch(&plan, Shape::line(threads, block).rows(rows as u32)) }
    }
}
