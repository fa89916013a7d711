//! The checks of `multinomial`'s tensors, which are the same for both generators.

use std::num::NonZeroU32;

use twinrand_core::plan::Span;
use twinrand_core::plan::any_span::{AnySpan, FloatSpan};

use crate::error::{at_most, require, require_floats};
use crate::memory::{Call, Use};
use crate::ops::weights::live_rows;
use crate::{AnyView, Result};

/// `FLOAT32_MAX_CONSECUTIVE_INT` in PyTorch's `Distributions.cpp`.
const MOST_CLASSES: u64 = 1 << 24;

/// The length of each of `rows` rows of `len` elements, from 1 to `most`.
fn row_length(
    len: u64,
    rows: u64,
    [whole, row]: [&'static str; 2],
    most: u64,
) -> Result<NonZeroU32> {
    require(
        len > 0 && len.is_multiple_of(rows),
        whole,
        "a positive multiple of the number of rows",
        len,
    )?;
    let length = at_most(row, len / rows, most)? as u32;
    Ok(NonZeroU32::new(length).expect("the rows are not empty"))
}

/// The tensors of a `multinomial`, whose shapes are sound.
#[derive(Clone, Copy)]
pub(super) struct Checked {
    pub out: Span<i64>,
    pub weights: FloatSpan,
    pub classes: NonZeroU32,
    pub samples: NonZeroU32,
}

impl Checked {
    /// Lends the output to the call, which has the weights. On a GPU it waits for the verdict on the weights.
    pub fn new<'a>(
        call: &mut Call<'a>,
        out: AnyView<'a>,
        weights: AnySpan,
        rows: u64,
        replaces: bool,
    ) -> Result<Self> {
        let tensors = Self::shapes_only(call, out, weights, rows, replaces)?;
        tensors.require_sound_weights(call)?;
        Ok(tensors)
    }

    pub fn shapes_only<'a>(
        call: &mut Call<'a>,
        out: AnyView<'a>,
        weights: AnySpan,
        rows: u64,
        replaces: bool,
    ) -> Result<Self> {
        let out = call.lend("the output", Use::Write(out))?.span::<i64>();
        let weights = require_floats("the weights", weights)?;
        require(rows > 0, "the number of rows", "at least 1", rows)?;
        at_most("the number of weights", weights.len, u32::MAX.into())?;
        let names = ["the number of weights", "the number of classes"];
        let classes = row_length(weights.len, rows, names, MOST_CLASSES)?;
        let (row, most) = if replaces {
            ("the number of samples", u32::MAX)
        } else {
            ("the number of samples without replacement", classes.get())
        };
        let samples = row_length(out.len, rows, ["the output's length", row], most.into())?;
        Ok(Self {
            out,
            weights,
            classes,
            samples,
        })
    }

    pub fn require_sound_weights(&self, call: &mut Call) -> Result<()> {
        match live_rows(call, self.weights, 0, self.classes)?.position(|live| !live) {
            Some(row) => require(
                false,
                "each row's sum of weights",
                "above 0",
                format_args!("0 in row {row}"),
            ),
            None => Ok(()),
        }
    }
}
