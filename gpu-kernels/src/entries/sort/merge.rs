//! The merge sort, for any keys. Blocks stride over the tiles.

use twinrand_core::layout::sort::{MergeRuns, Pair, Pairs, SortRuns, THREADS, TILE};

use super::{Shared, own_slots};
use crate::device::thread;
use crate::entries::Entry;

/// Sorts after every real pair, since no column has this index.
const FILLER: Pair = Pair::new(u64::MAX, u32::MAX);

trait Tiled {
    /// # Safety
    /// The plan's memory is live, and every thread of the block calls it for the same tile.
    unsafe fn tile(&self, number: u64);
}

macro_rules! entries {
    ($($plan:ty),*) => {$(
        impl Entry for $plan {
            #[inline(always)]
            unsafe fn enter(&self) {
                // SAFETY: the caller's promise; the whole block takes the same way.
                unsafe {
                    if self.sort.tallies.len > 0 && self.sort.crowded.read(0) == 0 {
                        return;
                    }
                    let mut number = u64::from(thread::block_idx_x());
                    while number < self.tiles {
                        self.tile(number);
                        thread::sync_threads();
                        number += u64::from(thread::grid_dim_x());
                    }
                }
            }
        }
    )*};
}

entries!(SortRuns, MergeRuns);

/// Quotient and remainder, without the panic path of a divisor that might be zero.
#[inline(always)]
fn divide(dividend: u64, divisor: u32) -> (u64, u64) {
    let divisor = u64::from(divisor).max(1);
    (dividend / divisor, dividend % divisor)
}

/// The first of `low..high` that is not `before`, or `high`.
#[inline(always)]
fn partition_point(mut low: u32, mut high: u32, before: impl Fn(u32) -> bool) -> u32 {
    while low < high {
        let middle = low + (high - low) / 2;
        (low, high) = if before(middle) {
            (middle + 1, high)
        } else {
            (low, middle)
        };
    }
    low
}

/// A tile holds one run of a long row, or several short rows, each filled up to a power of two.
impl Tiled for SortRuns {
    #[inline(always)]
    unsafe fn tile(&self, number: u64) {
        let (order, tile) = (&self.sort.order, Shared::of_block().tile);
        let shift = self.width.trailing_zeros();
        let (first_row, run) = divide(number * u64::from(TILE >> shift), self.row_runs);
        // A slot's place in the arrays and its column, if it holds a real pair.
        let locate = |slot: u32| {
            let row = first_row + u64::from(slot >> shift);
            let column = run as u32 * self.width + (slot & (self.width - 1));
            let place = row * u64::from(order.columns) + u64::from(column);
            (row < order.rows && column < order.columns).then_some((place, column))
        };
        // SAFETY: the caller's promise. A block writes only places that it alone has read.
        unsafe {
            own_slots(
                TILE,
                #[inline(always)]
                |_, slot| {
                    let real =
                        |(place, column)| order.pair(self.sort.pairs.keys.read(place), column);
                    tile.write(slot.into(), locate(slot).map_or(FILLER, real));
                },
            );
            sort_runs(tile, shift);
            own_slots(
                TILE,
                #[inline(always)]
                |_, slot| {
                    if let Some((place, _)) = locate(slot)
                        && slot & (self.width - 1) < order.keep
                    {
                        self.to.write(place, tile.read(slot.into()));
                    }
                },
            );
        }
    }
}

/// Batcher's bitonic network on each run of `2^levels` pairs, with a barrier before and after.
///
/// # Safety
/// `tile` is the block's, and all its threads call this.
#[inline(always)]
unsafe fn sort_runs(tile: Pairs, levels: u32) {
    // SAFETY: the caller's promise; within a step, each slot is in one comparison.
    unsafe {
        thread::sync_threads();
        for level in 0..levels {
            for step in (0..level + 1).rev() {
                let gap = 1 << step;
                // A level's first step compares mirror images, so every run ascends.
                let partner = if step == level { 2 * gap - 1 } else { gap };
                for turn in 0..TILE / 2 / THREADS {
                    let comparison = turn * THREADS + thread::thread_idx_x();
                    let low = 2 * comparison - (comparison & (gap - 1));
                    let (low, high) = (u64::from(low), u64::from(low ^ partner));
                    let (first, second) = (tile.read(low), tile.read(high));
                    if second.rank() < first.rank() {
                        tile.write(low, second);
                        tile.write(high, first);
                    }
                }
                thread::sync_threads();
            }
        }
    }
}

/// A tile is a stretch of one merge's output. Two threads find the parts of both runs that it is made
/// of (Odeh et al., "Merge Path", 2012), and each pair then looks up its rank in the other part.
impl Tiled for MergeRuns {
    #[inline(always)]
    unsafe fn tile(&self, number: u64) {
        let (
            order,
            Shared {
                tile,
                counters: cuts,
                ..
            },
        ) = (&self.sort.order, Shared::of_block());
        let (merge, stretch) = divide(number, self.merge_tiles);
        let (row, merge) = divide(merge, self.row_merges);
        let column = (merge * 2 * u64::from(self.width)) as u32;
        let left = row * u64::from(order.columns) + u64::from(column);
        let right = left + u64::from(self.width);
        // Only a run's first `keep` pairs can reach the row's front.
        let (rest, most) = (order.columns - column, self.width.min(order.keep));
        let (left_len, right_len) = (rest.min(most), rest.saturating_sub(self.width).min(most));
        let total = (left_len + right_len).min(order.keep);
        let start = (stretch as u32 * TILE).min(total);
        let count = (total - start).min(TILE);
        // SAFETY: the caller's promise. Barriers part the phases, and ranks are distinct.
        unsafe {
            let read = |run: u64, index: u32| self.from.read(run + u64::from(index));
            let end = thread::thread_idx_x();
            if end < 2 {
                let merged = start + end * count;
                let (least, most) = (merged.saturating_sub(right_len), merged.min(left_len));
                let from_left = partition_point(
                    least,
                    most,
                    #[inline(always)]
                    |index| read(left, index).rank() < read(right, merged - 1 - index).rank(),
                );
                cuts.write(end.into(), from_left);
            }
            thread::sync_threads();
            let (left_start, right_start) = (cuts.read(0), start - cuts.read(0));
            let lefts = cuts.read(1) - left_start;
            own_slots(
                count,
                #[inline(always)]
                |_, slot| {
                    let (run, index) = if slot < lefts {
                        (left, left_start + slot)
                    } else {
                        (right, right_start + (slot - lefts))
                    };
                    tile.write(slot.into(), read(run, index));
                },
            );
            thread::sync_threads();
            own_slots(
                count,
                #[inline(always)]
                |_, slot| {
                    let pair = tile.read(slot.into());
                    let (low, high) = if slot < lefts {
                        (lefts, count)
                    } else {
                        (0, lefts)
                    };
                    let other = partition_point(
                        low,
                        high,
                        #[inline(always)]
                        |other| tile.read(other.into()).rank() < pair.rank(),
                    );
                    self.to
                        .write(left + u64::from(start + (slot + other - lefts)), pair);
                },
            );
        }
    }
}
