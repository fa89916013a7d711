//! The merge sort, for any keys. Blocks stride over the tiles.

use twinrand_core::plan::sort::{MergeRuns, Pair, SortRuns, THREADS, TILE};
use twinrand_kernel::thread;

use super::select::{MOST_SELECTED, select};
use super::{TURNS, Tile, Workspace, own_slots};
use crate::entries::Entry;

/// Sorts after every real pair, since no column has such an index. Each slot's is distinct.
#[inline(always)]
fn filler(slot: u32) -> Pair {
    Pair::new(u64::MAX, !slot)
}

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
                // SAFETY: `crowded` is one word that no thread writes now, so the whole block takes the same way.
                unsafe {
                    if self.sort.buckets > 0 && self.sort.crowded.read(0) == 0 {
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
        let (order, tile) = (&self.sort.order, Workspace::of_block().tile);
        let shift = self.width.trailing_zeros();
        let (first_row, run) = divide(number * u64::from(TILE >> shift), self.row_runs);
        // A slot's place in the arrays and its column, if it holds a real pair.
        let locate = |slot: u32| {
            let row = first_row + u64::from(slot >> shift);
            let column = run as u32 * self.width + (slot & (self.width - 1));
            let place = row * u64::from(order.columns) + u64::from(column);
            (row < order.rows && column < order.columns).then_some((place, column))
        };
        // SAFETY: a block writes only places that it alone has read.
        unsafe {
            let mut pairs = [filler(0); TURNS];
            own_slots(
                TILE,
                #[inline(always)]
                |turn, slot| {
                    let row = first_row + u64::from(slot >> shift);
                    let real = |(_, column)| self.sort.pair(row, column);
                    pairs[turn] = locate(slot).map_or(filler(slot), real);
                },
            );
            if self.width == TILE && order.keep <= MOST_SELECTED {
                return select(
                    pairs,
                    order.keep,
                    #[inline(always)]
                    |slot, pair| {
                        if let Some((place, _)) = locate(slot) {
                            self.to.write(place, pair);
                        }
                    },
                );
            }
            own_slots(
                TILE,
                #[inline(always)]
                |turn, slot| tile.write(slot, pairs[turn]),
            );
            sort_runs(
                tile,
                shift,
                order.keep.min(TILE).next_power_of_two().trailing_zeros(),
            );
            own_slots(
                TILE,
                #[inline(always)]
                |_, slot| {
                    if let Some((place, _)) = locate(slot)
                        && slot & (self.width - 1) < order.keep
                    {
                        self.to.write(place, tile.read(slot));
                    }
                },
            );
        }
    }
}

/// Batcher's bitonic network on each run of `2^levels` pairs, with a barrier before and after. It
/// leaves out the comparisons that cannot reach a run's first `2^kept_levels` slots.
#[inline(always)]
fn sort_runs(tile: Tile, levels: u32, kept_levels: u32) {
    thread::sync_threads();
    for level in 0..levels {
        // Each half's sorted front meets the other's mirror image, so every run ascends.
        let front = level.min(kept_levels);
        let last = (1 << level) + (1 << front) - 1;
        exchange(
            tile,
            level,
            front,
            #[inline(always)]
            |index| [index, last - index],
        );
        for step in (0..front).rev() {
            let gap = 1 << step;
            exchange(
                tile,
                level,
                level.min(kept_levels - 1),
                #[inline(always)]
                |index| {
                    let low = 2 * index - (index & (gap - 1));
                    [low, low + gap]
                },
            );
        }
    }
}

/// One step of the network, and a barrier. In each stretch of `2^(level + 1)` slots it orders the two
/// `slots` of each index below `2^index_bits`.
/// No slot is named twice.
#[inline(always)]
fn exchange(tile: Tile, level: u32, index_bits: u32, slots: impl Fn(u32) -> [u32; 2]) {
    let mut comparison = thread::thread_idx_x();
    while comparison < (TILE / 2) >> (level - index_bits) {
        let stretch = comparison >> index_bits << (level + 1);
        let [low, high] = slots(comparison & ((1 << index_bits) - 1));
        let (first, second) = (tile.read(stretch + low), tile.read(stretch + high));
        if second.rank() < first.rank() {
            tile.write(stretch + low, second);
            tile.write(stretch + high, first);
        }
        comparison += THREADS;
    }
    thread::sync_threads();
}

/// A tile is a stretch of one merge's output. Two threads find the parts of both runs that it is made
/// of (Odeh et al., "Merge Path", 2012), and each pair then looks up its rank in the other part.
impl Tiled for MergeRuns {
    #[inline(always)]
    unsafe fn tile(&self, number: u64) {
        let (
            order,
            Workspace {
                tile,
                counters: cuts,
                ..
            },
        ) = (&self.sort.order, Workspace::of_block());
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
        // SAFETY: barriers part the phases, and ranks are distinct.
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
                cuts.add(end).write(from_left);
            }
            thread::sync_threads();
            let (left_start, right_start) = (cuts.read(), start - cuts.read());
            let lefts = cuts.add(1).read() - left_start;
            own_slots(
                count,
                #[inline(always)]
                |_, slot| {
                    let (run, index) = if slot < lefts {
                        (left, left_start + slot)
                    } else {
                        (right, right_start + (slot - lefts))
                    };
                    tile.write(slot, read(run, index));
                },
            );
            thread::sync_threads();
            own_slots(
                count,
                #[inline(always)]
                |_, slot| {
                    let pair = tile.read(slot);
                    let (low, high) = if slot < lefts {
                        (lefts, count)
                    } else {
                        (0, lefts)
                    };
                    let other = partition_point(
                        low,
                        high,
                        #[inline(always)]
                        |other| tile.read(other).rank() < pair.rank(),
                    );
                    self.to
                        .write(left + u64::from(start + (slot + other - lefts)), pair);
                },
            );
        }
    }
}
