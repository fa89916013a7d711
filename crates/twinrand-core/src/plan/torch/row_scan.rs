//! `cumsum` along each of several rows, in place, in the order of `tensor_kernel_scan_innermost_dim`.
//!
//! PyTorch cuts a row into blocks, adds the last sum so far to a block's first element, and then runs
//! Sklansky's scan: at level `m`, each place with bit `m` set adds the last place of the run of 2^m before
//! its own. That makes the blocks serial. But only the runs that start a block depend on the blocks before,
//! so here all other additions come first, in parallel, and those follow.

use core::num::NonZeroU32;

use crate::math::{Intrinsics, Real};
use crate::plan::any_span::{FloatSpan, rounded_to};
use crate::plan::{Floatwise, Footprint, Held};

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
enum Stage {
    /// One level, but for the runs that start a block.
    Level,
    /// The last places of those runs, which are 0, 1, 3, 7 and so on, through a whole row.
    Spine,
    /// Each other place adds the last of those before it.
    Rest,
}

/// One stage, over fewer than 2^32 elements.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RowScan {
    sums: FloatSpan,
    columns: NonZeroU32,
    /// A power of two.
    block: u32,
    level: u32,
    stage: Stage,
}

impl RowScan {
    /// The plans of a whole scan, in their order.
    pub fn stages(sums: FloatSpan, columns: NonZeroU32) -> impl Iterator<Item = Self> {
        let bits = |count: u64| count.next_power_of_two().ilog2();
        let [row_bits, column_bits] =
            [sums.len / u64::from(columns.get()), columns.get().into()].map(bits);
        // `get_log_num_threads_x_inner_scan`, whose difference wraps when the rows are many and short.
        let levels = 1 + ((9 + column_bits).wrapping_sub(row_bits) / 2).clamp(4, 9);
        let early =
            (0..levels.min(column_bits).saturating_sub(1)).map(|level| (Stage::Level, level));
        let stages = early.chain([(Stage::Spine, 0), (Stage::Rest, 0)]);
        stages.map(move |(stage, level)| Self {
            sums,
            columns,
            block: 1 << levels,
            level,
            stage,
        })
    }

    /// # Safety
    /// As [`Floatwise::item`].
    #[inline(always)]
    unsafe fn spine<R: Real>(&self, row: u64) {
        let columns = self.columns.get();
        let (mut sum, mut column) = (R::ZERO, 0);
        while column < columns {
            let index = row * u64::from(columns) + u64::from(column);
            // SAFETY: the column is inside the row, which is this item's alone.
            unsafe {
                sum = rounded_to(self.sums.float, self.sums.read::<R>(index) + sum);
                self.sums.write(index, sum);
            }
            // From a block's last place, this leads to the next block's first.
            column += ((column + 1) & (self.block - 1)).max(1);
        }
    }
}

// SAFETY: an item is an element or a whole row of `sums`, and reads no place before its own row.
unsafe impl Footprint for RowScan {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.sums) && self.sums.len <= u32::MAX.into()
    }
}

impl Floatwise for RowScan {
    const GRAIN: u64 = 4096;

    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.sums
    }

    #[inline(always)]
    fn items(&self) -> u64 {
        match self.stage {
            Stage::Spine => (self.sums.len as u32 / self.columns).into(),
            Stage::Level | Stage::Rest => self.sums.len,
        }
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        let place = (index as u32 % self.columns) & (self.block - 1);
        let run = match self.stage {
            // SAFETY: in this stage an item is a whole row of `sums`.
            Stage::Spine => return unsafe { self.spine::<R>(index) },
            Stage::Level if place >> self.level > 1 && place >> self.level & 1 == 1 => {
                1 << self.level
            }
            Stage::Rest if !(place + 1).is_power_of_two() => 1 << (place | 1).ilog2(),
            Stage::Level | Stage::Rest => return,
        };
        let before_run = index - u64::from(place & (run - 1)) - 1;
        // SAFETY: `before_run` is in the same block as this item's element, and this stage does not write it.
        unsafe {
            let sum = self.sums.read::<R>(index) + self.sums.read(before_run);
            self.sums.write(index, sum);
        }
    }
}
