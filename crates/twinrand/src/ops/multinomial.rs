//! The checks and the steps of `multinomial` that are the same for PyTorch's generators and Paddle's.

use std::num::NonZeroU32;

use twinrand_core::FloatType;
use twinrand_core::plan::any_span::{AnySpan, FloatSpan};
use twinrand_core::plan::sort::{Order, Spread};
use twinrand_core::plan::torch::replacement::Shares;
use twinrand_core::plan::torch::row_sums::Rows;
use twinrand_core::plan::{Each, Span};

use super::weights::live_rows;
use crate::error::{at_most, require, require_floats};
use crate::memory::{Call, Runnable, Use};
use crate::{AnyView, DType, Result};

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
pub(crate) struct Checked {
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

    /// The sort that brings each row's winners to its front.
    pub fn descending_order(&self) -> Order {
        Order {
            rows: self.weights.len / u64::from(self.classes.get()),
            columns: self.classes.get(),
            keep: self.samples.get(),
            bits: 64,
            spread: match self.weights.float {
                FloatType::F64 => Spread::FallingF64,
                FloatType::F16 | FloatType::BF16 | FloatType::F32 => Spread::FallingF32,
            },
            flip: u64::MAX,
        }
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

pub(crate) fn run_stages<P>(call: &mut Call, stages: impl IntoIterator<Item = P>) -> Result<()>
where
    Each<P>: Runnable,
{
    (stages.into_iter()).try_for_each(|stage| call.run(&Each(stage)))
}

/// Stores each weight over its row's total, and refuses a total that has overflowed `dtype`.
pub(crate) fn write_shares(
    call: &mut Call,
    weights: Rows,
    shares: FloatSpan,
    dtype: DType,
) -> Result<()> {
    let verdict = call.inspect(1, |first_overflow| {
        Each(Shares {
            weights,
            shares,
            first_overflow,
        })
    })?;
    let value = format_args!("beyond the range of {dtype} in row {}", !verdict[0]);
    require(verdict == [0], "each row's sum of weights", "finite", value)
}
