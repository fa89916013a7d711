//! cuRAND's XORWOW and MRG32k3a orders.
//!
//! There is a thread along x for each slot in use, or each group of slots, and a block along y for
//! each chunk.

use twinrand_core::engine::{Linear, Mrg32k3a, Xorwow};
use twinrand_core::plan::curand::lanes::{
    Chunked, Lane, LaneFill, LanePoisson, Lanes, USUAL_LANES, Wide,
};
use twinrand_core::plan::unrolled;
use twinrand_core::transform::{Map, Transform};
use twinrand_kernel::{ptr, thread};

use super::Entry;

/// The rows of this thread's chunk.
struct Chunk {
    first: u64,
    end: u64,
    is_last: bool,
}

impl Chunk {
    #[inline(always)]
    fn of<E: Linear, P>(chunked: &Chunked<E, P>) -> Self {
        let index = u64::from(thread::block_idx_y());
        let (first, is_last) = (index * chunked.chunk_rows, index == chunked.jumps.len);
        Self {
            first,
            end: if is_last {
                chunked.rows
            } else {
                first + chunked.chunk_rows
            },
            is_last,
        }
    }
}

/// A slot's lane, moved to the start of this thread's chunk.
///
/// # Safety
/// The plan's memory is live, and `slot` is below the number of lanes.
#[inline(always)]
unsafe fn lane_at_chunk<E: Linear, P>(
    chunked: &Chunked<E, P>,
    lanes: &Lanes<E>,
    slot: u32,
) -> Lane<E> {
    // SAFETY: a slot below the count has a lane, and there is a jump for each chunk but the first.
    unsafe {
        let mut lane = lanes.before.read(lanes.lane(slot));
        if let Some(index) = thread::block_idx_y().checked_sub(1) {
            lane.engine.jump(&chunked.jumps.read(index.into()));
        }
        lane
    }
}

/// Runs `width` neighbouring slots through this thread's chunk. With `vectors`, whole rows are stored
/// as vectors, `unroll` to a turn of the loop.
///
/// # Safety
/// As [`Entry::enter`], and with `vectors` the fill is whole, has `row_lanes` lanes, and is aligned for them.
#[inline(always)]
unsafe fn fill<E: Linear, T: Transform>(
    chunked: &Chunked<E, LaneFill<E, T>>,
    width: usize,
    unroll: u32,
    vectors: bool,
    row_lanes: u32,
) {
    let LaneFill {
        lanes,
        out,
        skip,
        transform,
        ..
    } = &chunked.plan;
    let (slot, chunk, units) = (
        thread::index_1d() * width as u32,
        Chunk::of(chunked),
        chunked.plan.units(),
    );
    if u64::from(slot) >= units {
        return;
    }
    // One copy of the jump's long code: each lane enters at the back, and the others move up.
    let mut own = [Lane {
        engine: E::from_words([0; 6]),
        spare: 0.0,
        has_spare: 0,
    }; 4];
    for i in 0..width as u32 {
        own = [own[1], own[2], own[3], own[3]];
        // SAFETY: the launch has threads only for whole groups of slots that exist.
        own[width - 1] = unsafe { lane_at_chunk(chunked, lanes, slot + i) };
    }

    let (count, unit_values) = (u64::from(lanes.count()), T::VALUES as u64);
    // A last pair whose second value is cut off must not be part of a vector.
    let whole_rows = chunk.end - u64::from(chunk.end * count * unit_values > out.len);
    let turns = if vectors {
        whole_rows.saturating_sub(chunk.first).min(u32::MAX.into()) as u32 / unroll
    } else {
        0
    };
    let mut unit = chunk.first * count + u64::from(slot);
    let mut to = out.at(unit * unit_values);
    for _ in 0..turns {
        unrolled(
            unroll as usize,
            #[inline(always)]
            |_| {
                let mut values = [T::Value::default(); 8];
                unrolled(
                    width,
                    #[inline(always)]
                    |i| {
                        own[i]
                            .engine
                            .draw_unit(transform, &mut values[i * T::VALUES..][..T::VALUES]);
                    },
                );
                // SAFETY: a whole, aligned row, and this thread's slots in it.
                unsafe { ptr::store_vector(to, &values[..width * T::VALUES]) };
                to = to.wrapping_add(row_lanes as usize * T::VALUES);
            },
        );
    }

    unit += u64::from(turns * unroll) * count;
    let end = if chunk.is_last {
        units
    } else {
        chunk.end * count
    };
    while unit < end {
        unrolled(
            width,
            #[inline(always)]
            |i| {
                if unit + (i as u64) < end {
                    let values = &mut [T::Value::default(); 2][..T::VALUES];
                    own[i].engine.draw_unit(transform, values);
                    // SAFETY: this thread's unit.
                    unsafe {
                        out.write_clipped(
                            ((unit + i as u64) * unit_values).wrapping_sub(*skip),
                            values,
                        )
                    };
                }
            },
        );
        unit += count;
    }
    if chunk.is_last {
        // SAFETY: this thread's lanes, in a set that no other chunk reads.
        unrolled(
            width,
            #[inline(always)]
            |i| unsafe { lanes.after.write(lanes.lane(slot + i as u32), own[i]) },
        );
    }
}

/// A lane to a thread. Rows are stored as vectors only if there are `lanes` lanes.
///
/// # Safety
/// As [`Entry::enter`].
#[inline(always)]
unsafe fn fill_narrow<E: Linear, T: Transform>(
    chunked: &Chunked<E, LaneFill<E, T>>,
    lanes: u32,
    unroll: u32,
) {
    let plan = &chunked.plan;
    let is_aligned = (plan.out.start.addr()).is_multiple_of(T::VALUES * size_of::<T::Value>());
    // With a branch here, the compiler makes a second copy of the jump's long code.
    let is_whole = plan.is_whole() & is_aligned & (plan.lanes.count() == lanes);
    let unroll = if T::VALUES == 1 { unroll } else { 1 };
    // SAFETY: it stores vectors only with what was just checked.
    unsafe { fill(chunked, 1, unroll, is_whole, lanes) }
}

/// A short fill has one warp to a multiprocessor, so each instruction counts. With a constant length of a row, a
/// store's address takes none.
impl<T: Transform> Entry for Chunked<Xorwow, LaneFill<Xorwow, T>> {
    #[inline(always)]
    unsafe fn enter(&self) {
        // SAFETY: the same conditions.
        unsafe { fill_narrow(self, USUAL_LANES, 8) }
    }
}

impl<T: Transform> Entry for Chunked<Mrg32k3a, LaneFill<Mrg32k3a, T>> {
    #[inline(always)]
    unsafe fn enter(&self) {
        // SAFETY: the same conditions.
        unsafe { fill_narrow(self, self.plan.lanes.count(), 5) }
    }
}

/// The fill is whole, and its output is aligned to 16 bytes and has a whole row.
impl<E: Linear, T: Transform> Entry for Wide<E, T> {
    #[inline(always)]
    unsafe fn enter(&self) {
        // SAFETY: the host launches `Wide` only for a whole fill that is aligned to 16 bytes.
        unsafe { fill(&self.0, Self::LANES, 1, true, self.0.plan.lanes.count()) }
    }
}

impl<E: Linear, N: Transform<Value = f32>, M: Map<f32, Out = u32>> Entry
    for Chunked<E, LanePoisson<E, N, M>>
{
    #[inline(always)]
    unsafe fn enter(&self) {
        let (slot, chunk, lanes) = (thread::index_1d(), Chunk::of(self), &self.plan.lanes);
        if u64::from(slot) >= self.plan.units() {
            return;
        }
        // SAFETY: the slot is in use. Each thread has its own share, and only the last chunk's writes its lane.
        unsafe {
            let end = if chunk.is_last { u64::MAX } else { chunk.end };
            let lane = self
                .plan
                .fill(lane_at_chunk(self, lanes, slot), slot, chunk.first, end);
            if chunk.is_last {
                lanes.after.write(lanes.lane(slot), lane);
            }
        }
    }
}
