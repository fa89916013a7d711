//! The two-pass sort of one row of keys that are evenly spread, or whose levels are counted.

use twinrand_core::plan::sort::{
    BUCKET_KEYS, Deal, Pair, Sort, SortBuckets, SumBuckets, THREADS, TILE,
};
use twinrand_core::plan::unrolled;

use super::levels::{LEVEL_SHIFT, likely_place};
use super::{Shared, TURNS, own_slots};
use crate::device::atomic::atomic_fetch_add;
use crate::device::shared::SharedWord;
use crate::device::{ptr, thread, warp};
use crate::entries::Entry;

/// A key's bucket, and its bin among the [`TILE`] of that bucket. Together they grow with the key. It has
/// none if it is sure not to be wanted.
///
/// # Safety
/// The plan's memory is live, and any levels are summed.
#[inline(always)]
unsafe fn bucket_and_bin(sort: &Sort, key: u64) -> Option<(u32, u32)> {
    // In buckets, with 32 bits of fraction.
    let scaled = match sort.levels.len {
        0 => (key >> 32) * u64::from(sort.tallies.len as u32),
        // SAFETY: the caller's promise.
        _ => (unsafe { likely_place(sort, key) }? << (32 - LEVEL_SHIFT)) / u64::from(BUCKET_KEYS),
    };
    Some(((scaled >> 32) as u32, scaled as u32 >> (32 - TILE.ilog2())))
}

/// The sum of `value` over this lane and the warp's earlier ones.
///
/// # Safety
/// Every thread of the warp calls it.
#[inline(always)]
unsafe fn warp_sum_through(mut value: u32) -> u32 {
    for step in 0..warp::SIZE.ilog2() {
        // SAFETY: the caller's promise.
        let other = unsafe { warp::warp_shuffle_up(value, 1 << step) };
        value += if thread::thread_idx_x() % warp::SIZE >= 1 << step {
            other
        } else {
            0
        };
    }
    value
}

/// The sum of `value` over the block's earlier threads.
///
/// # Safety
/// Every thread of the block calls it, once for each place of `warp_sums`.
#[inline(always)]
pub unsafe fn sum_before(value: u32, warp_sums: SharedWord) -> u32 {
    let (own_warp, lane) = (
        thread::thread_idx_x() / warp::SIZE,
        thread::thread_idx_x() % warp::SIZE,
    );
    // SAFETY: the caller's promise; a barrier parts the writes from the reads.
    unsafe {
        let sum = warp_sum_through(value);
        if lane == warp::SIZE - 1 {
            warp_sums.add(own_warp).write(sum);
        }
        thread::sync_threads();
        // Each warp sums the earlier warps' totals for itself, a lane for each.
        let earlier = if lane < own_warp {
            warp_sums.add(lane).read()
        } else {
            0
        };
        sum - value + warp::warp_shuffle_idx(warp_sum_through(earlier), warp::SIZE - 1)
    }
}

/// A block for each tile of keys.
impl Entry for Deal {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (sort, first) = (&self.0, thread::block_idx_x() * TILE);
        let count = sort.order.columns - first;
        // SAFETY: the caller's promise. Each arrival in a bucket gets a slot of its own.
        unsafe {
            // Once all is lost, spare the counters. A stale zero only costs time.
            if sort.crowded.start.read_volatile() != 0 {
                return;
            }
            // Three loops, so that a thread's trips to memory overlap.
            let (mut keys, mut buckets, mut arrivals) = ([0; TURNS], [0; TURNS], [u32::MAX; TURNS]);
            own_slots(
                count,
                #[inline(always)]
                |turn, slot| {
                    keys[turn] = sort
                        .order
                        .pair(sort.pairs.keys.read((first + slot).into()), 0)
                        .key;
                },
            );
            own_slots(
                count,
                #[inline(always)]
                |turn, _| {
                    if let Some((bucket, _)) = bucket_and_bin(sort, keys[turn]) {
                        let tally = sort.tallies.at(bucket.into());
                        (buckets[turn], arrivals[turn]) =
                            (bucket, atomic_fetch_add(&raw mut (*tally).count, 1));
                    }
                },
            );
            own_slots(
                count,
                #[inline(always)]
                |turn, slot| {
                    let (key, arrival) = (keys[turn], arrivals[turn]);
                    if arrival < TILE {
                        let place = u64::from(buckets[turn]) * u64::from(TILE) + u64::from(arrival);
                        ptr::store_vector(sort.spare.at(place), &[Pair::new(key, first + slot)]);
                    } else if arrival == TILE {
                        atomic_fetch_add(sort.crowded.start, 1);
                    }
                },
            );
        }
    }
}

/// One block.
impl Entry for SumBuckets {
    #[inline(always)]
    unsafe fn enter(&self) {
        let share = self.0.tallies.len.div_ceil(THREADS.into());
        let own = self
            .0
            .tallies
            .part(u64::from(thread::thread_idx_x()) * share, share);
        // SAFETY: the caller's promise; threads take different tallies.
        unsafe {
            let total = own.as_slice().iter().map(|tally| tally.count).sum();
            let mut start = sum_before(total, Shared::of_block().warp_sums);
            for tally in own.as_mut_slice() {
                tally.start = start;
                start += tally.count;
            }
        }
    }
}

/// A block for each bucket. It groups the pairs by bin, which leaves about one in each, and then
/// each pair counts the lesser ones in its bin.
impl Entry for SortBuckets {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (sort, bucket) = (&self.0, u64::from(thread::block_idx_x()));
        let Shared {
            tile,
            counters,
            warp_sums,
        } = Shared::of_block();
        // SAFETY: the caller's promise. The whole block returns or none of it, barriers part the
        // phases, and within a phase threads write different places.
        unsafe {
            let tally = sort.tallies.read(bucket);
            if sort.crowded.read(0) != 0 || tally.count == 0 {
                return;
            }
            let bin_of = #[inline(always)]
            |pair: Pair| bucket_and_bin(sort, pair.key).unwrap_or_default().1;
            let (mut pairs, mut arrivals) = ([Pair::new(0, 0); TURNS], [0; TURNS]);
            own_slots(
                tally.count,
                #[inline(always)]
                |turn, slot| {
                    pairs[turn] = sort.spare.read(bucket * u64::from(TILE) + u64::from(slot));
                },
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
                    arrivals[turn] = counters.add(bin_of(pairs[turn])).fetch_add(1);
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

/// Replaces each of a tile of counters by the sum of the earlier ones.
///
/// # Safety
/// As [`sum_before`].
#[inline(always)]
unsafe fn counts_to_starts(counters: SharedWord, warp_sums: SharedWord) {
    let own = counters.add(thread::thread_idx_x() * TURNS as u32);
    let mut counts = [0; TURNS];
    // SAFETY: the caller's promise; threads take different counters.
    unsafe {
        unrolled(
            TURNS,
            #[inline(always)]
            |turn| counts[turn] = own.add(turn as u32).read(),
        );
        let mut start = sum_before(counts.iter().sum(), warp_sums);
        unrolled(
            TURNS,
            #[inline(always)]
            |turn| {
                own.add(turn as u32).write(start);
                start += counts[turn];
            },
        );
    }
}
