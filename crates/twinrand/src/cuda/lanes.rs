//! The launch shapes of cuRAND's XORWOW and MRG32k3a orders.
//!
//! 4096 lanes would leave most of a GPU idle, so a long fill is also cut into chunks of rows, and
//! each thread jumps to its chunk. A jump costs as much as about 200 rows, so short fills do without.

use std::any::type_name;

use twinrand_core::engine::{Linear, Mrg32k3a, Xorwow};
use twinrand_core::plan::Span;
use twinrand_core::plan::curand::lanes::{Chunked, LaneFill, LanePoisson, Wide};
use twinrand_core::transform::Transform;

use super::launch::{Shape, is_light};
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

/// From this many lanes at work, a thread of several lanes still leaves the GPU enough threads.
const WIDE_FROM: u64 = 1 << 16;

/// What decides how a fill is cut.
struct Work {
    lanes: u64,
    units: u64,
    /// The steps that a lane takes for a unit.
    unit_steps: u64,
    light: bool,
}

impl Work {
    fn of<E, T: Transform>(fill: &LaneFill<E, T>) -> Self {
        Self {
            lanes: fill.lanes.count().into(),
            units: fill.units(),
            unit_steps: T::WORDS as u64,
            light: is_light::<T>(),
        }
    }

    /// Jumps cost time in proportion to the chunks, and idle multiprocessors in inverse proportion, so
    /// the best count grows as the root of the length. The factors were fitted on an H100.
    fn wanted_chunks(&self, gpu: &Cuda, lane_steps: u64) -> u64 {
        let (fewest_steps, factor) = if self.light { (512, 4) } else { (128, 16) };
        if lane_steps < fewest_steps {
            return 1;
        }
        let threads = (factor * (lane_steps * self.lanes).isqrt()).max(1 << 14);
        (threads * u64::from(gpu.info().sm_count) / 128 / self.lanes).min(MOST_CHUNKS)
    }

    fn chunked<E: Linear, P>(&self, gpu: &Cuda, plan: P) -> Result<Chunked<E, P>> {
        // Uploaded by the first fill of any length, so that no later one allocates.
        let table = gpu
            .context
            .table(type_name::<E::Jump>(), chunk_jumps::<E>)?;
        let rows = self.units / self.lanes;
        let steps = rows * self.unit_steps;
        let wanted = self.wanted_chunks(gpu, steps);
        if wanted < 2 {
            return Ok(Chunked {
                plan,
                rows,
                chunk_rows: rows,
                jumps: Span::EMPTY,
            });
        }
        // The power of two that is nearest to the wanted length.
        let bits = (steps / wanted * 3 / 2)
            .max(1)
            .ilog2()
            .clamp(CHUNK_BITS.start, CHUNK_BITS.end - 1);
        let bits = bits + u32::from(steps >> bits > MOST_CHUNKS && bits + 1 < CHUNK_BITS.end);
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

    /// A thread for each `thread_lanes` lanes in use, and a row of blocks for each chunk.
    fn shape<E: Linear, P>(&self, chunked: &Chunked<E, P>, thread_lanes: usize) -> Shape {
        let threads = self.units.min(self.lanes) as u32 / thread_lanes as u32;
        let chunks = chunked.jumps.len as u32 + 1;
        // Few threads are spread over more multiprocessors.
        Shape::line(threads, if threads * chunks <= 8192 { 32 } else { 128 }).rows(chunks)
    }

    /// # Safety
    /// As [`Device::run`](crate::Device::run).
    unsafe fn launch<E: Linear, P>(&self, gpu: &Cuda, plan: P) -> Result<()>
    where
        Chunked<E, P>: Kernel,
    {
        let chunked = self.chunked::<E, P>(gpu, plan)?;
        // SAFETY: the caller's promise, and the shape that the kernels of one lane a thread expect.
        unsafe { gpu.launch(&chunked, self.shape(&chunked, 1)) }
    }
}

impl<T: Transform> RunOnGpu for LaneFill<Xorwow, T>
where
    Chunked<Xorwow, Self>: Kernel,
    Wide<Xorwow, T>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let work = Work::of(self);
        let chunked = work.chunked(gpu, *self)?;
        let aligned = self.is_whole() && self.out.start.addr().is_multiple_of(16);
        // SAFETY: the caller's promise. A fill of many chunks has the whole row that `Wide` needs.
        unsafe {
            if aligned && (chunked.jumps.len + 1) * work.lanes >= WIDE_FROM {
                gpu.launch(
                    &Wide(chunked),
                    work.shape(&chunked, Wide::<Xorwow, T>::LANES),
                )
            } else {
                gpu.launch(&chunked, work.shape(&chunked, 1))
            }
        }
    }
}

/// Its arithmetic is the limit, so wider stores gain nothing.
impl<T: Transform> RunOnGpu for LaneFill<Mrg32k3a, T>
where
    Chunked<Mrg32k3a, Self>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { Work::of(self).launch::<Mrg32k3a, _>(gpu, *self) }
    }
}

impl<E: Linear> RunOnGpu for LanePoisson<E>
where
    Chunked<E, Self>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let work = Work {
            lanes: self.lanes.count().into(),
            units: self.units(),
            unit_steps: 1,
            light: false,
        };
        // SAFETY: the caller's promise; chunks have the even number of rows that the plan needs.
        unsafe { work.launch::<E, _>(gpu, *self) }
    }
}
