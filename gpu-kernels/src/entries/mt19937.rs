//! MT19937. A lane stays in shared memory for all the rounds of a fill, so memory sees only the output.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use twinrand_core::engine::mt19937::{
    self, BAND, BANDS, band_index, first_row_index, state_index, step, temper,
};
use twinrand_core::plan::curand::twister::{self, JUMP_STAGES, Mt19937Fill, Mt19937Jump};
use twinrand_core::plan::unrolled;
use twinrand_core::transform::Transform;
use twinrand_core::transform::one_word::convert;
use twinrand_kernel::shared::{Shared, dynamic_shared_mem};
use twinrand_kernel::{thread, warp};

use super::Entry;

// Index arithmetic is 32 bits wide here, which costs a GPU half as much.
const STATE: u32 = mt19937::STATE as u32;
const MIDDLE: u32 = mt19937::MIDDLE as u32;
const GROUP: u32 = mt19937::GROUP as u32;
const ROW: u32 = mt19937::ROW as u32;
const ROUND: u64 = mt19937::ROUND as u64;
const PADDED_LANE: u32 = twister::PADDED_LANE as u32;
const JUMP_THREADS: u32 = twister::JUMP_THREADS as u32;

/// So few rows are quicker to read from the stored lanes than whole lanes are to copy.
const FEW_ROWS: u32 = 4;

/// The neighbouring words that a thread takes at a time. An odd number keeps a lane's threads on
/// different banks.
const RUN: usize = 13;
/// The words that a lane's threads take together. Twice as many are still fewer than the 227 between
/// a word and the newest one that it needs, so one barrier serves each batch.
const BATCH: u32 = RUN as u32 * GROUP;

/// A lane's threads are in one warp.
#[inline(always)]
fn sync_lane() {
    warp::sync_warp(warp::FULL_MASK);
}

/// Copies a member's share of a lane, with a run of loads in flight.
#[inline(always)]
fn copy(read: impl Fn(u32) -> u32, write: impl Fn(u32, u32), member: u32) {
    for batch in 0..STATE / BATCH {
        let index = |i| batch * BATCH + member + i as u32 * GROUP;
        let mut words = [0; RUN];
        (0..RUN).for_each(|i| words[i] = read(index(i)));
        (0..RUN).for_each(|i| write(index(i), words[i]));
    }
}

/// Moves a padded lane on by one round. Its first new words are repeated in the padding, so that no
/// run has to wrap round.
/// Every thread of the block calls this, each lane's with different members.
#[inline(always)]
fn twist(lane: Shared<u32>, member: u32) {
    for batch in 0..STATE / BATCH {
        let first = batch * BATCH + member * RUN as u32;
        let (run, middle) = (lane.add(first), lane.add((first + MIDDLE) % STATE));
        let (mut oldest, mut next) = (run.read(), [0; RUN]);
        for (word, i) in next.iter_mut().zip(0..) {
            let second = run.add(i + 1).read();
            (*word, oldest) = (step(oldest, second, middle.add(i).read()), second);
        }
        sync_lane();
        (0..RUN).for_each(|i| run.add(i as u32).write(next[i]));
        if first == 0 {
            (0..PADDED_LANE - STATE).for_each(|i| lane.add(STATE + i).write(next[i as usize]));
        }
    }
    sync_lane();
}

/// A block for each tile of lanes, and a thread for each member of a lane's group.
impl<T: Transform> Entry for Mt19937Fill<T> {
    #[inline(always)]
    unsafe fn enter(&self) {
        let (place, member) = (thread::index_1d(), thread::thread_idx_x() % GROUP);
        let stored = self.lanes.at((place / GROUP).into()).cast::<u32>();
        let lane = dynamic_shared_mem::<u32>().add(thread::thread_idx_x() / GROUP * PADDED_LANE);

        // A short fill leaves most tiles alone.
        let tile_words = twister::TILE_LANES as u32 * GROUP;
        let tile_end = (thread::block_idx_x() + 1) * tile_words;
        let to_tile_end = (tile_end - 1).wrapping_sub(self.skip as u32) % ROW;
        if self.advance == 0 && u64::from(to_tile_end) >= self.out.len + u64::from(tile_words - 1) {
            return;
        }

        // This thread's rows in the part of a round that the output holds, and where row 0 would go.
        let share = |round: u64| {
            let row_at = |word: u64| {
                let word = word.saturating_sub(round * ROUND).min(ROUND) as u32;
                word.saturating_sub(place).div_ceil(ROW)
            };
            let to = self
                .out
                .at((round * ROUND + u64::from(place)).wrapping_sub(self.skip));
            (row_at(self.skip)..row_at(self.skip + self.out.len), to)
        };
        if self.advance == 0 && self.out.len <= (FEW_ROWS * ROW).into() {
            let (rows, to) = share(0);
            for row in rows {
                // SAFETY: `share` gives only rows that the output holds, and each index is one thread's.
                unsafe {
                    let word = temper(*stored.add(state_index(row, member) as usize));
                    *to.wrapping_add((row * ROW) as usize) = convert(&self.transform, word);
                }
            }
            return;
        }

        // SAFETY: the whole block is here. `share` gives only rows that the output holds, and each index is one
        // thread's.
        unsafe {
            copy(
                |k| *stored.add(k as usize),
                |k, word| lane.add(k).write(word),
                member,
            );
            thread::sync_threads();
            for round in 0..self.advance + 1 {
                if round > 0 {
                    twist(lane, member);
                }
                let (rows, to) = share(round);
                if rows != (0..1 + BANDS * BAND) {
                    for row in rows {
                        let word = temper(lane.add(state_index(row, member)).read());
                        *to.wrapping_add((row * ROW) as usize) = convert(&self.transform, word);
                    }
                    continue;
                }
                *to = convert(
                    &self.transform,
                    temper(lane.add(first_row_index(member)).read()),
                );
                for band in 0..BANDS {
                    let (to, run) = (
                        to.add(((1 + band * BAND) * ROW) as usize),
                        lane.add(band_index(band, member)),
                    );
                    let mut words = [0; BAND as usize];
                    unrolled(words.len(), |i| words[i] = temper(run.add(i as u32).read()));
                    // Before any store, since no read of a Poisson table may move ahead of one.
                    let mut values = [T::Value::default(); BAND as usize];
                    unrolled(
                        words.len(),
                        #[inline(always)]
                        |i| values[i] = convert(&self.transform, words[i]),
                    );
                    unrolled(words.len(), |i| *to.add(i * ROW as usize) = values[i]);
                }
            }
            if self.advance > 0 {
                copy(
                    |k| lane.add(k).read(),
                    |k, word| *stored.add(k as usize) = word,
                    member,
                );
            }
        }
    }
}

/// A block of `JUMP_THREADS` for each lane along x, whose shared memory holds two states' worth of its
/// sequence. The blocks along y, whose number divides `JUMP_STAGES`, share the polynomial's terms out, and
/// add their sums to lanes that were zero.
impl Entry for Mt19937Jump {
    #[inline(always)]
    unsafe fn enter(&self) {
        const OWN: usize = (STATE / JUMP_THREADS) as usize;
        let own = |i: usize| thread::thread_idx_x() + i as u32 * JUMP_THREADS;
        let [from, to] =
            [self.from, self.to].map(|lanes| lanes.at(thread::block_idx_x().into()).cast::<u32>());
        let share = JUMP_STAGES / thread::grid_dim_y();
        let (x, first_stage) = (dynamic_shared_mem::<u32>(), thread::block_idx_y() * share);
        let (mut state, mut sums) = ([0; OWN], [0; OWN]);
        // SAFETY: each block has a lane of both spans, and adds to it atomically. Barriers part every write from
        // other threads' reads.
        unsafe {
            unrolled(OWN, |i| state[i] = *from.add(own(i) as usize));
            let mut terms = self
                .jump
                .start
                .cast::<u16>()
                .add((first_stage * STATE / 16) as usize);
            for stage in 0..first_stage + share {
                thread::sync_threads();
                unrolled(OWN, |i| x.add(own(i)).write(state[i]));
                thread::sync_threads();
                unrolled(OWN, |i| {
                    let oldest = x.add(own(i));
                    state[i] = step(
                        oldest.read(),
                        oldest.add(1).read(),
                        oldest.add(MIDDLE).read(),
                    );
                    oldest.add(STATE).write(state[i]);
                    thread::sync_threads();
                });
                if stage < first_stage {
                    continue;
                }
                for group in 0..STATE / 16 {
                    let mut bits = u32::from(*terms);
                    while bits != 0 {
                        let window = x.add(16 * group + bits.trailing_zeros());
                        unrolled(OWN, |i| sums[i] ^= window.add(own(i)).read());
                        bits &= bits - 1;
                    }
                    terms = terms.add(1);
                }
            }
            unrolled(OWN, |i| {
                AtomicU32::from_ptr(to.add(own(i) as usize)).fetch_xor(sums[i], Relaxed);
            });
        }
    }
}
