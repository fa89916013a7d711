//! Dealing pairs into [piles](twinrand_core::plan::sort::piles).
//!
//! A block orders its tile by pile in shared memory. So it claims room in each pile once, and neighbouring
//! threads store neighbouring pairs.

use core::convert::identity;
use core::ops::Range;

use twinrand_core::plan::sort::piles::Piles;
use twinrand_core::plan::sort::{Deal, DealGroups, Pair, Sort, THREADS, TILE};
use twinrand_kernel::atomic::{AtomicU32, Relaxed};
use twinrand_kernel::thread;

use super::buckets::bucket_and_bin;
use super::scan::counts_to_starts;
use super::{TURNS, Workspace, own_slots};
use crate::entries::Entry;

/// Deals the pairs that `read` gives for the first `count` slots of a tile. They belong to the piles `among`.
///
/// # Safety
/// The plan's memory is live, every thread of the block calls this, and `among` has at most [`TILE`] of `to`.
#[inline(always)]
unsafe fn deal(sort: &Sort, to: &Piles, among: Range<u32>, count: u32, read: impl Fn(u32) -> Pair) {
    const UNWANTED: u32 = u32::MAX;
    let shared = Workspace::of_block();
    let (tile, counters, pile_count) = (shared.tile, shared.counters, among.end - among.start);
    // SAFETY: barriers part the phases, and each arrival in a pile gets a slot of its own.
    unsafe {
        let pile_of = identity(
            #[inline(always)]
            |pair: Pair| {
                bucket_and_bin(sort, pair.key)
                    .map_or(UNWANTED, |(bucket, _)| (bucket >> to.shift) - among.start)
            },
        );
        let (mut pairs, mut piles, mut arrivals) =
            ([Pair::new(0, 0); TURNS], [UNWANTED; TURNS], [0; TURNS]);
        own_slots(
            count,
            #[inline(always)]
            |turn, slot| pairs[turn] = read(slot),
        );
        own_slots(
            TILE,
            #[inline(always)]
            |_, pile| counters.add(pile).write(0),
        );
        thread::sync_threads();
        own_slots(
            count,
            #[inline(always)]
            |turn, _| {
                piles[turn] = pile_of(pairs[turn]);
                if piles[turn] != UNWANTED {
                    arrivals[turn] = counters.add(piles[turn]).atomic().fetch_add(1, Relaxed);
                }
            },
        );
        thread::sync_threads();

        let mut claims = [0; TURNS];
        own_slots(
            pile_count,
            #[inline(always)]
            |turn, pile| {
                let (tally, arriving) = (
                    to.tallies.at((among.start + pile).into()),
                    counters.add(pile).read(),
                );
                if arriving > 0 {
                    claims[turn] =
                        AtomicU32::from_ptr(&raw mut (*tally).count).fetch_add(arriving, Relaxed);
                }
            },
        );
        let total = counts_to_starts(counters, shared.warp_sums);
        if thread::thread_idx_x() == THREADS - 1 {
            shared.total.write(total);
        }
        thread::sync_threads();
        own_slots(
            count,
            #[inline(always)]
            |turn, _| {
                if piles[turn] != UNWANTED {
                    tile.write(
                        counters.add(piles[turn]).read() + arrivals[turn],
                        pairs[turn],
                    );
                }
            },
        );
        thread::sync_threads();

        // From here on, a counter leads from a slot of the tile to its slot in the pile.
        own_slots(
            pile_count,
            #[inline(always)]
            |turn, pile| {
                let counter = counters.add(pile);
                counter.write(claims[turn].wrapping_sub(counter.read()));
            },
        );
        thread::sync_threads();
        own_slots(
            shared.total.read(),
            #[inline(always)]
            |_, slot| {
                let pair = tile.read(slot);
                let pile = pile_of(pair);
                let slot = slot.wrapping_add(counters.add(pile).read());
                if slot < to.room() {
                    to.pairs.write(to.place(among.start + pile, slot), pair);
                } else if slot == to.room() {
                    AtomicU32::from_ptr(sort.crowded.start).fetch_add(1, Relaxed);
                }
            },
        );
    }
}

/// A block for each tile of keys.
impl Entry for Deal {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (Self { sort, to }, first) = (self, thread::block_idx_x() * TILE);
        // SAFETY: the block's slots are columns of the row, the whole block is here, and no plan has more than a
        // tile of first piles.
        unsafe {
            deal(
                sort,
                to,
                0..to.tallies.len as u32,
                sort.order.columns - first,
                #[inline(always)]
                |slot| sort.pair(0, first + slot),
            );
        }
    }
}

/// A block along x for each group to deal, and along y for each tile of a group's room.
impl Entry for DealGroups {
    #[inline(always)]
    unsafe fn enter(&self) {
        let Self { sort, from, to, .. } = self;
        let (group, first) = (
            self.first_group + thread::block_idx_x(),
            thread::block_idx_y() * TILE,
        );
        let buckets = group << from.shift..((group + 1) << from.shift).min(sort.buckets);
        // SAFETY: a group that overflowed is full, and the whole block takes the same way.
        unsafe {
            let count = from.tallies.read(group.into()).count.saturating_sub(first);
            if count > 0 {
                deal(
                    sort,
                    to,
                    buckets,
                    count,
                    #[inline(always)]
                    |slot| from.pairs.read(from.place(group, first + slot)),
                );
            }
        }
    }
}
