//! The sum of each row of a matrix, in the order of Eigen's reductions on a GPU, which Paddle uses.
//!
//! A long row goes to blocks of 256 threads, of which each adds 128 elements. A warp adds its threads' sums
//! in a tree, and then adds that to the total atomically. Here the warps do so in their order.

use core::num::NonZeroU32;

use super::{WARP, each_place};
use crate::math::Real;
use crate::plan::{Elementwise, Footprint, Held, Span, unrolled};

const BLOCK: u64 = 256;
const BLOCK_COLUMNS: u64 = 128 * BLOCK;
/// Among several rows, one of at most this length has a single thread.
const LONGEST_SHORT_ROW: u32 = 128;

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
enum Stage {
    ShortRows,
    Threads,
    Warps,
    Rows,
}

/// One stage.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RowSums<R> {
    values: Span<R>,
    columns: NonZeroU32,
    /// A sum for each thread of each row.
    partial: Span<R>,
    totals: Span<R>,
    stage: Stage,
}

impl<R> RowSums<R> {
    /// How many threads' sums a row needs room for.
    #[inline(always)]
    pub fn threads(rows: u64, columns: NonZeroU32) -> u64 {
        if rows > 1 && columns.get() <= LONGEST_SHORT_ROW {
            return 0;
        }
        u64::from(columns.get()).div_ceil(BLOCK_COLUMNS) * BLOCK
    }

    /// The plans that add up every row, in their order.
    pub fn stages(
        values: Span<R>,
        columns: NonZeroU32,
        partial: Span<R>,
        totals: Span<R>,
    ) -> impl Iterator<Item = Self> {
        let stages: &[Stage] = match Self::threads(totals.len, columns) {
            0 => &[Stage::ShortRows],
            _ => &[Stage::Threads, Stage::Warps, Stage::Rows],
        };
        (stages.iter()).map(move |&stage| Self {
            values,
            columns,
            partial,
            totals,
            stage,
        })
    }
}

// SAFETY: each total has a row of values and a row of threads' sums, and an item stays inside one of those.
unsafe impl<R> Footprint for RowSums<R> {
    fn fits(&self, memory: &Held) -> bool {
        let rows = self.totals.len;
        (memory.reads(self.values) && memory.writes(self.partial) && memory.writes(self.totals))
            && self.values.len == rows * u64::from(self.columns.get())
            && self.partial.len == rows * Self::threads(rows, self.columns)
    }
}

/// The sum of every `step`th element from `first` on, one after another.
///
/// # Safety
/// `values` is live, and nothing writes those elements.
#[inline(always)]
unsafe fn serial_sum<R: Real>(values: Span<R>, first: u64, step: u64) -> R {
    let (mut sum, mut place) = (R::ZERO, first);
    while place < values.len {
        // Eight reads at a time, whose waits overlap.
        let mut terms = [R::ZERO; 8];
        unrolled(
            8,
            #[inline(always)]
            |turn| {
                if place < values.len {
                    // SAFETY: the place was just compared with the length.
                    terms[turn] = unsafe { values.read(place) };
                }
                place += step;
            },
        );
        unrolled(
            8,
            #[inline(always)]
            |turn| sum = sum + terms[turn],
        );
    }
    sum
}

impl<R: Real> Elementwise for RowSums<R> {
    const GRAIN: u64 = 256;

    #[inline(always)]
    fn items(&self) -> u64 {
        match self.stage {
            Stage::ShortRows | Stage::Rows => self.totals.len,
            Stage::Threads => self.partial.len,
            Stage::Warps => self.partial.len / WARP as u64,
        }
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        let columns = u64::from(self.columns.get());
        let threads = Self::threads(self.totals.len, self.columns).max(1);
        // SAFETY: an item writes only its own sum, and reads parts that no other item of its stage writes.
        unsafe {
            match self.stage {
                Stage::ShortRows => {
                    let row = self.values.part(index * columns, columns);
                    self.totals.write(index, serial_sum(row, 0, 1));
                }
                Stage::Threads => {
                    let (row, thread) = (
                        self.values.part(index / threads * columns, columns),
                        index % threads,
                    );
                    let block = row.part(thread / BLOCK * BLOCK_COLUMNS, BLOCK_COLUMNS);
                    self.partial
                        .write(index, serial_sum(block, thread % BLOCK, BLOCK));
                }
                Stage::Warps => {
                    let (first, mut sums) = (index * WARP as u64, [R::ZERO; WARP]);
                    each_place(
                        #[inline(always)]
                        |place| sums[place] = self.partial.read(first + place as u64),
                    );
                    // From the last place down, each adds itself to the one a half, a quarter and so on before it.
                    each_place(
                        #[inline(always)]
                        |turn| {
                            let upper = WARP - 1 - turn;
                            if upper > 0 {
                                let lower = upper - (1 << upper.ilog2());
                                sums[lower] = sums[lower] + sums[upper];
                            }
                        },
                    );
                    self.partial.write(first, sums[0]);
                }
                Stage::Rows => {
                    let row = self.partial.part(index * threads, threads);
                    self.totals.write(index, serial_sum(row, 0, WARP as u64));
                }
            }
        }
    }
}
