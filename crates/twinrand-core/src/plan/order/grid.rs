//! The grid-stride order of PyTorch's and Paddle's fills.
//!
//! The output is cut into *rows* of one element for each of the original launch's threads. Thread `t`
//! has Philox subsequence `t`. In each *round* it draws four words, whose values go to place `t` of
//! consecutive rows.

use core::ops::Range;

use super::key::{Key, KeySource};
use crate::engine::Philox;
use crate::plan::walk::Walked;
use crate::plan::{Elementwise, Footprint, Held, Span};
use crate::transform::Transform;

/// The rows that one round fills.
#[inline(always)]
pub const fn round_rows<T: Transform>() -> usize {
    const { assert!(matches!((T::WORDS, T::VALUES), (1 | 2 | 4, 1 | 2))) };
    4 / T::WORDS * T::VALUES
}

/// The four words that `thread` draws from block `index` on: [`Key::block`] of the round. They straddle
/// two blocks unless the offset is a multiple of 4, which `ANY_OFFSET = false` takes for granted.
#[inline(always)]
pub fn round_words<const ANY_OFFSET: bool>(key: Key, thread: u32, index: u64) -> [u32; 4] {
    let [a, b, c, d] = Philox::block(key.seed, thread.into(), index);
    if !ANY_OFFSET || key.offset.is_multiple_of(4) {
        return [a, b, c, d];
    }
    let [e, f, g, _] = Philox::block(key.seed, thread.into(), index + 1);
    match key.offset % 4 {
        1 => [b, c, d, e],
        2 => [c, d, e, f],
        _ => [d, e, f, g],
    }
}

/// Those of a round's words that make a row's value, moved to the front.
#[inline(always)]
pub fn of_row<T: Transform>([a, b, c, d]: [u32; 4], row: u32) -> [u32; 4] {
    let first = row / T::VALUES as u32 * T::WORDS as u32;
    let [even, odd] = if first & 2 == 0 { [a, b] } else { [c, d] };
    [if first & 1 == 0 { even } else { odd }, odd, c, d]
}

/// The words of a thread's value in one row, for the price of a whole block.
#[inline(always)]
pub fn row_words<T: Transform>(key: Key, thread: u32, row: u32) -> [u32; 4] {
    let block = key.block((row / round_rows::<T>() as u32).into());
    of_row::<T>(round_words::<false>(key, thread, block), row)
}

/// Whether rows of this length are whole tiles and whole vectors, as both back ends take for granted.
fn is_launch_size(threads: u32) -> bool {
    threads.is_multiple_of(256) && threads <= 1 << 30
}

/// Fills `out` with the elements from `start` on of a launch of `threads` threads.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GridFill<T: Transform, const ANY_OFFSET: bool = false> {
    pub key: KeySource,
    /// A multiple of 256, and at most 2^30.
    pub threads: u32,
    pub start: u64,
    pub out: Span<T::Value>,
    pub transform: T,
}

// SAFETY: the back ends clip each row to `out`, and a GPU's vectors are aligned in every row since `threads` is a
// multiple of 256.
unsafe impl<T: Transform, const ANY_OFFSET: bool> Footprint for GridFill<T, ANY_OFFSET> {
    fn fits(&self, memory: &Held) -> bool {
        self.key.fits(memory) && memory.writes(self.out) && is_launch_size(self.threads)
    }
}

impl<T: Transform, const ANY_OFFSET: bool> GridFill<T, ANY_OFFSET> {
    /// The neighbouring subsequences that a GPU thread runs, to store their values as one vector.
    pub const VECTOR: usize = if size_of::<T::Value>() > 4 { 2 } else { 4 };

    /// The work in columns of `width` elements.
    pub fn cover(&self, width: u32, skew: u32) -> Cover {
        let window = self.start..self.start + self.out.len;
        Cover::new(window, self.threads.into(), round_rows::<T>(), width, skew)
    }
}

/// A function of a tensor's element and one word.
pub trait Zip: Copy + Send + Sync {
    type In: Copy + Default + Send + Sync;
    type Out: Copy + Default + Send + Sync;
    /// Whether the offset may be no multiple of 4. The width is then 4.
    const ANY_OFFSET: bool = false;

    /// The result, and the element of the mask.
    fn zip(&self, input: Self::In, word: u32) -> (Self::Out, bool);
}

/// Gives each element of `input` a word, in the order of a kernel whose threads each take `width`
/// neighbouring elements at a time. The spans hold the elements from `start` on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GridZip<Z: Zip> {
    pub key: KeySource,
    pub threads: u32,
    /// With 1 the order is [`GridFill`]'s. With 2, 4 or 8 a round is one row, for which a thread uses
    /// half a block, a block, or two blocks.
    pub width: u32,
    /// Whether a width of 2 gives the other half of the block to a second row of the round.
    pub whole_blocks: bool,
    pub start: u64,
    pub input: Span<Z::In>,
    /// As long as `input`.
    pub out: Span<Z::Out>,
    /// As long as `input`, or empty.
    pub mask: Span<u8>,
    pub zip: Z,
}

// SAFETY: the back ends clip each row to the one length of the spans, and skip a mask that is empty.
unsafe impl<Z: Zip> Footprint for GridZip<Z> {
    fn fits(&self, memory: &Held) -> bool {
        let len = self.input.len;
        self.key.fits(memory)
            && memory.reads(self.input)
            && memory.writes(self.out)
            && memory.writes(self.mask)
            && self.out.len == len
            && [0, len].contains(&self.mask.len)
            && self.is_launch()
    }
}

impl<Z: Zip> GridZip<Z> {
    fn is_launch(&self) -> bool {
        is_launch_size(self.threads) && matches!(self.width, 1 | 2 | 4 | 8)
    }

    #[inline(always)]
    pub fn row_len(&self) -> u64 {
        u64::from(self.threads) * u64::from(self.width)
    }

    #[inline(always)]
    pub fn round_rows(&self) -> usize {
        match self.width {
            1 => 4,
            2 if self.whole_blocks => 2,
            _ => 1,
        }
    }

    /// The blocks that a thread draws in a round.
    #[inline(always)]
    pub fn round_blocks(&self) -> u32 {
        self.width.div_ceil(4)
    }

    /// The lane that serves element `index`, and which of its words from the key's offset on.
    #[inline(always)]
    fn word_of(&self, index: u64) -> (u64, u64) {
        let (vector, member) = (
            index >> self.width.trailing_zeros(),
            index & u64::from(self.width - 1),
        );
        let threads = u64::from(self.threads.max(1));
        let row_words = 4 * self.round_blocks() / self.round_rows() as u32;
        (
            vector % threads,
            vector / threads * u64::from(row_words) + member,
        )
    }

    /// The work in columns of `width` elements.
    pub fn cover(&self, width: u32) -> Cover {
        let window = self.start..self.start + self.out.len;
        Cover::new(window, self.row_len(), self.round_rows(), width, 0)
    }
}

/// The rounds and the columns that a window of a fill touches. A *column* is the share of a row that one
/// of our workers takes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cover {
    pub first_round: u64,
    pub rounds: u64,
    /// How far before the row column 0 begins, so that the others are aligned in memory.
    pub skew: u32,
    /// How many columns are touched. They may wrap around the end of the row.
    pub columns: u32,
    first_column: u32,
    row_columns: u32,
}

impl Cover {
    pub(crate) fn new(
        window: Range<u64>,
        row_len: u64,
        round_rows: usize,
        width: u32,
        skew: u32,
    ) -> Self {
        let (round_len, width) = (row_len * round_rows as u64, u64::from(width));
        let (len, lead) = (window.end - window.start, u64::from(skew));
        let row_columns = (row_len + lead).div_ceil(width);
        let first_round = window.start / round_len;
        Self {
            first_round,
            rounds: window.end.div_ceil(round_len) - first_round,
            skew,
            // Both ends of the window may cut a column, and so may the end of the row.
            columns: row_columns.min(len.div_ceil(width) + 2) as u32,
            first_column: ((window.start % row_len + lead) / width) as u32,
            row_columns: row_columns as u32,
        }
    }

    /// Whether the columns of `workers` are neighbours, with no end of the row among them.
    #[inline(always)]
    pub fn is_run(&self, workers: &Range<u32>) -> bool {
        workers.end <= self.columns && self.column(workers.start) <= self.column(workers.end - 1)
    }

    /// The column of worker `index`, which is below [`columns`](Self::columns).
    #[inline(always)]
    pub fn column(&self, index: u32) -> u32 {
        let before_the_end = self.row_columns - self.first_column;
        if index < before_the_end {
            self.first_column + index
        } else {
            index - before_the_end
        }
    }
}

/// A plan as its kernel gets it: a thread along x for each column, and a block along y for each
/// `thread_rounds` rounds.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Covered<P> {
    pub plan: P,
    pub cover: Cover,
    pub thread_rounds: u32,
}

/// The walk is over the output, the input and the mask.
// SAFETY: every place of the walk is inside its tensor, and a mask that is empty is skipped.
unsafe impl<Z: Zip> Footprint for Walked<GridZip<Z>> {
    fn fits(&self, memory: &Held) -> bool {
        let GridZip {
            key,
            out,
            input,
            mask,
            ..
        } = self.plan;
        let mask_len = if mask.len == 0 { u64::MAX } else { mask.len };
        key.fits(memory)
            && memory.writes(out)
            && memory.reads(input)
            && memory.writes(mask)
            && self.walk.is_within(&[out.len, input.len, mask_len])
            && self.plan.is_launch()
    }
}

impl<Z: Zip> Elementwise for Walked<GridZip<Z>> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.walk.len
    }

    #[inline(always)]
    unsafe fn item(&self, element: u64) {
        let (plan, spot) = (&self.plan, self.walk.at(element));
        let (lane, position) = plan.word_of(spot.index);
        let [out, input, mask] = spot.places;
        // SAFETY: the footprint found each place inside its span, and no two elements share one in an output.
        unsafe {
            let key = plan.key.get();
            let position = position + if Z::ANY_OFFSET { key.offset % 4 } else { 0 };
            let [a, b, c, d] = Philox::block(key.seed, lane, key.block(position / 4));
            let [even, odd] = if position & 2 == 0 { [a, b] } else { [c, d] };
            let word = if position & 1 == 0 { even } else { odd };
            let (value, kept) = plan.zip.zip(plan.input.read(input), word);
            plan.out.write(out, value);
            if plan.mask.len > 0 {
                plan.mask.write(mask, kept.into());
            }
        }
    }
}
