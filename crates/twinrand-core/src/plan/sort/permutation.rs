//! The steps before and after the sort of a random permutation.

use super::Pairs;
use crate::engine::{Engine, Philox};
use crate::plan::any_span::AnySpan;
use crate::plan::order::key::{Key, KeySource};
use crate::plan::order::sequence::Value;
use crate::plan::{Elementwise, Footprint, Held, Span, unrolled};

/// Sort keys from the start of each element's own subsequence.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DrawKeys {
    pub key: Key,
    pub out: Span<u64>,
    /// Two words, the first on top, instead of one.
    pub wide: bool,
}

// SAFETY: the items are `out`'s elements, and nothing else is touched.
unsafe impl Footprint for DrawKeys {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out)
    }
}

impl Elementwise for DrawKeys {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        let [first, second, ..] = Philox::block(self.key.seed, index, self.key.offset / 4);
        let both = u64::from(first) << 32 | u64::from(second);
        // SAFETY: an index below the count is an element of `out`, and this item's alone.
        unsafe {
            self.out
                .write(index, if self.wide { both } else { first.into() })
        }
    }
}

/// Writes sorted indices out, after a Fisher-Yates shuffle of each run of equal keys. A stable sort
/// alone would favour ascending runs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BreakTies {
    pub sorted: Pairs,
    /// A run that starts at place `s` draws from subsequence `s`.
    pub key: KeySource,
    pub out: AnySpan,
    /// Only runs that start in this half-open range of places are shuffled.
    pub shuffled: [u64; 2],
    /// The bits of a word that choose a swap.
    pub word_mask: u32,
}

// SAFETY: runs are found within the keys, which are as many as the indices and the elements of `out`. An index is
// only copied, never followed.
unsafe impl Footprint for BreakTies {
    fn fits(&self, memory: &Held) -> bool {
        self.sorted.fits(memory)
            && self.key.fits(memory)
            && memory.writes(self.out)
            && self.out.len == self.sorted.keys.len
    }
}

impl BreakTies {
    /// # Safety
    /// The plan's memory is live, and the places `start..end` are this thread's alone.
    #[inline(always)]
    unsafe fn shuffle(&self, start: u64, end: u64) {
        let indices = self.sorted.indices;
        // SAFETY: the key is the plan's, and both places of each swap are in `start..end`.
        unsafe {
            let key = self.key.get();
            let mut engine = Philox::new(key.seed, start, key.offset);
            for last in (1..(end - start) as u32).rev() {
                let other = (engine.step() & self.word_mask) % last.saturating_add(1);
                indices
                    .at(start + u64::from(last))
                    .swap(indices.at(start + u64::from(other)));
            }
        }
    }
}

impl Elementwise for BreakTies {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    /// The first place of a run does the whole run.
    #[inline(always)]
    unsafe fn item(&self, start: u64) {
        let Pairs { keys, indices } = self.sorted;
        // SAFETY: places stay below the spans' one length. Keys are only read, and each run's indices have one
        // thread.
        unsafe {
            let key = keys.read(start);
            if start > 0 && keys.read(start - 1) == key {
                return;
            }
            let mut end = start + 1;
            while end < keys.len && keys.read(end) == key {
                end += 1;
            }
            if end > start + 1 && (self.shuffled[0]..self.shuffled[1]).contains(&start) {
                self.shuffle(start, end);
            }
            for place in start..end {
                i64::from(indices.read(place)).store(self.out, place);
            }
        }
    }

    /// Nearly every key is alone in its run. Reading several of those before writing any overlaps the waits
    /// for memory.
    #[inline(always)]
    unsafe fn items_from(&self, mut first: u64, step: u64) {
        const BATCH: usize = 4;
        let Pairs { keys, indices } = self.sorted;
        // SAFETY: places are clamped to the keys, and one past the end is never alone. A lone key's index is no
        // other thread's.
        unsafe {
            while first < keys.len {
                let place = |turn: usize| first + turn as u64 * step;
                // At either end a key meets itself, so it does not count as alone.
                let key = |place: u64| keys.read(place.min(keys.len - 1));
                let mut alone = 0u32;
                unrolled(BATCH, |turn| {
                    let at = place(turn);
                    let differs = (key(at) != key(at.saturating_sub(1))) & (key(at) != key(at + 1));
                    alone |= u32::from(differs) << turn;
                });
                let mut lone = [0u32; BATCH];
                unrolled(BATCH, |turn| {
                    if alone >> turn & 1 == 1 {
                        lone[turn] = indices.read(place(turn));
                    }
                });
                for turn in 0..BATCH {
                    if alone >> turn & 1 == 1 {
                        i64::from(lone[0]).store(self.out, place(turn));
                    } else if place(turn) < keys.len {
                        self.item(place(turn));
                    }
                    // Shifting, where indexing would move the array out of the registers.
                    lone = [lone[1], lone[2], lone[3], 0];
                }
                first = place(BATCH);
            }
        }
    }
}
