//! The least few pairs of a tile, without sorting it.
//!
//! The pairs are in groups. If `keep` are wanted, the `keep`th least of the groups' minima is a bar that at
//! least `keep` pairs pass, and usually few more. Each of those counts the lesser ones.

use twinrand_core::plan::sort::{Pair, THREADS, TILE};
use twinrand_kernel::atomic::Relaxed;
use twinrand_kernel::{thread, warp};

use super::{TURNS, Workspace, own_slots};

const GROUP_THREADS: u32 = 8;
const GROUPS: u32 = THREADS / GROUP_THREADS;
/// Beyond this the bar lets so many pairs pass that a sorting network is as fast.
pub const MOST_SELECTED: u32 = GROUPS / 2;

/// Hands `store` the least `keep` of the block's pairs, which are distinct, each with its place.
/// Every thread of the block calls it, with `keep` from 1 to [`MOST_SELECTED`], and its shared memory is free.
#[inline(always)]
pub fn select(pairs: [Pair; TURNS], keep: u32, store: impl Fn(u32, Pair)) {
    let Workspace {
        tile,
        counters: passed,
        ..
    } = Workspace::of_block();
    let own = thread::thread_idx_x();
    let (group, member) = (own / GROUP_THREADS, own % GROUP_THREADS);
    let of_partner = |word: u32, step: u32| {
        warp::warp_shuffle_xor(warp::FULL_MASK, word, 1 << step, warp::SIZE).0
    };
    let lesser = |a: Pair, b: Pair| if b.rank() < a.rank() { b } else { a };
    let mut least = pairs[0];
    own_slots(
        TILE,
        #[inline(always)]
        |turn, _| least = lesser(least, pairs[turn]),
    );
    for step in 0..GROUP_THREADS.ilog2() {
        let key = warp::warp_shuffle_xor(warp::FULL_MASK, least.key, 1 << step, warp::SIZE).0;
        least = lesser(least, Pair::new(key, of_partner(least.index, step)));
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
        before += of_partner(before, step);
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
                tile.write(passed.atomic().fetch_add(1, Relaxed), pairs[turn]);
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
