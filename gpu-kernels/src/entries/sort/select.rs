//! The least few pairs of a tile, without sorting it.
//!
//! The pairs are in groups. If `keep` are wanted, the `keep`th least of the groups' minima is a bar that at
//! least `keep` pairs pass, and usually few more. Each of those counts the lesser ones.

use twinrand_core::plan::sort::{Pair, THREADS, TILE};

use super::{Shared, TURNS, own_slots};
use crate::device::{thread, warp};

const GROUP_THREADS: u32 = 8;
const GROUPS: u32 = THREADS / GROUP_THREADS;
/// Beyond this the bar lets so many pairs pass that a sorting network is as fast.
pub const MOST_SELECTED: u32 = GROUPS / 2;

/// Hands `store` the least `keep` of the block's pairs, which are distinct, each with its place.
///
/// # Safety
/// Every thread of the block calls it, with `keep` from 1 to [`MOST_SELECTED`], and its shared memory is free.
#[inline(always)]
pub unsafe fn select(pairs: [Pair; TURNS], keep: u32, store: impl Fn(u32, Pair)) {
    let Shared {
        tile,
        counters: passed,
        ..
    } = Shared::of_block();
    let own = thread::thread_idx_x();
    let (group, member) = (own / GROUP_THREADS, own % GROUP_THREADS);
    let lesser = |a: Pair, b: Pair| if b.rank() < a.rank() { b } else { a };
    // SAFETY: barriers part the phases, and in each, threads write different places.
    unsafe {
        let mut least = pairs[0];
        own_slots(
            TILE,
            #[inline(always)]
            |turn, _| least = lesser(least, pairs[turn]),
        );
        for step in 0..GROUP_THREADS.ilog2() {
            let key = warp::warp_shuffle_xor_wide(least.key, 1 << step);
            least = lesser(
                least,
                Pair::new(key, warp::warp_shuffle_xor(least.index, 1 << step)),
            );
        }
        if member == 0 {
            tile.write(group, least);
        }
        thread::sync_threads();

        let mut before = 0;
        for turn in 0..GROUPS / GROUP_THREADS {
            before += u32::from(tile.read(turn * GROUP_THREADS + member).rank() < least.rank());
        }
        for step in 0..GROUP_THREADS.ilog2() {
            before += warp::warp_shuffle_xor(before, 1 << step);
        }
        if member == 0 && before == keep - 1 {
            tile.write(GROUPS, least);
            passed.write(0);
        }
        thread::sync_threads();
        let bar = tile.read(GROUPS);
        thread::sync_threads();

        own_slots(
            TILE,
            #[inline(always)]
            |turn, _| {
                if pairs[turn].rank() <= bar.rank() {
                    tile.write(passed.fetch_add(1), pairs[turn]);
                }
            },
        );
        thread::sync_threads();
        let count = passed.read();
        own_slots(
            count,
            #[inline(always)]
            |_, slot| {
                let pair = tile.read(slot);
                let place = (0..count)
                    .filter(|&other| tile.read(other).rank() < pair.rank())
                    .count() as u32;
                if place < keep {
                    store(place, pair);
                }
            },
        );
    }
}
