//! `multinomial` without replacement.

use std::num::NonZeroU32;

use twinrand_core::plan::any_span::{AnySpan, FloatSpan};
use twinrand_core::plan::sort::Order;
use twinrand_core::plan::torch::multinomial::{Score, Winners};
use twinrand_core::plan::{Each, Span};

use super::stream::Operation;
use super::{Generator, Request};
use crate::error::{at_most, require, require_floats};
use crate::memory::{Arranged, Call};
use crate::weights::live_rows;
use crate::{AnyInput, AnyView, Backend, Float, Memory, Result, sort};

/// `FLOAT32_MAX_CONSECUTIVE_INT` in PyTorch's `Distributions.cpp`.
const MOST_CLASSES: u64 = 1 << 24;

impl<B: Backend> Generator<B> {
    /// `torch.multinomial` without replacement: from each of `rows` rows of `weights`, a row of `out`
    /// of distinct classes, in the order drawn. With one sample a row, it is also PyTorch's result with
    /// replacement.
    ///
    /// Each class scores its weight over an exponential variate, and the highest scores win (Efraimidis and
    /// Spirakis, 2006).
    ///
    /// Of classes whose scores tie, such as those of weight 0, the lowest comes first; PyTorch leaves
    /// their order open. The weights are checked before anything is drawn, and on a GPU the call waits
    /// for the verdict. It keeps scratch memory as [`randperm`](Self::randperm) does, for each weight.
    ///
    /// ```
    /// use twinrand::{Card, Cpu, torch};
    ///
    /// let weights = [0.0f32, 10.0, 3.0, 0.0, /* second row */ 1.0, 0.0, 0.0, 0.0];
    /// let mut classes = [0; 2];
    /// torch::Generator::new(Cpu::new(), 0, Card::A100).multinomial(&mut classes, &weights, 2)?;
    /// assert!(matches!(classes, [1 | 2, 0]));
    /// # Ok::<(), twinrand::Error>(())
    /// ```
    ///
    /// # Errors
    /// - If a weight is negative or not finite, or a row has none above 0.
    /// - Unless `rows` divides both lengths, with 1 <= samples <= classes <= 2^24.
    /// - If there are 2^32 weights or more, or during the capture of a CUDA graph.
    #[doc(alias("torch.multinomial", "Categorical"))]
    pub fn multinomial<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, i64> + ?Sized),
        weights: &(impl Memory<B, T> + ?Sized),
        rows: usize,
    ) -> Result<()> {
        let (weights, rows) = (AnyInput::new(weights), rows as u64);
        self.fill(Request::Multinomial { weights, rows }, AnyView::new(out))
    }
}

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

/// The tensors of a `multinomial`, whose shapes and weights are sound.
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
        let out = call.output("the output", out)?.span::<i64>();
        let weights = require_floats("the weights", weights)?;
        require(rows > 0, "the number of rows", "at least 1", rows)?;
        at_most("the number of weights", weights.len, u32::MAX.into())?;
        let names = ["the number of weights", "the number of classes"];
        let classes = row_length(weights.len, rows, names, MOST_CLASSES)?;
        let (row, most) = match replaces {
            true => ("the number of samples", u32::MAX),
            false => ("the number of samples without replacement", classes.get()),
        };
        let samples = row_length(out.len, rows, ["the output's length", row], most.into())?;

        if let Some(row) = live_rows(call, weights, 0, classes)?.position(|live| !live) {
            let value = format_args!("0 in row {row}");
            require(false, "each row's sum of weights", "above 0", value)?;
        }
        Ok(Self {
            out,
            weights,
            classes,
            samples,
        })
    }
}

impl<'a> Operation<'a> {
    pub fn multinomial(
        &mut self,
        out: AnyView<'a>,
        weights: AnyInput<'a>,
        rows: u64,
    ) -> Result<u64> {
        // A graph would outlive the scratch memory, which moves when it grows.
        self.call.device().refuse_capture()?;
        let dtype = weights.dtype();
        let (weights, noise_order) =
            self.call
                .packed_input("the weights", weights, self.packing)?;
        let Checked {
            out,
            weights,
            classes,
            samples,
        } = Checked::new(&mut self.call, out, weights, rows, false)?;

        let descending = Order {
            rows,
            columns: classes.get(),
            keep: samples.get(),
            bits: 64,
            flip: u64::MAX,
        };
        let sort = sort::plan_in(&mut self.call, self.sorting, descending)?;
        // Until the sort runs, its spare memory holds the noise, which PyTorch draws in the weights' order.
        let noise = AnySpan::new(sort.spare.start.cast(), weights.len, dtype);
        let noise_in_order = Arranged {
            walk: noise_order,
            is_whole: false,
            ..noise.into()
        };
        let words = self.exponential(noise_in_order, 1.0)?;
        self.call.run(&Each(Score {
            weights,
            noise: require_floats("the noise", noise)?,
            keys: sort.pairs.keys,
        }))?;
        self.call.run(&sort)?;
        self.call.run(&Each(Winners {
            sorted: sort.pairs.indices,
            out,
            classes: classes.get(),
            samples,
        }))?;
        Ok(words)
    }
}
