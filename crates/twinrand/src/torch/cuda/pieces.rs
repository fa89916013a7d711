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

/// The test of whether a piece has any of `window`'s elements.
pub(super) fn overlaps(window: Range<u64>) -> impl Fn(&Range<u64>) -> bool {
    move |piece| piece.start.max(window.start) < piece.end.min(window.end)
}

fn longest(element_size: usize) -> u64 {
    (i32::MAX as u64 - 1) / element_size as u64 + 1
}

impl Launches {
    pub fn is_one(len: u64, element_size: usize) -> bool {
        len <= longest(element_size)
    }

    pub fn new(card: Card, element_size: usize, round_rows: usize) -> Self {
        Self {
            card,
            longest: longest(element_size),
            round_rows: round_rows as u64,
        }
    }

    /// The words that one launch over `len` elements reserves.
    fn launch_words(self, len: u64) -> u64 {
        4 * len.div_ceil(self.round_rows * u64::from(self.card.threads_for(len)))
    }

    /// Calls `launch` for each piece of a dense fill of `total` elements that `is_wanted`. Returns the words
    /// that the whole fill reserves.
    pub fn run(
        self,
        total: u64,
        is_wanted: &dyn Fn(&Range<u64>) -> bool,
        launch: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<u64> {
        // PyTorch reserves for the whole before it finds that it has to split.
        let ahead = if total > self.longest {
            self.launch_words(total)
        } else {
            0
        };
        self.visit(0..total, ahead, is_wanted, launch)?;
        Ok(ahead + self.pieces_words(total)[0])
    }

    fn visit(
        self,
        elements: Range<u64>,
        ahead: u64,
        is_wanted: &dyn Fn(&Range<u64>) -> bool,
        launch: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        let Range { start, end } = elements;
        if !is_wanted(&elements) {
            return Ok(());
        }
        if end - start <= self.longest {
            return launch(Piece { elements, ahead });
        }
        let half = (end - start) / 2;
        self.visit(start..start + half, ahead, is_wanted, launch)?;
        let ahead = ahead + self.pieces_words(half)[0];
        self.visit(start + half..end, ahead, is_wanted, launch)
    }

    /// [`run`](Self::run) for a tensor with gaps, whose extents and strides are `axes`, the fastest first.
    /// It is its reach that must fit 32 bits, and `TensorIteratorBase::split` halves its outermost dimension.
    pub fn run_with_gaps(
        self,
        axes: &[(u64, u64)],
        launch: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<u64> {
        let len = |axes: &[(u64, u64)]| axes.iter().map(|&(extent, _)| extent).product::<u64>();
        let fits = |axes: &[(u64, u64)]| {
            axes.iter()
                .map(|&(extent, stride)| (extent - 1) * stride)
                .sum::<u64>()
                < self.longest
        };
        let (mut start, mut ahead) = (
            0,
            if fits(axes) {
                0
            } else {
                self.launch_words(len(axes))
            },
        );
        let mut waiting = vec![axes.to_vec()];
        while let Some(mut part) = waiting.pop() {
            if fits(&part) {
                launch(Piece {
                    elements: start..start + len(&part),
                    ahead,
                })?;
                (start, ahead) = (start + len(&part), ahead + self.launch_words(len(&part)));
                continue;
            }
            let outermost = part
                .iter()
                .rposition(|&(extent, _)| extent > 1)
                .expect("one element fits");
            let extent = part[outermost].0;
            for half in [extent - extent / 2, extent / 2] {
                part[outermost].0 = half;
                waiting.push(part.clone());
            }
        }
        Ok(ahead)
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
