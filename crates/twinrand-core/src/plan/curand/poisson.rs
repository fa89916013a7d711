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
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Inversion {
    steps: Span<u64>,
    first: u32,
}

impl Inversion {
    /// `steps` has the least word of each count from `first` on, so it starts at 0.
    ///
    /// # Safety
    /// `steps` is not empty, and is live and constant wherever this map is applied.
    pub unsafe fn new(steps: Span<u64>, first: u32) -> Self {
        Self { steps, first }
    }
}

impl<W: Word> Map<W> for Inversion {
    type Out = u32;

    #[inline(always)]
    fn map(&self, word: W) -> u32 {
        let (mut reached, mut left) = (0, self.steps.len as u32);
        while left > 1 {
            let half = left / 2;
            // SAFETY: `reached + left` never exceeds the length, and `new` vouches for the steps.
            let step = unsafe { self.steps.read((reached + half).into()) };
            reached += if word.into() >= step { half } else { 0 };
            left -= half;
        }
        self.first + reached
    }
}
