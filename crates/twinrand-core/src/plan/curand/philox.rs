//! The order of cuRAND's Philox host generator.
//!
//! Output comes in groups of four values, one group from each of 65,536 lanes in turn. A group takes
//! one block, or two for f64. The blocks of one turn through the lanes make a *row*.

use super::runs::Runs;
use crate::plan::{Elementwise, Footprint, Held, Span};
use crate::transform::Transform;

pub const LANES: u32 = 65_536;
pub const GROUP: u32 = 4;

/// Where the stream stands, apart from its lanes' positions.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Head {
    pub seed: u64,
    /// cuRAND's stored offset, which counts finished groups.
    pub offset: u64,
    /// The next lane.
    pub cursor: u32,
    /// How many values of that lane's group are spent.
    pub phase: u32,
}

impl Head {
    /// Moves past `values` values and returns how many groups that finished.
    #[inline(always)]
    pub fn advance(&mut self, values: u64) -> u64 {
        let within = u64::from(self.phase) + values % 4;
        let groups = values / 4 + within / 4;
        self.phase = (within % 4) as u32;
        self.cursor = (self.cursor + (groups % u64::from(LANES)) as u32) % LANES;
        self.offset = self.offset.wrapping_add(groups);
        groups
    }
}

/// A stream's position in device memory, where a replayed CUDA graph can move it on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Resident {
    /// One element.
    pub head: Span<Head>,
    /// Each lane's block.
    pub positions: Span<u64>,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PhiloxFill<T: Transform> {
    pub head: Head,
    /// Overrides `head` unless it is empty.
    pub resident_head: Span<Head>,
    pub runs: Runs,
    /// Blocks for each lane, on top of its run's. It is empty if there are none.
    pub table: Span<u64>,
    pub out: Span<T::Value>,
    pub transform: T,
}

// SAFETY: `resident_head` and `table` are read only if they are not empty, the table at a lane below `LANES`.
// Stores are clipped to `out`.
unsafe impl<T: Transform> Footprint for PhiloxFill<T> {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.resident_head)
            && self.runs.fits(memory)
            && memory.reads(self.table)
            && [0, LANES.into()].contains(&self.table.len)
            && memory.writes(self.out)
    }
}

/// The counter of a block in row 0, but for its lane's entry in the table. Each row adds the blocks of
/// a group to `block`.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub lane: u32,
    pub block: u64,
    /// The first slot of the next run.
    pub run_end: u32,
}

impl<T: Transform> PhiloxFill<T> {
    /// The values that one block makes.
    pub const BLOCK_VALUES: u32 = (4 / T::WORDS * T::VALUES) as u32;
    pub const GROUP_BLOCKS: u32 = GROUP / Self::BLOCK_VALUES;
    pub const ROW_BLOCKS: u32 = LANES * Self::GROUP_BLOCKS;

    /// The blocks from the start of the current group to the end of the output.
    #[inline(always)]
    pub fn blocks(&self, phase: u32) -> u64 {
        (self.out.len + u64::from(phase)).div_ceil(Self::BLOCK_VALUES.into())
    }

    /// # Safety
    /// The plan's memory is live.
    #[inline(always)]
    pub unsafe fn head(&self) -> Head {
        if self.resident_head.len == 0 {
            self.head
        } else {
            // SAFETY: the span is the plan's, and is not empty.
            unsafe { self.resident_head.read(0) }
        }
    }

    /// The block at place `column` of a row.
    ///
    /// # Safety
    /// The plan's memory is live, and `column` is below `ROW_BLOCKS`.
    #[inline(always)]
    pub unsafe fn column(&self, head: &Head, column: u32) -> Column {
        let slot = column / Self::GROUP_BLOCKS;
        let lane = (head.cursor + slot) % LANES;
        // SAFETY: the runs' table is part of the plan's memory.
        let run = unsafe { self.runs.find(slot) };
        let member = column % Self::GROUP_BLOCKS;
        Column {
            lane,
            block: run.place.position.wrapping_add(member.into()),
            run_end: run.end.min(LANES.into()) as u32,
        }
    }
}

/// One of the two steps that move a [`Resident`] past `values` values: first the lanes, which read
/// the old head, then the head.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PhiloxAdvance {
    pub resident: Resident,
    pub values: u64,
    pub group_blocks: u32,
    pub moves_head: bool,
}

// SAFETY: it touches element 0 of `head`, and `positions` at a lane modulo `LANES`.
unsafe impl Footprint for PhiloxAdvance {
    fn fits(&self, memory: &Held) -> bool {
        let Resident { head, positions } = self.resident;
        memory.writes(head)
            && memory.writes(positions)
            && head.len == 1
            && positions.len == u64::from(LANES)
    }
}

impl Elementwise for PhiloxAdvance {
    #[inline(always)]
    fn items(&self) -> u64 {
        if self.moves_head { 1 } else { LANES.into() }
    }

    #[inline(always)]
    unsafe fn item(&self, slot: u64) {
        let Resident {
            head: stored,
            positions,
        } = self.resident;
        // SAFETY: the head is written by a step of one item, and each slot has a lane of its own.
        unsafe {
            let mut head = stored.read(0);
            let lane = (u64::from(head.cursor) + slot) % u64::from(LANES);
            let groups = head.advance(self.values);
            if self.moves_head {
                stored.write(0, head);
            } else {
                let visits = groups.saturating_sub(slot).div_ceil(LANES.into());
                let blocks = visits * u64::from(self.group_blocks);
                positions.write(lane, positions.read(lane).wrapping_add(blocks));
            }
        }
    }
}
