//! The order of cuRAND's XORWOW and MRG32k3a host generators.
//!
//! Output comes in *units*, one application of the transform from each lane in turn. One turn
//! through the lanes makes a *row*. These engines cannot seek cheaply, so lanes keep their states
//! in memory between calls.

use super::runs::{LanePlace, Runs};
use crate::engine::Linear;
use crate::plan::{Elementwise, Footprint, Held, Span};
use crate::transform::{Map, Transform};

/// The lanes of cuRAND's XORWOW, and of its MRG32k3a in its legacy ordering.
pub const USUAL_LANES: u32 = 4096;
/// The distance between the seeds of neighbouring lanes in the seeded ordering.
const SEED_SPACING: u64 = 3_133_713;

#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Lane<E> {
    pub engine: E,
    /// The cached second normal of a Poisson call, if `has_spare` is not 0.
    pub spare: f32,
    pub has_spare: u32,
}

/// The lanes that one fill reads, and where it leaves them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Lanes<E> {
    pub before: Span<Lane<E>>,
    /// Other memory than `before` if the fill has a whole row, and otherwise the same.
    pub after: Span<Lane<E>>,
    pub cursor: u32,
}

// SAFETY: with the cursor below the count, `lane` is inside both sets for every slot below the count.
unsafe impl<E> Footprint for Lanes<E> {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.before)
            && memory.writes(self.after)
            && self.after.len == self.before.len
            && self.cursor < self.count()
    }
}

impl<E> Lanes<E> {
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.before.len as u32
    }

    #[inline(always)]
    pub fn lane(&self, slot: u32) -> u64 {
        let lane = self.cursor + slot;
        (if lane >= self.count() {
            lane - self.count()
        } else {
            lane
        })
        .into()
    }
}

/// Brings the lanes of the slots `first..end` to their places.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LaneSetup<E: Linear> {
    pub lanes: Lanes<E>,
    pub first: u32,
    pub end: u32,
    pub seed: u64,
    /// The seeded ordering: each lane has a seed of its own, not a subsequence.
    pub seed_per_lane: bool,
    /// The least of their places, and the jump to it, which the host works out once for all lanes.
    pub base: u64,
    pub base_jump: E::Jump,
    pub runs: Runs,
}

// SAFETY: the slots `first..end` are below the count of lanes, and `runs` answers for its own table.
unsafe impl<E: Linear> Footprint for LaneSetup<E> {
    fn fits(&self, memory: &Held) -> bool {
        self.lanes.fits(memory)
            && self.runs.fits(memory)
            && self.first <= self.end
            && self.end <= self.lanes.count()
    }
}

impl<E: Linear> Elementwise for LaneSetup<E> {
    const GRAIN: u64 = 128;

    #[inline(always)]
    fn items(&self) -> u64 {
        (self.end - self.first).into()
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        let slot = self.first + index as u32;
        let lane = self.lanes.lane(slot);
        let (spacing, subsequence) = if self.seed_per_lane {
            (SEED_SPACING, 0)
        } else {
            (0, lane)
        };
        let mut engine = E::seeded(self.seed.wrapping_add(spacing * lane));
        engine.skip_lanes(subsequence as u32);
        if self.base != 0 {
            engine.jump(&self.base_jump);
        }
        // SAFETY: the plan's memory is live.
        let place = unsafe { self.runs.find(slot) }.place;
        let has_spare = place.spare != LanePlace::NO_SPARE;
        let mut spare = 0.0;
        if has_spare {
            let mut earlier = engine;
            earlier.skip(place.spare.wrapping_sub(self.base));
            [_, spare] = earlier.draw(&E::Normal::default());
        }
        engine.skip(place.position.wrapping_sub(self.base));
        // SAFETY: each slot has a lane of its own.
        unsafe {
            self.lanes.after.write(
                lane,
                Lane {
                    engine,
                    spare,
                    has_spare: has_spare.into(),
                },
            )
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LaneFill<E, T: Transform> {
    pub lanes: Lanes<E>,
    pub out: Span<T::Value>,
    /// The values before and after `out` that the lanes step over.
    pub skip: u64,
    pub tail: u64,
    pub transform: T,
}

// SAFETY: the back ends run no slot past the count of lanes, and store whole rows of `out` or clip to it.
unsafe impl<E, T: Transform> Footprint for LaneFill<E, T> {
    fn fits(&self, memory: &Held) -> bool {
        self.lanes.fits(memory) && memory.writes(self.out)
    }
}

impl<E, T: Transform> LaneFill<E, T> {
    /// The units to draw. A last pair is drawn whole even if only its first value is wanted.
    #[inline(always)]
    pub fn units(&self) -> u64 {
        (self.skip + self.out.len + self.tail).div_ceil(T::VALUES as u64)
    }

    /// Whether every unit is stored, so that whole rows can be stored as vectors.
    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.skip == 0 && self.tail == 0
    }
}

/// Poisson counts at large rates. A unit is one value, so each pair of normals serves two rows.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LanePoisson<E, N, M> {
    pub lanes: Lanes<E>,
    pub out: Span<u32>,
    /// As in [`LaneFill`].
    pub skip: u64,
    pub tail: u64,
    /// The draw of a pair of normals, and the map from one to a count.
    pub normal: N,
    pub rounding: M,
}

// SAFETY: the back ends run no slot past the count of lanes, and `fill` clips its stores to `out`.
unsafe impl<E, N, M> Footprint for LanePoisson<E, N, M> {
    fn fits(&self, memory: &Held) -> bool {
        self.lanes.fits(memory) && memory.writes(self.out)
    }
}

impl<E: Linear, N: Transform<Value = f32>, M: Map<f32, Out = u32>> LanePoisson<E, N, M> {
    #[inline(always)]
    pub fn units(&self) -> u64 {
        self.skip + self.out.len + self.tail
    }

    /// Fills one slot's share of the rows `first..end`, where `first` is even, and returns the lane
    /// as it then stands. A lane that has a spare spends it on row 0 and takes its share one row
    /// later, so that every share starts with a new pair.
    ///
    /// # Safety
    /// `out` is live, `lane` has moved `first` steps, and no share runs twice.
    #[inline(always)]
    pub unsafe fn fill(&self, mut lane: Lane<E>, slot: u32, first: u64, end: u64) -> Lane<E> {
        let count = u64::from(self.lanes.count());
        let late = u64::from(lane.has_spare);
        let mut index = u64::from(slot);
        if first != 0 {
            index += (first + late) * count;
            lane.has_spare = 0;
        }
        let stop = end
            .saturating_add(late)
            .saturating_mul(count)
            .min(self.units());
        // All the counts come before the stores, whose branches would keep their arithmetic from overlapping.
        macro_rules! emit {
            ($($normal:expr),+) => {
                for value in [$(self.rounding.map($normal)),+] {
                    // SAFETY: in this share alone.
                    unsafe { self.out.write_clipped(index.wrapping_sub(self.skip), &[value]) };
                    index += count;
                }
            };
        }
        if lane.has_spare != 0 && index < stop {
            emit!(lane.spare);
            lane.has_spare = 0;
        }
        while index + count < stop {
            let [first, second] = lane.engine.draw(&self.normal);
            emit!(first, second);
        }
        if index < stop {
            let first;
            [first, lane.spare] = lane.engine.draw(&self.normal);
            emit!(first);
            lane.has_spare = 1;
        }
        lane
    }
}

/// A lane plan cut into chunks of rows, so that a GPU has more threads than there are lanes. Each
/// thread jumps to the first row of its chunk.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Chunked<E: Linear, P> {
    pub plan: P,
    /// The whole rows of the output. The last chunk also takes the partial row after them.
    pub rows: u64,
    pub chunk_rows: u64,
    /// Entry `k - 1` leads to chunk `k`.
    pub jumps: Span<E::Jump>,
}

/// A [`LaneFill`] whose threads run several neighbouring lanes and store them as one vector.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Wide<E: Linear, T: Transform>(pub Chunked<E, LaneFill<E, T>>);

impl<E: Linear, T: Transform> Wide<E, T> {
    /// Enough lanes for 16 bytes, but no more than fit the registers well.
    pub const LANES: usize = {
        let lanes = 16 / (T::VALUES * size_of::<T::Value>());
        if lanes < 4 { lanes } else { 4 }
    };
}
