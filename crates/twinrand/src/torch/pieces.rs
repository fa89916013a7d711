//! How PyTorch launches a fill: whole, or in pieces whose byte offsets fit 32 bits.

use std::ops::Range;

use crate::{Card, Result};

/// The launches of one kind of fill on one card.
#[derive(Clone, Copy)]
pub(super) struct Launches {
    card: Card,
    /// The most elements in a launch.
    longest: u64,
    round_rows: u64,
}

/// One launch.
pub(super) struct Piece {
    pub elements: Range<u64>,
    /// The words that the fill has reserved before it.
    pub ahead: u64,
}

impl Launches {
    pub fn new(card: Card, element_size: usize, round_rows: usize) -> Self {
        Self {
            card,
            longest: (i32::MAX as u64 - 1) / element_size as u64 + 1,
            round_rows: round_rows as u64,
        }
    }

    /// The words that one launch over `len` elements reserves.
    fn launch_words(self, len: u64) -> u64 {
        4 * len.div_ceil(self.round_rows * u64::from(self.card.threads_for(len)))
    }

    /// Calls `launch` for each piece of a fill of `total` elements that has a part in `window`. Returns
    /// the words that the whole fill reserves.
    pub fn run(
        self,
        total: u64,
        window: &Range<u64>,
        launch: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<u64> {
        // PyTorch reserves for the whole before it finds that it has to split.
        let ahead = if total > self.longest {
            self.launch_words(total)
        } else {
            0
        };
        self.visit(0..total, ahead, window, launch)?;
        Ok(ahead + self.pieces_words(total)[0])
    }

    fn visit(
        self,
        elements: Range<u64>,
        ahead: u64,
        window: &Range<u64>,
        launch: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        let Range { start, end } = elements;
        if start.max(window.start) >= end.min(window.end) {
            return Ok(());
        }
        if end - start <= self.longest {
            return launch(Piece { elements, ahead });
        }
        let half = (end - start) / 2;
        self.visit(start..start + half, ahead, window, launch)?;
        let ahead = ahead + self.pieces_words(half)[0];
        self.visit(start + half..end, ahead, window, launch)
    }

    /// What the pieces of `len` elements reserve, and those of `len + 1`. Halving two neighbouring
    /// lengths gives two neighbouring lengths, so this takes logarithmic time.
    fn pieces_words(self, len: u64) -> [u64; 2] {
        let mut words = [self.launch_words(len), self.launch_words(len + 1)];
        if len >= self.longest {
            let [short, long] = self.pieces_words(len / 2);
            let middle = if len.is_multiple_of(2) { short } else { long };
            words[1] = middle + long;
            if len > self.longest {
                words[0] = short + middle;
            }
        }
        words
    }
}
