//! The [grid-stride order](super::grid), for the elements of a [`Walk`].
//!
//! A Philox block serves the same place in four rows. A walk may have just one of those elements, and then
//! pays a whole block for it. But if a row is a whole number of the walk's outermost steps, as for a shard
//! by columns of most layers, the walk has the same places in every row. So the work is cut into *strands*:
//! one lane's elements in consecutive rows, which share their blocks. Where each strand is one element, a GPU's
//! thread takes many of them, and finds each from the last with a [`Cursor`].

use core::hint::select_unpredictable;
use core::ops::Range;

use super::grid::{round_rows, round_words};
use super::key::{Key, KeySource};
use crate::plan::index_map::Divisor;
use crate::plan::walk::{Spot, Walk};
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
    /// A strand has an element in every `1 << skips` rows.
    skips: u32,
    /// From one element of a strand to the next, in the output.
    pub row_step: u64,
    pub count: u64,
}

impl Strands {
    /// For a launch of `threads` threads over these indices, unless the walk has none of them.
    pub fn new(walk: &Walk, launch: Range<u64>, threads: u32) -> Option<Self> {
        let first = walk.elements_before(launch.start);
        let len = walk.elements_before(launch.end) - first;
        let threads = Divisor::new(threads.into());
        (len > 0).then(|| Self::cut(walk, (first, len), launch.start, threads, 0))
    }

    /// The same elements as strands in every other row, if only those would share blocks.
    pub fn or_in_every_other_row(&self) -> Self {
        let (elements, walk) = ((self.first, self.len()), &self.walk);
        let sparse = Self::cut(walk, elements, self.launch_start, self.threads, 1);
        if self.row_step == 0 && sparse.row_step != 0 {
            sparse
        } else {
            *self
        }
    }

    fn cut(
        walk: &Walk,
        (first, len): (u64, u64),
        launch_start: u64,
        threads: Divisor,
        skips: u32,
    ) -> Self {
        let (extent, step) = walk.axes().last().expect("a walk has an axis");
        let (period, row_step) = if (threads.value << skips).is_multiple_of(step.index) {
            let steps = ((threads.value << skips) / step.index).min(extent);
            (len.min(walk.len / extent * steps), steps * step.places[0])
        } else {
            (len, 0)
        };
        let rows = (len.div_ceil(period) << skips) + LONGEST_ROUND - 1;
        Self {
            walk: *walk,
            first,
            launch_start,
            threads,
            period: Divisor::new(period),
            periods: len / period,
            rest: len % period,
            skips,
            row_step,
            count: period * rows.div_ceil(STRAND_ROWS),
        }
    }

    /// The elements of all strands, of which there is at least one.
    #[allow(clippy::len_without_is_empty)]
    #[inline(always)]
    pub fn len(&self) -> u64 {
        self.periods * self.period.value + self.rest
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
        let bottom = top + ((self.periods + u64::from(element < self.rest)) << self.skips);
        let start = top - top % LONGEST_ROUND + cut * STRAND_ROWS;
        let rows = (start + top % (1 << self.skips)).max(top)..bottom.min(start + STRAND_ROWS);
        Strand {
            lane: lane as u32,
            place: spot.places[0] + ((rows.start - top) >> self.skips) * self.row_step,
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

/// The elements from one of a GPU thread's to its next. With a warp's width, a warp's stores are neighbours.
pub const HOP: u32 = 32;

/// An element's lane and row in the original's launch and its place in the output, or a move of those.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Cursor {
    pub lane: u32,
    pub row: u32,
    pub place: u64,
    /// The elements from this one to the end of the walk's fastest axis.
    run: u32,
}

/// How [`HOP`] elements move a cursor within the walk's two fastest axes, with no division.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Hops {
    /// The part of a hop that is along the fastest axis.
    along: u32,
    threads: u32,
    plain: Cursor,
    /// For a hop that passes the end of that axis once more.
    carrying: Cursor,
    /// The elements of the two axes.
    plane: Divisor,
}

impl Cursor {
    #[inline(always)]
    pub fn hop(&mut self, hops: &Hops) {
        let by = select_unpredictable(self.run > hops.along, hops.plain, hops.carrying);
        let wraps = self.lane + by.lane >= hops.threads;
        *self = Self {
            lane: self.lane + by.lane - if wraps { hops.threads } else { 0 },
            row: self.row.wrapping_add(by.row).wrapping_add(wraps.into()),
            place: self.place.wrapping_add(by.place),
            run: self.run.wrapping_add(by.run),
        };
    }
}

impl Strands {
    /// A longer axis is taken to be so long. No thread's hops come near it.
    const LONGEST_RUN: u64 = 1 << 31;

    pub fn hops(&self) -> Hops {
        let mut axes = self.walk.axes().chain([(1, Spot::default()); 2]);
        let [(extent, step), (runs, next_run)] = [(); 2].map(|()| axes.next().unwrap_or_default());
        let (across, along) = (u64::from(HOP) / extent, u64::from(HOP) % extent);
        let hop = |carry: u64| {
            let total = |step: u64, next_run: u64| {
                let forth = along.wrapping_sub(carry * extent).wrapping_mul(step);
                forth.wrapping_add((across + carry).wrapping_mul(next_run))
            };
            let index = total(step.index, next_run.index);
            Cursor {
                lane: (index % self.threads.value) as u32,
                row: (index / self.threads.value) as u32,
                place: total(step.places[0], next_run.places[0]),
                run: (carry * extent.min(Self::LONGEST_RUN)).wrapping_sub(along) as u32,
            }
        };
        Hops {
            along: along as u32,
            threads: self.threads.value as u32,
            plain: hop(0),
            carrying: hop(1),
            plane: Divisor::new(extent * runs),
        }
    }

    /// The cursor at one of the launch's elements, and how many elements from there on its hops can reach.
    #[inline(always)]
    pub fn cursor(&self, element: u32, hops: &Hops) -> (Cursor, u32) {
        let element = self.first + u64::from(element);
        let spot = self.walk.at(element);
        let (row, lane) = self.threads.divide(spot.index - self.launch_start);
        let cursor = Cursor {
            lane: lane as u32,
            row: row as u32,
            place: spot.places[0],
            run: self.walk.run_from(element).0.min(Self::LONGEST_RUN) as u32,
        };
        let reach = hops.plane.value - hops.plane.divide(element).1;
        (cursor, reach.min(Self::LONGEST_RUN) as u32)
    }
}

/// A [`StrandFill`] as its kernel gets it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Walking<T: Transform> {
    pub fill: StrandFill<T>,
    /// The elements that a thread takes by hops, or zero if it takes strands.
    pub turns: u32,
    pub hops: Hops,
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
    #[inline(always)]
    fn draw(&self, key: Key, lane: u32, block: u64) -> [T::Value; 4] {
        const { assert!(round_rows::<T>() > 1, "a round has even and odd rows") };
        let mut values = [T::Value::default(); 4];
        self.transform
            .apply_block(&round_words::<false>(key, lane, block), &mut values);
        values
    }

    /// Stores a whole strand, with an element in every `EVERY` rows from row `phase` of the first round on. Its rounds
    /// test nothing, and share the work on the counter's high word.
    ///
    /// # Safety
    /// `to` is the place of the strand's first element, and its blocks have one high word.
    #[inline(always)]
    unsafe fn store_whole<const EVERY: usize>(
        &self,
        key: Key,
        (lane, block, phase): (u32, u64, u64),
        mut to: *mut T::Value,
    ) {
        for low in block as u32..block as u32 + STRAND_ROWS as u32 / round_rows::<T>() as u32 {
            let values = self.draw(key, lane, block >> 32 << 32 | u64::from(low));
            unrolled(
                round_rows::<T>() / EVERY,
                #[inline(always)]
                |member| {
                    let [even, odd] = [values[member * EVERY], values[(member + 1) * EVERY - 1]];
                    // SAFETY: `to` has moved on a step for each of the strand's elements.
                    unsafe { to.write(select_unpredictable(phase == 0, even, odd)) };
                    to = to.wrapping_add(self.strands.row_step as usize);
                },
            );
        }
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
        let (phase, mut block) = (rows.start % round_rows, key.block(rows.start / round_rows));
        let (mut to, len, is_sparse) = (
            self.out.at(place),
            rows.end - rows.start,
            self.strands.skips > 0,
        );
        let carries = (block as u32)
            .checked_add((STRAND_ROWS / round_rows) as u32)
            .is_none();
        // SAFETY: each element is in one strand. A whole one has all its rows, and `wanted` only the strand's own.
        unsafe {
            if len == STRAND_ROWS && !is_sparse && !carries {
                return self.store_whole::<1>(key, (lane, block, phase), to);
            }
            if len >= STRAND_ROWS - 1 && is_sparse && !carries {
                return self.store_whole::<2>(key, (lane, block, phase), to);
            }
            // A bit for each of the strand's rows, counted from the start of the round.
            let pattern = if is_sparse { u32::MAX / 3 } else { u32::MAX };
            let mut wanted = (pattern & u32::MAX >> (STRAND_ROWS - len)) << phase;
            // Where only every other row is wanted, an even row and the next have one place between them.
            let step = self.strands.row_step as usize;
            let steps = [if is_sparse { 0 } else { step }, step];
            to = to.wrapping_sub((phase >> self.strands.skips) as usize * step);
            while wanted != 0 {
                let values = self.draw(key, lane, block);
                unrolled(
                    round_rows as usize,
                    #[inline(always)]
                    |row| {
                        if wanted >> row & 1 != 0 {
                            to.write(values[row]);
                        }
                        to = to.wrapping_add(steps[row % 2]);
                    },
                );
                (wanted, block) = (wanted >> round_rows, block + 1);
            }
        }
    }
}
