//! The stable sort. Every block has [`THREADS`] threads, and all but `Deal`'s have shared memory.

mod buckets;
mod merge;

use twinrand_core::layout::sort::{Pairs, THREADS, TILE};
use twinrand_core::layout::{Span, unrolled};

use crate::device::{shared, thread};

/// The pairs of a tile that each thread looks after.
const TURNS: usize = (TILE / THREADS) as usize;

/// A block's shared memory.
struct Shared {
    tile: Pairs,
    counters: Span<u32>,
    warp_sums: Span<u32>,
}

impl Shared {
    #[inline(always)]
    fn of_block() -> Self {
        let len = u64::from(TILE);
        let keys = Span {
            start: shared::dynamic_shared_mem::<u64>(),
            len,
        };
        let indices = Span {
            start: keys.at(len).cast(),
            len,
        };
        let counters = Span {
            start: indices.at(len),
            len,
        };
        Self {
            tile: Pairs { keys, indices },
            counters,
            warp_sums: Span {
                start: counters.at(len),
                len: (THREADS / 32).into(),
            },
        }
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
