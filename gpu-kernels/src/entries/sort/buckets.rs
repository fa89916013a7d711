//! The buckets of one row of keys that are evenly spread, or whose levels are counted.

use core::convert::identity;

use twinrand_core::plan::sort::{BUCKET_KEYS, Pair, Sort, SortBuckets, SumBuckets, TILE};
use twinrand_kernel::atomic::Relaxed;
use twinrand_kernel::thread;

use super::levels::{LEVEL_SHIFT, likely_place};
use super::scan::{counts_to_starts, find_starts};
use super::{TURNS, Workspace, own_slots};
use crate::entries::Entry;

/// A key's bucket, and its bin among the [`TILE`] of that bucket. Together they grow with the key. It has
/// none if it is sure not to be wanted.
///
/// # Safety
/// The plan's memory is live, and any levels are summed.
#[inline(always)]
pub unsafe fn bucket_and_bin(sort: &Sort, key: u64) -> Option<(u32, u32)> {
    // In buckets, with 32 bits of fraction.
    let scaled = match sort.levels.len {
        0 => (key >> 32) * u64::from(sort.buckets),
        // SAFETY: there are levels, so they have been summed.
        _ => (unsafe { likely_place(sort, key) }? << (32 - LEVEL_SHIFT)) / u64::from(BUCKET_KEYS),
    };
    Some(((scaled >> 32) as u32, scaled as u32 >> (32 - TILE.ilog2())))
}

/// Any number of blocks.
impl Entry for SumBuckets {
    #[inline(always)]
    unsafe fn enter(&self) {
        let tally = |bucket: u32| self.0.tallies.at(bucket.into());
        // SAFETY: counts are only read, and each start is one thread's.
        unsafe {
            find_starts(
                self.0.buckets,
                |bucket| (*tally(bucket)).count,
                |bucket, start| (*tally(bucket)).start = start,
            )
        }
    }
}

/// A block for each bucket. It groups the pairs by bin, which leaves about one in each, and then
/// each pair counts the lesser ones in its bin.
impl Entry for SortBuckets {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (sort, bucket) = (&self.sort, thread::block_idx_x());
        let Workspace {
            tile,
            counters,
            warp_sums,
            ..
        } = Workspace::of_block();
        // SAFETY: the whole block returns or none of it, barriers part the phases, and within a phase threads
        // write different places.
        unsafe {
            let tally = sort.tallies.read(bucket.into());
            if sort.crowded.read(0) != 0 || tally.count == 0 {
                return;
            }
            let bin_of = identity(
                #[inline(always)]
                |pair: Pair| bucket_and_bin(sort, pair.key).unwrap_or_default().1,
            );
            let (mut pairs, mut arrivals) = ([Pair::new(0, 0); TURNS], [0; TURNS]);
            own_slots(
                tally.count,
                #[inline(always)]
                |turn, slot| pairs[turn] = self.from.pairs.read(self.from.place(bucket, slot)),
            );
            own_slots(
                TILE,
                #[inline(always)]
                |_, bin| counters.add(bin).write(0),
            );
            thread::sync_threads();
            own_slots(
                tally.count,
                #[inline(always)]
                |turn, _| {
                    arrivals[turn] = counters
                        .add(bin_of(pairs[turn]))
                        .atomic()
                        .fetch_add(1, Relaxed);
                },
            );
            thread::sync_threads();
            counts_to_starts(counters, warp_sums);
            thread::sync_threads();
            own_slots(
                tally.count,
                #[inline(always)]
                |turn, _| {
                    let slot = counters.add(bin_of(pairs[turn])).read() + arrivals[turn];
                    tile.write(slot, pairs[turn]);
                },
            );
            thread::sync_threads();
            own_slots(
                tally.count,
                #[inline(always)]
                |_, slot| {
                    let pair = tile.read(slot);
                    let bin = bin_of(pair);
                    let start = counters.add(bin).read();
                    let end = if bin + 1 < TILE {
                        counters.add(bin + 1).read()
                    } else {
                        tally.count
                    };
                    let lesser =
                        (start..end).filter(|&other| tile.read(other).rank() < pair.rank());
                    sort.pairs
                        .write((tally.start + start + lesser.count() as u32).into(), pair);
                },
            );
        }
    }
}
