//! Equally likely members.
//!
//! Without replacement the result is that of a Fisher-Yates shuffle cut short: step `i` swaps place `i`
//! with a *target* place from `i` on, and yields what the target held. The shuffle is never carried
//! out. Sorting the steps by target shows which earlier step last moved something there, and a short
//! chain of such steps leads back to the member. So the cost follows the samples, not the population.

use super::{Draws, EitherWidth};
use crate::plan::sort::Pairs;
use crate::plan::{Elementwise, Footprint, Held, Span};

/// Equal targets only have to meet, and the sort is fastest on evenly spread keys. This odd factor,
/// 2^64 over the golden ratio, spreads them, and its inverse modulo 2^64 brings them back.
const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;
const UNSPREAD: u64 = 0xF1DE_83E1_9937_733D;
const _: () = assert!(SPREAD.wrapping_mul(UNSPREAD) == 1);

/// Samples with replacement.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct UniformPicks {
    pub draws: Draws,
    pub population: u64,
    pub out: EitherWidth,
}

// SAFETY: the items are `out`'s elements, and nothing else is touched.
unsafe impl Footprint for UniformPicks {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out)
    }
}

impl Elementwise for UniformPicks {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, sample: u64) {
        let member = self.draws.below(sample, self.population);
        // SAFETY: an index below the count is an element of `out`, and this item's alone.
        unsafe { self.out.write_index(sample, member) }
    }
}

/// Writes each step's sort key.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SwapTargets {
    pub draws: Draws,
    pub population: u64,
    pub keys: Span<u64>,
}

// SAFETY: the items are the elements of `keys`, and nothing else is touched.
unsafe impl Footprint for SwapTargets {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.keys)
    }
}

impl Elementwise for SwapTargets {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.keys.len
    }

    #[inline(always)]
    unsafe fn item(&self, step: u64) {
        let target = step + self.draws.below(step, self.population - step);
        // SAFETY: an index below the count is an element of `keys`, and this item's alone.
        unsafe { self.keys.write(step, target.wrapping_mul(SPREAD)) }
    }
}

/// For each place below the number of steps, notes the last step that has it as its target.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LastSwaps {
    /// The steps, sorted by key and then by step.
    pub steps: Pairs,
    /// That step plus one. It starts as zeros.
    pub last: Span<u32>,
}

// SAFETY: there is an item for each step, the next step is read only if there is one, and a target is compared
// with the length of `last`.
unsafe impl Footprint for LastSwaps {
    fn fits(&self, memory: &Held) -> bool {
        self.steps.fits(memory) && memory.writes(self.last) && self.last.len == self.steps.keys.len
    }
}

impl Elementwise for LastSwaps {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.last.len
    }

    #[inline(always)]
    unsafe fn item(&self, rank: u64) {
        // SAFETY: each index is compared with the one length of the spans. Only the last step of a target writes
        // its entry.
        unsafe {
            let step = self.steps.read(rank);
            let target = step.key.wrapping_mul(UNSPREAD);
            let is_last = rank + 1 == self.last.len || self.steps.keys.read(rank + 1) != step.key;
            if is_last && target < self.last.len {
                self.last.write(target, step.index + 1);
            }
        }
    }
}

/// Writes what each step yields. It follows the indices that the sort and [`LastSwaps`] left, so it has
/// no [`Footprint`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SwapResults {
    pub swaps: LastSwaps,
    pub out: EitherWidth,
}

impl Elementwise for SwapResults {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, rank: u64) {
        let LastSwaps { steps, last } = self.swaps;
        // SAFETY: the sort's indices are the steps, each once, and `last` holds only steps. So every index
        // followed is inside the spans.
        unsafe {
            let step = steps.read(rank);
            let mut member = step.key.wrapping_mul(UNSPREAD);
            if rank > 0 && steps.keys.read(rank - 1) == step.key {
                // That step brought what its own place held. Each step on the way has a later place as
                // its target, never its own, so the chain goes strictly down.
                member = steps.indices.read(rank - 1).into();
                while let Some(earlier) = last.read(member).checked_sub(1) {
                    member = earlier.into();
                }
            }
            self.out.write_index(step.index.into(), member);
        }
    }
}
