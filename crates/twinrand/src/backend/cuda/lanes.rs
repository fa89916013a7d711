//! The launch shapes of cuRAND's XORWOW and MRG32k3a orders.
//!
//! 4096 lanes would leave most of a GPU idle, so a long fill is also cut into chunks of rows, and
//! each thread jumps to its chunk. A jump costs as much as about 200 rows, so short fills do without.

use std::any::type_name;
use std::ops::Range;

use twinrand_core::engine::{Linear, Mrg32k3a, Xorwow};
use twinrand_core::plan::Span;
use twinrand_core::plan::curand::lanes::{Chunked, LaneFill, LanePoisson, Wide};
use twinrand_core::transform::{PoissonFromNormal, Transform};

use super::launch::{Shape, is_light};
use super::{Cuda, Kernel, RunOnGpu};
use crate::Result;

const MOST_CHUNKS: u64 = 128;
/// A chunk is about 2^k steps long, for k in this range. Past its end the last chunk takes the rest.
const CHUNK_BITS: Range<u32> = 4..19;
/// The usual lengths of the chunks of a fill that has dozens.
const TRIMMED_BITS: Range<u32> = 9..14;
const BLOCK: u32 = 128;

/// The lengths in steps that a chunk may have. A power of two cuts the usual fills into a power of two of blocks,
/// which 132 multiprocessors cannot share evenly. So some are also there a little shorter, as 996 for 1024.
fn chunk_lengths(sm_count: u32) -> impl Iterator<Item = u64> {
    let trim = move |bits: u32| (1u64 << (bits + sm_count.ilog2())).div_ceil(sm_count.into());
    // No unit takes more than four steps.
    let trimmed = TRIMMED_BITS.map(move |bits| trim(bits).next_multiple_of(4));
    CHUNK_BITS.map(|bits| 1 << bits).chain(trimmed)
}

/// For each chunk length, the jumps to the start of every chunk but the first.
fn chunk_jumps<E: Linear>(sm_count: u32) -> Vec<E::Jump> {
    let multiples = |length: u64| {
        let unit = E::jump_of(length);
        std::iter::successors(Some(unit), move |jump| Some(E::compose(jump, &unit)))
    };
    chunk_lengths(sm_count)
        .flat_map(|length| multiples(length).take(MOST_CHUNKS as usize - 1))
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
    weight: Weight,
}

/// The arithmetic that follows each step. The more there is, the sooner jumps pay.
#[derive(Clone, Copy)]
enum Weight {
    Light,
    Usual,
    /// An `f64` normal.
    Heavy,
}

impl Work {
    fn of<E, T: Transform>(fill: &LaneFill<E, T>) -> Self {
        Self {
            lanes: fill.lanes.count().into(),
            units: fill.units(),
            unit_steps: T::WORDS as u64,
            weight: if is_light::<T>() {
                Weight::Light
            } else {
                Weight::Usual
            },
        }
    }

    /// Jumps cost time in proportion to the chunks, and idle multiprocessors in inverse proportion, so
    /// the best count grows as the root of the length. The factors were fitted on an H100.
    fn wanted_chunks(&self, gpu: &Cuda, lane_steps: u64) -> u64 {
        let (fewest_steps, factor) = match self.weight {
            Weight::Light => (512, 4),
            Weight::Usual => (128, 16),
            Weight::Heavy => (64, 16),
        };
        if lane_steps < fewest_steps {
            return 1;
        }
        let threads = (factor * (lane_steps * self.lanes).isqrt()).max(1 << 14);
        (threads * u64::from(gpu.info().sm_count) / 128 / self.lanes).min(MOST_CHUNKS)
    }

    fn chunked<E: Linear, P>(&self, gpu: &Cuda, plan: P) -> Result<Chunked<E, P>> {
        let sm_count = gpu.info().sm_count;
        // Uploaded by the first fill of any length, so that no later one allocates.
        let table = gpu
            .context
            .table(type_name::<E::Jump>(), || chunk_jumps::<E>(sm_count))?;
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
        let (index, length) = self.chunk_length(steps, wanted, sm_count);
        let chunks = steps.div_ceil(length).min(MOST_CHUNKS);
        Ok(Chunked {
            plan,
            rows,
            chunk_rows: length / self.unit_steps,
            jumps: table.part(index as u64 * (MOST_CHUNKS - 1), chunks - 1),
        })
    }

    /// The length for about `wanted` chunks, and its place among [`chunk_lengths`].
    fn chunk_length(&self, steps: u64, wanted: u64, sm_count: u32) -> (usize, u64) {
        let bits = (steps / wanted * 3 / 2)
            .max(1)
            .ilog2()
            .clamp(CHUNK_BITS.start, CHUNK_BITS.end - 1);
        let bits = bits + u32::from(steps >> bits > MOST_CHUNKS && bits + 1 < CHUNK_BITS.end);
        let nearest = 1 << bits;
        let is_close = |length: u64| {
            (nearest * 3 / 4..nearest * 3 / 2).contains(&length) && steps <= length * MOST_CHUNKS
        };
        let busiest_sm_steps = |length: u64| {
            let blocks = steps.div_ceil(length) * self.lanes / u64::from(BLOCK);
            blocks.div_ceil(sm_count.into()) * length
        };
        chunk_lengths(sm_count)
            .enumerate()
            .filter(|&(_, length)| length == nearest || is_close(length))
            .min_by_key(|&(_, length)| busiest_sm_steps(length))
            .expect("every power of two in the range is a length")
    }

    /// A thread for each `thread_lanes` lanes in use, and a row of blocks for each chunk.
    fn shape<E: Linear, P>(&self, chunked: &Chunked<E, P>, thread_lanes: usize) -> Shape {
        let threads = self.units.min(self.lanes) as u32 / thread_lanes as u32;
        let chunks = chunked.jumps.len as u32 + 1;
        // Few threads are spread over more multiprocessors.
        Shape::line(threads, if threads * chunks <= 8192 { 32 } else { BLOCK }).rows(chunks)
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
        let has_row = work.units >= work.lanes;
        let aligned = self.is_whole() && self.out.start.addr().is_multiple_of(16);
        // SAFETY: each lane in use has a thread. `Wide` gets an aligned and whole fill that has a whole row.
        unsafe {
            if aligned && has_row && (chunked.jumps.len + 1) * work.lanes >= WIDE_FROM {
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
        let work = Work::of(self);
        let chunked = work.chunked::<Mrg32k3a, _>(gpu, *self)?;
        // SAFETY: the plan gains only the context's table of jumps, and each lane in use has a thread.
        unsafe { gpu.launch(&chunked, work.shape(&chunked, 1)) }
    }
}

impl<E: Linear, N: Transform<Value = f32>> RunOnGpu for LanePoisson<E, N, PoissonFromNormal>
where
    Chunked<E, Self>: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let work = Work {
            lanes: self.lanes.count().into(),
            units: self.units(),
            unit_steps: 1,
            weight: Weight::Heavy,
        };
        let chunked = work.chunked::<E, _>(gpu, *self)?;
        // SAFETY: each lane in use has a thread, and chunks have the even number of rows that the plan needs.
        unsafe { gpu.launch(&chunked, work.shape(&chunked, 1)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NORMALS: Work = Work {
        lanes: 4096,
        units: 0,
        unit_steps: 2,
        weight: Weight::Usual,
    };

    #[test]
    fn a_chunk_is_trimmed_only_where_that_evens_out_the_blocks() {
        assert_eq!(NORMALS.chunk_length(1 << 16, 66, 132).1, 996);
        assert_eq!(NORMALS.chunk_length(1 << 16, 64, 128).1, 1024);
        // A seventeenth chunk would give some multiprocessors a fifth block.
        assert_eq!(NORMALS.chunk_length(1 << 13, 16, 132).1, 512);
    }

    #[test]
    fn any_gpu_gets_a_listed_length_of_whole_units() {
        for sm_count in 1..200 {
            for steps in (6..40).flat_map(|bits| [1 << bits, (3 << bits) + 1]) {
                for wanted in [2, 33, MOST_CHUNKS] {
                    let (index, length) = NORMALS.chunk_length(steps, wanted, sm_count);
                    assert_eq!(chunk_lengths(sm_count).nth(index), Some(length));
                    assert_eq!(length % 4, 0);
                }
            }
        }
    }
}
