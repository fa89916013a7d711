//! Where each lane of a host-API generator stands.
//!
//! cuRAND serves its lanes in turn, and output types differ in how many words they take, so lanes
//! drift apart. A *slot* is a lane counted from the next one to be served. Neighbouring slots mostly
//! stand at the same place, so places are stored as runs.

use crate::plan::{Footprint, Held, Span};

/// One lane's place in its subsequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct LanePlace {
    /// In blocks for Philox, otherwise in steps.
    pub position: u64,
    /// The position of the pair of normals whose second is still cached, or [`LanePlace::NO_SPARE`].
    pub spare: u64,
}

impl LanePlace {
    pub const NO_SPARE: u64 = u64::MAX;

    pub const fn at(position: u64) -> Self {
        Self {
            position,
            spare: Self::NO_SPARE,
        }
    }
}

/// The slots from the end of the run before up to `end`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Run {
    pub end: u64,
    pub place: LanePlace,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Runs {
    /// The runs, padded with the last. Calls of one type never make more than these.
    pub few: [Run; Self::FEW],
    /// All the runs if `few` cannot hold them, otherwise empty.
    pub many: Span<Run>,
}

// SAFETY: `find` searches only `many`, and only if it is not empty.
unsafe impl Footprint for Runs {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.many)
    }
}

impl Runs {
    pub const FEW: usize = 3;
    /// Every slot at position 0, for a plan that has its positions in a table.
    pub const NONE: Self = Self {
        few: [Run {
            end: u64::MAX,
            place: LanePlace::at(0),
        }; _],
        many: Span::EMPTY,
    };

    /// The run that holds `slot`, or the last run.
    ///
    /// # Safety
    /// `many` is live.
    #[inline(always)]
    pub unsafe fn find(&self, slot: u32) -> Run {
        let before = |run: &Run| run.end <= u64::from(slot);
        if self.many.len == 0 {
            let mut found = self.few[0];
            for next in &self.few[1..] {
                if before(&found) {
                    found = *next;
                }
            }
            return found;
        }
        // SAFETY: `many` is live and not empty. The search leaves out the last run, so it cannot pass it.
        unsafe {
            let all_but_last = self.many.part(0, self.many.len - 1).as_slice();
            self.many.read(all_but_last.partition_point(before) as u64)
        }
    }
}
