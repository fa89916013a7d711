//! The two orders of Sobol output, as one.
//!
//! A fill is a number of *rows*, each of which runs through the same points and gives `width`
//! neighbouring dimensions of each. cuRAND's order has a row of width 1 for every dimension; the
//! interleaved order has one row that is as wide as a point.

use core::num::NonZeroU32;

use crate::engine::sobol::Word;
use crate::plan::{Footprint, Held, Span};
use crate::transform::Transform;

/// A Sobol sequence in some number of dimensions.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Directions<W> {
    /// Every dimension's direction number 0, then number 1, and so on. The shifts come last. After that it is
    /// all there again, a dimension at a time, so that a row of one dimension finds its numbers together.
    pub table: Span<W>,
    pub dimensions: u32,
}

impl<W: Word> Directions<W> {
    /// Where the shifts stand among the direction numbers.
    pub const SHIFT: usize = W::BITS;
    /// A dimension's direction numbers and its shift.
    pub const NUMBERS: usize = Self::SHIFT + 1;

    /// The copy that suits rows of this width.
    pub fn for_rows_of(&self, width: u32) -> Numbers<W> {
        let len = self.table.len / 2;
        let (start, steps) = match width {
            1 => (len, [1, Self::NUMBERS as u32]),
            _ => (0, [self.dimensions, 1]),
        };
        Numbers {
            table: self.table.part(start, len),
            steps,
        }
    }
}

/// One copy of the [`Directions`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Numbers<W> {
    table: Span<W>,
    /// From a number to the next, and from a dimension to the next.
    steps: [u32; 2],
}

impl<W: Word> Numbers<W> {
    /// # Safety
    /// The table is live, `number` is at most [`Directions::SHIFT`], and the dimension exists.
    #[inline(always)]
    pub unsafe fn get(&self, number: usize, dimension: u32) -> W {
        let place = number as u32 * self.steps[0] + dimension * self.steps[1];
        // SAFETY: the table has `NUMBERS` for each dimension, in the order that `steps` describes.
        unsafe { self.table.read(place.into()) }
    }
}

/// `out` is not empty, and receives the values from `start` on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SobolFill<W, T: Transform> {
    pub directions: Directions<W>,
    pub width: NonZeroU32,
    /// The index of each row's first point, and how many it has.
    pub offset: u64,
    pub points: u64,
    pub start: u64,
    pub out: Span<T::Value>,
    pub transform: T,
}

// SAFETY: the window ends within the points of `dimensions` dimensions, each of which has all its numbers in both
// copies of the table. Stores are clipped to `out`.
unsafe impl<W: Word, T: Transform> Footprint for SobolFill<W, T> {
    fn fits(&self, memory: &Held) -> bool {
        let Directions { table, dimensions } = self.directions;
        let values = self.points.saturating_mul(dimensions.into());
        memory.reads(table)
            && table.len == 2 * Directions::<W>::NUMBERS as u64 * u64::from(dimensions)
            && [1, dimensions].contains(&self.width.get())
            && memory.writes(self.out)
            && self
                .start
                .checked_add(self.out.len)
                .is_some_and(|end| end <= values)
    }
}

/// A fill as a GPU runs it. A thread takes one vector of a row, and then moves on by a power of two
/// of points, which keeps its dimensions and changes two direction numbers in each.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct InStrides<W, T: Transform> {
    pub fill: SobolFill<W, T>,
    pub numbers: Numbers<W>,
    /// At least 2, so that a stride is whole vectors.
    pub stride_log2: u32,
    /// The row, the point and the place in that point of `out[0]`.
    pub first_row: u32,
    pub first_point: u64,
    pub first_column: u32,
}

impl<W, T: Transform> InStrides<W, T> {
    /// The values of a vector.
    pub const VECTOR: usize = if size_of::<T::Value>() == 8 { 2 } else { 4 };
}
