//! The [grid-stride order](super::grid), for the elements of a [`Walk`].
//!
//! A Philox block serves the same place in four rows. A walk may have just one of those elements, and then
//! pays a whole block for it. But if a row is a whole number of the walk's outermost steps, as for a shard
//! by columns of most layers, the walk has the same places in every row. So the work is cut into *strands*:
//! one lane's elements in consecutive rows, which share their blocks.

use core::ops::Range;

use super::grid::{round_rows, round_words};
use super::key::KeySource;
use crate::plan::index_map::Divisor;
use crate::plan::walk::Walk;
use crate::plan::{Elementwise, Footprint, Held, Span, unrolled};
use crate::transform::Transform;

/// The most rows in a strand. They spread the cost of finding it, and leave a GPU enough strands.
pub const STRAND_ROWS: u64 = u32::BITS as u64;
/// Strands are cut at multiples of this many rows, so that no round is in two.
const LONGEST_ROUND: u64 = 4;

pub struct Strand {
    pub lane: u32,
    /// It may be empty.
    pub rows: Range<u64>,
    /// Of the first row's element, in the output.
    pub place: u64,
}

/// The strands of a walk's elements within one launch of the original.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Strands {
    walk: Walk,
    /// The first of the walk's elements that is in the launch, and the launch's first index.
    first: u64,
    launch_start: u64,
    threads: Divisor,
    /// After this many elements the walk is at the same place of the next row, or has ended.
    period: Divisor,
    /// The whole periods, and the elements after them.
    periods: u64,
    rest: u64,
    /// From one row's element of a strand to the next, in the output.
    pub row_step: u64,
    pub count: u64,
}

impl Strands {
    /// For a launch of `threads` threads over these indices, unless the walk has none of them.
    pub fn new(walk: &Walk, launch: Range<u64>, threads: u32) -> Option<Self> {
        let first = walk.elements_before(launch.start);
        let len = walk.elements_before(launch.end) - first;
        let (threads, (extent, step)) = (u64::from(threads), walk.axes().last()?);
        let (period, row_step) = if threads.is_multiple_of(step.index) {
            let steps = (threads / step.index).min(extent);
            (len.min(walk.len / extent * steps), steps * step.places[0])
        } else {
            (len, 0)
        };
        (len > 0).then(|| Self {
            walk: *walk,
            first,
            launch_start: launch.start,
            threads: Divisor::new(threads),
            period: Divisor::new(period),
            periods: len / period,
            rest: len % period,
            row_step,
            count: period * (len.div_ceil(period) + LONGEST_ROUND - 1).div_ceil(STRAND_ROWS),
        })
    }

    /// About how many elements a strand has.
    pub fn usual_len(&self) -> u64 {
        self.periods.min(STRAND_ROWS)
    }

    #[inline(always)]
    pub fn at(&self, number: u64) -> Strand {
        let (cut, element) = self.period.divide(number);
        let spot = self.walk.at(self.first + element);
        let (top, lane) = self.threads.divide(spot.index - self.launch_start);
        let bottom = top + self.periods + u64::from(element < self.rest);
        let start = top - top % LONGEST_ROUND + cut * STRAND_ROWS;
        let rows = start.max(top)..bottom.min(start + STRAND_ROWS);
        Strand {
            lane: lane as u32,
            place: spot.places[0] + (rows.start - top) * self.row_step,
            rows,
        }
    }

    /// How many strands from `number` on, which is in `lane`, have the same rows and are evenly spaced; and
    /// that spacing in lanes and in the output.
    pub fn alike(&self, number: u64, lane: u32) -> (u64, [u64; 2]) {
        let element = self.period.divide(number).1;
        let (run, step) = self.walk.run_from(self.first + element);
        let end = if element < self.rest {
            self.rest
        } else {
            self.period.value
        };
        let in_row = (self.threads.value - u64::from(lane)).div_ceil(step.index.max(1));
        (
            run.min(end - element).min(in_row),
            [step.index, step.places[0]],
        )
    }
}

/// Fills the elements of some [`Strands`]. The key's offset is a multiple of 4.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct StrandFill<T: Transform> {
    pub key: KeySource,
    pub strands: Strands,
    pub out: Span<T::Value>,
    pub transform: T,
}

// SAFETY: a strand has only elements of the walk, whose places are all inside `out`.
unsafe impl<T: Transform> Footprint for StrandFill<T> {
    fn fits(&self, memory: &Held) -> bool {
        self.key.fits(memory)
            && memory.writes(self.out)
            && self.strands.walk.is_within(&[self.out.len])
    }
}

impl<T: Transform> StrandFill<T> {
    /// Stores the rows of a round that have a bit in `wanted`, and returns the place after the round's last.
    ///
    /// # Safety
    /// `to` is the place of the round's first row, and those of the wanted rows may be written.
    #[inline(always)]
    unsafe fn store_round(
        &self,
        words: &[u32; 4],
        wanted: u32,
        mut to: *mut T::Value,
    ) -> *mut T::Value {
        let mut values = [T::Value::default(); 4];
        self.transform.apply_block(words, &mut values);
        unrolled(
            round_rows::<T>(),
            #[inline(always)]
            |row| {
                if wanted >> row & 1 != 0 {
                    // SAFETY: `to` has moved on a step for each row, and this row is a wanted one.
                    unsafe { to.write(values[row]) };
                }
                to = to.wrapping_add(self.strands.row_step as usize);
            },
        );
        to
    }
}

impl<T: Transform> Elementwise for StrandFill<T> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.strands.count
    }

    #[inline(always)]
    unsafe fn item(&self, number: u64) {
        let Strand { lane, rows, place } = self.strands.at(number);
        if rows.is_empty() {
            return;
        }
        // SAFETY: a resident key is part of the plan's memory, and nothing writes it meanwhile.
        let (key, round_rows) = (unsafe { self.key.get() }, round_rows::<T>() as u64);
        let (skipped, step) = (rows.start % round_rows, self.strands.row_step as usize);
        let mut to = self.out.at(place).wrapping_sub(skipped as usize * step);
        let mut block = key.block(rows.start / round_rows);
        // A bit for each of the strand's rows, counted from the start of the round.
        let mut wanted = u32::MAX >> (STRAND_ROWS - (rows.end - rows.start)) << skipped;
        // Most strands are whole. Their rounds test nothing, and share the work on the counter's high word.
        let low_end = (block as u32).checked_add((STRAND_ROWS / round_rows) as u32);
        if let (u32::MAX, Some(low_end)) = (wanted, low_end) {
            for low in block as u32..low_end {
                let words = round_words::<false>(key, lane, block >> 32 << 32 | u64::from(low));
                // SAFETY: the strand has every row of these rounds, and each element is in one strand.
                to = unsafe { self.store_round(&words, u32::MAX, to) };
            }
            return;
        }
        while wanted != 0 {
            // SAFETY: `wanted` has only the strand's own rows, and each element is in one strand.
            to = unsafe { self.store_round(&round_words::<false>(key, lane, block), wanted, to) };
            (wanted, block) = (wanted >> round_rows, block + 1);
        }
    }
}
