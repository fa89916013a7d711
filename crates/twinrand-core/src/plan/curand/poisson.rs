//! The host API's two ways of reading a Poisson count from a table.

use bytemuck::{Pod, Zeroable};

use crate::engine::sobol::Word;
use crate::plan::Span;
use crate::transform::Map;

/// One of the equally likely cells of an alias table.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Cell {
    /// Words below this give the cell's own count.
    pub limit: u32,
    /// The count that the other words give.
    pub alias: u32,
}

/// Marsaglia, Tsang and Wang's square histogram.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Alias {
    cells: Span<Cell>,
    first: u32,
    /// `within` times the number of cells, rounded down.
    bias: u32,
}

impl Alias {
    /// A table whose cells stand for the counts from `first` on. A word's uniform is
    /// (word + `within`) / 2^32.
    ///
    /// # Safety
    /// `cells` is not empty, and is live and constant wherever this map is applied.
    pub unsafe fn new(cells: Span<Cell>, first: u32, within: f64) -> Self {
        Self {
            cells,
            first,
            bias: (within * cells.len as f64) as u32,
        }
    }
}

impl Map<u32> for Alias {
    type Out = u32;

    #[inline(always)]
    fn map(&self, word: u32) -> u32 {
        let len = self.cells.len as u32;
        let scaled = u64::from(word) * u64::from(len) + u64::from(self.bias);
        // For a uniform of 1.0 cuRAND reads past its table; this stays in the last cell.
        let index = ((scaled >> 32) as u32).min(len - 1);
        // SAFETY: the index is below the length, and `new` vouches for the cells.
        let cell = unsafe { self.cells.read(index.into()) };
        if word < cell.limit {
            self.first + index
        } else {
            cell.alias
        }
    }
}

/// Inversion of the distribution function, which keeps the order of Sobol points.
///
/// A word's top bits choose a *guide*, which leaves few steps to search (Chen and Asau, 1974).
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Inversion {
    table: Span<u64>,
    first: u32,
}

impl Inversion {
    const GUIDE_BITS: usize = 8;
    const GUIDES: usize = 1 << Self::GUIDE_BITS;

    /// The guides for `steps`, which has the least word of each count, and so starts at 0. A guide's low half
    /// is the step that its least word has reached, and its high half is how many its words may reach.
    pub fn guides<W: Word>(steps: &[u64]) -> [u64; Self::GUIDES] {
        let (shift, mut reached) = (W::BITS - Self::GUIDE_BITS, 0);
        let mut reach = |word: u64| {
            while steps.get(reached + 1).is_some_and(|&step| word >= step) {
                reached += 1;
            }
            reached as u64
        };
        core::array::from_fn(|top| {
            let least = (top as u64) << shift;
            let (first, last) = (reach(least), reach(least | ((1 << shift) - 1)));
            (last - first + 1) << 32 | first
        })
    }

    /// `table` has the [guides](Self::guides) and then the steps, of the counts from `first` on.
    ///
    /// # Safety
    /// It is so, for the words that this map is applied to, and is live and constant wherever that is.
    pub unsafe fn new(table: Span<u64>, first: u32) -> Self {
        Self { table, first }
    }
}

impl<W: Word> Map<W> for Inversion {
    type Out = u32;

    #[inline(always)]
    fn map(&self, word: W) -> u32 {
        let word: u64 = word.into();
        // SAFETY: `new` vouches for the table, and `reached + left` never exceeds the number of steps.
        let read = |place: u32| unsafe { self.table.read(place.into()) };
        let guide = read((word >> (W::BITS - Self::GUIDE_BITS)) as u32);
        let (mut reached, mut left) = (guide as u32, (guide >> 32) as u32);
        while left > 1 {
            let half = left / 2;
            let step = read(Self::GUIDES as u32 + reached + half);
            reached += if word >= step { half } else { 0 };
            left -= half;
        }
        self.first + reached
    }
}
