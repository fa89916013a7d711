//! One MT19937 sequence, read in order. A block of threads runs a lane through a ring in shared memory, so
//! global memory sees only the output.

use twinrand_core::engine::mt19937::{self, step, temper};
use twinrand_core::plan::order::sequence::{
    BATCH_WORDS, Draw, LANE_THREADS, RING_WORDS, SequenceLanes, Value,
};
use twinrand_core::plan::unrolled;
use twinrand_kernel::shared::{Shared, dynamic_shared_mem};
use twinrand_kernel::thread;

use super::Entry;

const STATE: u32 = mt19937::STATE as u32;
const MIDDLE: u32 = mt19937::MIDDLE as u32;
/// How far a word lies after the newest one that it needs.
const LAG: u32 = STATE - MIDDLE;
/// The words that are made between two barriers.
const STRIDE: u32 = BATCH_WORDS / 2;

/// Where the lane's word `index` is, while it is among the latest.
#[inline(always)]
fn ring(index: u32) -> Shared<u32> {
    dynamic_shared_mem::<u32>().add(index % RING_WORDS)
}

/// Makes the `STRIDE` words that follow the state which starts at word `oldest`. A thread takes words that
/// lie `LAG` apart, so the only new word that it needs is its own last one.
/// Every thread of the block calls this, after a barrier since that state was written.
#[inline(always)]
fn extend(oldest: u32) {
    let own = thread::thread_idx_x();
    if own < LAG {
        let mut word = ring(oldest + own + MIDDLE).read();
        unrolled(STRIDE.div_ceil(LAG) as usize, |turn| {
            let k = own + turn as u32 * LAG;
            if k < STRIDE {
                word = step(ring(oldest + k).read(), ring(oldest + k + 1).read(), word);
                ring(oldest + k + STATE).write(word);
            }
        });
    }
    thread::sync_threads();
}

/// A block of `LANE_THREADS` for each lane.
impl<D: Draw> Entry for SequenceLanes<D> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (fill, lane) = (&self.fill, u64::from(thread::block_idx_x()));
        let (width, partner) = (D::WORDS as u32, D::PARTNER as u32);
        // A thread makes one element at a time, or one pair.
        let members = if partner == 0 { 1 } else { 2 };
        let turns = BATCH_WORDS / width / members / LANE_THREADS;

        let first_word = lane * self.lane_words;
        let words = self.lane_words.min(fill.words() - first_word);
        // Before the output's start the index has wrapped, and so lies outside it.
        let mut batch_index = (first_word / u64::from(width)).wrapping_sub(fill.skip);
        let mut batch = 0;
        // SAFETY: all threads take the same turns, and each index is one thread's.
        unsafe {
            let state = self.lanes.at(lane).cast::<u32>();
            unrolled(STATE.div_ceil(LANE_THREADS) as usize, |turn| {
                let k = thread::thread_idx_x() + turn as u32 * LANE_THREADS;
                if k < STATE {
                    ring(k).write(*state.add(k as usize));
                }
            });
            thread::sync_threads();

            for _ in 0..words.div_ceil(BATCH_WORDS.into()) {
                extend(batch);
                for turn in 0..turns {
                    let unit = thread::thread_idx_x() + turn * LANE_THREADS;
                    // A group's first half holds the first members of its pairs.
                    let element = unit + unit.checked_div(partner).unwrap_or(0) * partner;
                    let index = batch_index.wrapping_add(element.into());
                    if partner == 0 && index >= fill.out.len {
                        break;
                    }
                    let words_of = |element: u32| {
                        let first = batch + element * width;
                        [
                            temper(ring(first).read()),
                            temper(ring(first + width - 1).read()),
                        ]
                    };
                    let words = [words_of(element), words_of(element + partner)];
                    let values = fill.draw.values(words, index);
                    unrolled(
                        members as usize,
                        #[inline(always)]
                        |member| {
                            let index = index.wrapping_add((member * D::PARTNER) as u64);
                            if index < fill.out.len {
                                values[member].store(fill.out, index);
                            }
                        },
                    );
                }
                extend(batch + STRIDE);
                batch = (batch + BATCH_WORDS) % RING_WORDS;
                batch_index = batch_index.wrapping_add((BATCH_WORDS / width).into());
            }
        }
    }
}
