//! The stable sort. Every block has [`THREADS`] threads, and shared memory.

mod buckets;
mod deal;
mod levels;
mod merge;
mod scan;
mod select;

use twinrand_core::plan::sort::{Pair, THREADS, TILE};
use twinrand_core::plan::unrolled;
use twinrand_kernel::shared::{Shared, dynamic_shared_mem};
use twinrand_kernel::{thread, warp};

/// The pairs of a tile that each thread looks after.
const TURNS: usize = (TILE / THREADS) as usize;

/// The parts of a block's shared memory.
struct Workspace {
    tile: Tile,
    /// [`TILE`] words.
    counters: Shared<u32>,
    /// A word for each warp.
    warp_sums: Shared<u32>,
    /// One word.
    total: Shared<u32>,
}

impl Workspace {
    #[inline(always)]
    fn of_block() -> Self {
        let first = dynamic_shared_mem::<u32>();
        Self {
            tile: Tile(first),
            counters: first.add(3 * TILE),
            warp_sums: first.add(4 * TILE),
            total: first.add(4 * TILE + THREADS / warp::SIZE),
        }
    }
}

/// [`TILE`] pairs, as three planes of words, so that neighbouring slots lie in neighbouring banks.
#[derive(Clone, Copy)]
struct Tile(Shared<u32>);

impl Tile {
    #[inline(always)]
    fn read(self, slot: u32) -> Pair {
        let low = self.0.add(slot);
        Pair::new(
            u64::from(low.add(TILE).read()) << 32 | u64::from(low.read()),
            low.add(2 * TILE).read(),
        )
    }

    #[inline(always)]
    fn write(self, slot: u32, pair: Pair) {
        let low = self.0.add(slot);
        low.write(pair.key as u32);
        low.add(TILE).write((pair.key >> 32) as u32);
        low.add(2 * TILE).write(pair.index);
    }
}

/// Calls `body(turn, slot)` for this thread's slots of a tile, among the first `count`.
#[inline(always)]
fn own_slots(count: u32, mut body: impl FnMut(usize, u32)) {
    unrolled(
        TURNS,
        #[inline(always)]
        |turn| {
            let slot = turn as u32 * THREADS + thread::thread_idx_x();
            if slot < count {
                body(turn, slot);
            }
        },
    );
}
