//! MT19937. A lane stays in shared memory for all the rounds of a fill, so memory sees only the output.

use twinrand_core::engine::mt19937::{
    BAND, BANDS, GROUP, MIDDLE, ROUND, ROW, STATE, band_index, state_index, step, temper,
};
use twinrand_core::layout::twister::{
    JUMP_THREADS, Mt19937Fill, Mt19937Jump, PADDED_LANE, TILE_LANES,
};
use twinrand_core::layout::unrolled;
use twinrand_core::transform::Transform;
use twinrand_core::transform::one_word::convert;

use super::Entry;
use crate::device::{shared, thread};

/// The neighbouring words that a thread takes at a time. An odd number keeps a lane's threads on
/// different banks.
const RUN: usize = 13;
/// The words that a lane's threads take together. Twice as many are still fewer than the 227 between
/// a word and the newest one that it needs, so one barrier serves each batch.
const BATCH: usize = RUN * GROUP;

/// Copies a member's share of a lane, with a run of loads in flight.
///
/// # Safety
/// Both point to a lane, and nothing else is using those words.
#[inline(always)]
unsafe fn copy(from: *const u32, to: *mut u32, member: usize) {
    for batch in 0..STATE / BATCH {
        let first = batch * BATCH + member;
        // SAFETY: the caller's promise.
        unsafe {
            let mut words = [0; RUN];
            (0..RUN).for_each(|i| words[i] = *from.add(first + i * GROUP));
            (0..RUN).for_each(|i| *to.add(first + i * GROUP) = words[i]);
        }
    }
}

/// Moves a padded lane on by one round. Its first new words are repeated in the padding, so that no
/// run has to wrap round.
///
/// # Safety
/// Every thread of the block calls this, each lane's with different members.
#[inline(always)]
unsafe fn twist(lane: *mut u32, member: usize) {
    // SAFETY: the caller's promise. A batch's words are all read before any is replaced.
    unsafe {
        for batch in 0..STATE / BATCH {
            let first = (batch * BATCH + member * RUN) as u32;
            let (run, middle) = (
                lane.add(first as usize),
                lane.add(((first + MIDDLE as u32) % STATE as u32) as usize),
            );
            let mut next = [0; RUN];
            (0..RUN).for_each(|i| next[i] = step(*run.add(i), *run.add(i + 1), *middle.add(i)));
            thread::sync_threads();
            (0..RUN).for_each(|i| *run.add(i) = next[i]);
            if first == 0 {
                (0..PADDED_LANE - STATE).for_each(|i| *lane.add(STATE + i) = next[i]);
            }
        }
        thread::sync_threads();
    }
}

/// A block for each tile of lanes, and a thread for each member of a lane's group.
impl<T: Transform> Entry for Mt19937Fill<T> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (place, member) = (thread::index_1d(), thread::thread_idx_x() as usize % GROUP);
        let stored = self.lanes.at((place as usize / GROUP) as u64).cast::<u32>();
        let lane = shared::dynamic_shared_mem::<u32>()
            .wrapping_add(thread::thread_idx_x() as usize / GROUP * PADDED_LANE);

        // A short fill leaves most tiles alone.
        let tile_words = (TILE_LANES * GROUP) as u32;
        let tile_end = (thread::block_idx_x() + 1) * tile_words;
        let to_tile_end = (tile_end - 1).wrapping_sub(self.skip as u32) % ROW as u32;
        if self.advance == 0 && u64::from(to_tile_end) >= self.out.len + u64::from(tile_words - 1) {
            return;
        }

        // SAFETY: the caller's promise. The whole block is here, and each index is one thread's.
        unsafe {
            copy(stored, lane, member);
            thread::sync_threads();
            for round in 0..self.advance + 1 {
                if round > 0 {
                    twist(lane, member);
                }
                // The part of the round that the output holds, and this thread's rows in it.
                let start = round * ROUND as u64;
                let row_at = |word: u64| {
                    let word = word.saturating_sub(start).min(ROUND as u64) as u32;
                    word.saturating_sub(place).div_ceil(ROW as u32) as usize
                };
                let (first_row, end_row) = (row_at(self.skip), row_at(self.skip + self.out.len));
                let to = self
                    .out
                    .at((start + u64::from(place)).wrapping_sub(self.skip));
                let whole = end_row - first_row == 1 + BANDS * BAND;
                for row in first_row..if whole { 1 } else { end_row } {
                    let word = temper(*lane.add(state_index(row, member)));
                    *to.wrapping_add(row * ROW) = convert(&self.transform, word);
                }
                for band in 0..if whole { BANDS } else { 0 } {
                    let (to, first) = (to.add((1 + band * BAND) * ROW), band_index(band, member));
                    let mut words = [0; BAND];
                    unrolled(BAND, |i| words[i] = temper(*lane.add(first + i)));
                    unrolled(
                        BAND,
                        #[inline(always)]
                        |i| *to.add(i * ROW) = convert(&self.transform, words[i]),
                    );
                }
            }
            if self.advance > 0 {
                copy(lane, stored, member);
            }
        }
    }
}

/// A block of `JUMP_THREADS` for each lane. Shared memory holds two states' worth of its sequence.
impl Entry for Mt19937Jump {
    #[inline(always)]
    unsafe fn enter(&self) {
        const OWN: usize = STATE / JUMP_THREADS;
        let (member, lane) = (
            thread::thread_idx_x() as usize,
            thread::block_idx_x().into(),
        );
        let own = |words: *mut u32, i: usize| words.wrapping_add(member + i * JUMP_THREADS);
        let (x, mut terms) = (
            shared::dynamic_shared_mem::<u32>(),
            self.jump.start.cast::<u16>(),
        );
        let (mut state, mut sums) = ([0; OWN], [0; OWN]);
        // SAFETY: the caller's promise. Barriers part every write from other threads' reads.
        unsafe {
            unrolled(OWN, |i| state[i] = *own(self.from.at(lane).cast(), i));
            // The polynomial has a term for each bit of a state.
            for _ in 0..u32::BITS {
                thread::sync_threads();
                unrolled(OWN, |i| *own(x, i) = state[i]);
                thread::sync_threads();
                unrolled(OWN, |i| {
                    let oldest = own(x, i);
                    state[i] = step(*oldest, *oldest.add(1), *oldest.add(MIDDLE));
                    *oldest.add(STATE) = state[i];
                    thread::sync_threads();
                });
                for group in 0..STATE / 16 {
                    let mut bits = u32::from(*terms);
                    while bits != 0 {
                        let window = x.add(16 * group + bits.trailing_zeros() as usize);
                        unrolled(OWN, |i| sums[i] ^= *own(window, i));
                        bits &= bits - 1;
                    }
                    terms = terms.add(1);
                }
            }
            unrolled(OWN, |i| *own(self.to.at(lane).cast(), i) = sums[i]);
        }
    }
}
