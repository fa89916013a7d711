//! The order in which CUDA's `topk` leaves equal scores.
//!
//! It gathers the classes above the last winner's score in their own order, and then those equal to it. Then
//! it sorts them by score. For more than 32 that sort is stable, so the lowest class comes first. Fewer go
//! through Batcher's bitonic network, which is not.

use super::multinomial::{CLASS_BITS, KEY_OF_ZERO, Winners};
use crate::plan::{Elementwise, Footprint, Held, Span};

/// The most samples that go through the network.
pub const NETWORK_SLOTS: usize = 32;

/// A slot has, from the top: whether its class is gathered last, the class, and how many scores are higher.
type Slots = [u32; NETWORK_SLOTS];
const RANK_BITS: u32 = NETWORK_SLOTS.ilog2();
const RANK: u32 = (1 << RANK_BITS) - 1;
const GATHERED_LAST: u32 = (CLASS_BITS as u32 + 1) << RANK_BITS;
const EMPTY: u32 = u32::MAX;

/// Calls `step` for each slot, with no loop. Only constant indices keep the slots in a GPU's registers.
#[inline(always)]
fn each_slot(mut step: impl FnMut(usize)) {
    macro_rules! steps {
        ($($slot:literal)+) => { $(step($slot);)+ };
    }
    steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
}

/// Compares each slot with the one `STRIDE` after it, in runs of `RUN` slots whose directions alternate.
#[inline(always)]
fn compare<const RUN: usize, const STRIDE: usize>(slots: &mut Slots, compared_bits: u32) {
    for pair in 0..NETWORK_SLOTS / 2 {
        let a = 2 * pair - pair % STRIDE;
        let (x, y) = (slots[a], slots[a + STRIDE]);
        let is_ordered = (y == EMPTY) | (x & compared_bits < y & compared_bits);
        let swaps = is_ordered == (a & RUN != 0);
        slots[a] = if swaps { y } else { x };
        slots[a + STRIDE] = if swaps { x } else { y };
    }
}

#[inline(always)]
fn bitonic_sort(slots: &mut Slots, compared_bits: u32) {
    macro_rules! stages {
        ($($run:literal: $($stride:literal)+;)+) => { $($(compare::<$run, $stride>(slots, compared_bits);)+)+ };
    }
    stages!(2: 1; 4: 2 1; 8: 4 2 1; 16: 8 4 2 1; 32: 16 8 4 2 1;);
}

/// [`Winners`] for at most [`NETWORK_SLOTS`] samples, a row at a time.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FewWinners {
    pub winners: Winners,
    /// Those of the sorted classes, as a descending sort leaves them: inverted.
    pub keys: Span<u64>,
}

// SAFETY: an item reads the first `samples` places of its row, in two arrays of one length, and writes its row of
// `out`.
unsafe impl Footprint for FewWinners {
    fn fits(&self, memory: &Held) -> bool {
        self.winners.fits(memory)
            && memory.reads(self.keys)
            && self.keys.len == self.winners.sorted.len
    }
}

impl Elementwise for FewWinners {
    const GRAIN: u64 = 256;

    #[inline(always)]
    fn items(&self) -> u64 {
        (self.winners.out.len as u32 / self.winners.samples).into()
    }

    #[inline(always)]
    unsafe fn item(&self, row: u64) {
        let Winners {
            sorted,
            out,
            listed,
            samples,
        } = self.winners;
        let (first, samples) = (row * u64::from(listed), u64::from(samples.get()));
        // SAFETY: a row has at least `samples` classes, and no place past those is read.
        let winner = |place: u64| unsafe {
            let index = first + place.min(samples - 1);
            (!self.keys.read(index), sorted.read(index))
        };
        let (last_key, mut slots) = (winner(samples - 1).0, [EMPTY; NETWORK_SLOTS]);
        let (mut rank, mut score, mut has_ties) = (0, 0, false);
        each_slot(
            #[inline(always)]
            |slot| {
                let place = slot as u64;
                let (key, class) = winner(place);
                // The sort takes the two zeros to be equal.
                let is_tied = key.max(KEY_OF_ZERO) == score;
                (rank, score) = (
                    if is_tied { rank } else { place as u32 },
                    key.max(KEY_OF_ZERO),
                );
                if place < samples {
                    slots[slot] =
                        (u32::from(key == last_key) * GATHERED_LAST) | class << RANK_BITS | rank;
                    has_ties |= is_tied;
                }
            },
        );
        if has_ties {
            // The first sort only puts the classes in the order in which they are gathered.
            bitonic_sort(&mut slots, !RANK);
            bitonic_sort(&mut slots, RANK);
        }
        each_slot(
            #[inline(always)]
            |slot| {
                let place = slot as u64;
                if place < samples {
                    let class = u64::from(slots[slot] >> RANK_BITS) & CLASS_BITS;
                    // SAFETY: the output has `samples` places for each row, and these are this row's.
                    unsafe { out.write(row * samples + place, class as i64) };
                }
            },
        );
    }
}
