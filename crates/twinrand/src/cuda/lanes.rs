//! The launch shapes of cuRAND's XORWOW and MRG32k3a orders.
//!
//! 4096 lanes would leave most of a GPU idle, so a long fill is also cut into chunks of rows, and
//! each thread jumps to its chunk. A jump costs as much as about 200 rows, so short fills do without.

use std::any::type_name;

use twinrand_core::engine::Linear;
use twinrand_core::layout::Span;
use twinrand_core::layout::lanes::{Chunked, LaneFill, LanePoisson, Lanes, Wide};
use twinrand_core::transform::Transform;

use super::launch::Shape;
use super::{Cuda, Kernel, RunOnGpu};
use crate::Result;

const MOST_CHUNKS: u64 = 128;
/// A chunk is 2^k steps long, for k in this range. Past its end the last chunk takes the rest.
const CHUNK_BITS: std::ops::Range<u32> = 4..24;

/// For each chunk length, the jumps to the start of every chunk but the first.
fn chunk_jumps<E: Linear>() -> Vec<E::Jump> {
    let multiples = |bits: u32| {
        let unit = E::jump_of(1 << bits);
        std::iter::successors(Some(unit), move |jump| Some(E::compose(jump, &unit)))
    };
    CHUNK_BITS
        .flat_map(|bits| multiples(bits).take(MOST_CHUNKS as usize - 1))
        .collect()
}

/// What decides how a fill is cut.
struct Work {
    units: u64,
    /// The steps that a lane takes for a unit.
    unit_steps: u64,
    /// Whether a unit is a pair of normals, which costs several times its steps.
    heavy: bool,
}

impl Work {
    fn chunked<E: Linear, P>(
        &self,
        gpu: &Cuda,
        lanes: &Lanes<E>,
        plan: P,
    ) -> Result<Chunked<E, P>> {
        // Uploaded by the first fill of any length, so that no later one allocates.
        let table = gpu
            .context
            .table(type_name::<E::Jump>(), chunk_jumps::<E>)?;
        let rows = self.units / u64::from(lanes.count());
        let steps = rows * self.unit_steps;
        // Chunks to give each multiprocessor this many lanes.
        let lanes_per_sm = if self.heavy { 2048 } else { 1024 };
        let wanted = lanes_per_sm * u64::from(gpu.info().sm_count) / u64::from(lanes.count());
        let (worthwhile, shortest) = if self.heavy { (64, 32) } else { (512, 64) };
        if wanted < 2 || steps < worthwhile {
            return Ok(Chunked {
                plan,
                rows,
                chunk_rows: rows,
                jumps: Span::EMPTY,
            });
        }
        let length = steps.div_ceil(wanted).max(shortest).next_power_of_two();
        let bits = length.ilog2().clamp(CHUNK_BITS.start, CHUNK_BITS.end - 1);
        let chunks = steps.div_ceil(1 << bits).min(MOST_CHUNKS);
        let jumps = table.part(
            u64::from(bits - CHUNK_BITS.start) * (MOST_CHUNKS - 1),
            chunks - 1,
        );
        Ok(Chunked {
            plan,
            rows,
            chunk_rows: (1 << bits) / self.unit_steps,
            jumps,
        })
    }

    fn shape<E: Linear, P>(
        &self,
        chunked: &Chunked<E, P>,
        lanes: &Lanes<E>,
        thread_lanes: usize,
    ) -> Shape {
        let threads = self.units.min(lanes.count().into()) as u32 / thread_lanes as u32;
        let chunks = chunked.jumps.len as u32 + 1;
        // Few threads are spread over more multiprocessors.
        let block = if threads * chunks <= 8192 { 32 } else { 128 };
        Shape::line(threads, block).rows(chunks)
    }
}

impl<E: Linear, T: Transform> RunOnGpu for LaneFill<E, T>
where
    Chunked<E, Self>: Kernel,
    Wide<E, T>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let work = Work {
            units: self.units(),
            unit_steps: T::WORDS as u64,
            heavy: T::VALUES == 2,
        };
        let chunked = work.chunked(gpu, &self.lanes, *self)?;
        let lanes_at_work = (chunked.jumps.len + 1) * u64::from(self.lanes.count());
        let aligned = self.skip == 0 && self.out.start.addr().is_multiple_of(16);
        // SAFETY: the caller's promise; the kernels need a thread for each lane, or group of lanes,
        // in use, and a row of blocks for each chunk.
        unsafe {
            if aligned && chunked.rows > 0 && lanes_at_work >= 1 << 16 {
                gpu.launch(
                    &Wide(chunked),
                    work.shape(&chunked, &self.lanes, Wide::<E, T>::LANES),
                )
            } else {
                gpu.launch(&chunked, work.shape(&chunked, &self.lanes, 1))
            }
        }
    }
}

impl<E: Linear> RunOnGpu for LanePoisson<E>
where
    Chunked<E, Self>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let work = Work {
            units: self.out.len,
            unit_steps: 1,
            heavy: true,
        };
        let chunked = work.chunked(gpu, &self.lanes, *self)?;
        // SAFETY: as for `LaneFill`; chunks have an even number of rows.
        unsafe { gpu.launch(&chunked, work.shape(&chunked, &self.lanes, 1)) }
    }
}
