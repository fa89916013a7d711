//! The operators that add up rows: Dirichlet, and `multinomial` with replacement.

use std::num::NonZeroU32;

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::{AnySpan, FloatSpan};
use twinrand_core::plan::order::sample::Sample;
use twinrand_core::plan::torch::dirichlet::Normalise;
use twinrand_core::plan::torch::replacement::{GRID_ROWS, Picks, Shares};
use twinrand_core::plan::torch::row_scan::RowScan;
use twinrand_core::plan::torch::row_sums::{Rows, SumOrder};
use twinrand_core::plan::torch::tile_scan::TileScan;

use super::multinomial::Checked;
use super::samplers::{GAMMA_WORDS, with_gamma};
use super::stream::Operation;
use super::tensors::{like_output, row_len};
use super::{Generator, Request};
use crate::error::{at_most, require, require_floats};
use crate::memory::Runnable;
use crate::{AnyInput, AnyView, Backend, DType, Float, Memory, Result};

impl<B: Backend> Generator<B> {
    /// `torch._sample_dirichlet`, which is behind `Dirichlet` and `Beta` in `torch.distributions`: in each of
    /// `rows` rows, [gamma variates](Self::standard_gamma) over their sum. A `Beta` is the first of a row of two.
    ///
    /// Results are held between `T`'s least normal number and 1 less its epsilon. It keeps at most 4 bytes of
    /// scratch memory for each element, or 8 in `f64`.
    ///
    /// # Errors
    /// Unless both have one length that `rows` divides, of at most 2 GiB, or during the capture of a CUDA graph.
    #[doc(alias("_sample_dirichlet", "Beta"))]
    pub fn dirichlet<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        alpha: &(impl Memory<B, T> + ?Sized),
        rows: usize,
    ) -> Result<()> {
        let (alpha, rows) = (AnyInput::new(alpha), rows as u64);
        self.fill(Request::Dirichlet { alpha, rows }, AnyView::new(out))
    }

    /// `torch.multinomial` with replacement: from each of `rows` rows of `weights`, a row of `out` of classes
    /// that may repeat. With one sample a row it is [`multinomial`](Self::multinomial), as in PyTorch.
    ///
    /// Each sample is the class in which a uniform falls, among the running sums of the normalised weights.
    ///
    /// The running sums are PyTorch's, in the weights' own type, so in `f16` and `bf16` they are coarse. For a
    /// single row of more than 5760 `f32` weights, PyTorch's own result depends on timing: `docs/torch.md`
    /// has the details. It keeps scratch memory of at most three times the weights' size.
    ///
    /// # Errors
    /// As [`multinomial`](Self::multinomial), but there may be up to 2^31 - 1 samples in a row, and a row's sum
    /// must be finite in `T`.
    #[doc(alias = "torch.multinomial")]
    pub fn multinomial_with_replacement<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, i64> + ?Sized),
        weights: &(impl Memory<B, T> + ?Sized),
        rows: usize,
    ) -> Result<()> {
        let (weights, rows) = (AnyInput::new(weights), rows as u64);
        self.fill(
            Request::MultinomialWithReplacement { weights, rows },
            AnyView::new(out),
        )
    }
}

impl<'a> Operation<'a> {
    pub fn dirichlet(&mut self, out: AnyView<'a>, alpha: AnyInput<'a>, rows: u64) -> Result<u64> {
        let out = self.call.output("the output", out)?;
        let alpha = like_output("alpha", self.call.input_in_place("alpha", alpha)?, out)?;
        let columns = row_len(out.len, rows)?;
        // PyTorch would split the sum of a larger one.
        at_most("the size in bytes", out.bytes().len, 1 << 31)?;
        let Some(columns) = NonZeroU32::new(columns as u32) else {
            return Ok(GAMMA_WORDS);
        };

        let card = [self.card.sm_count(), self.card.threads_per_sm()];
        let order = SumOrder::of_sum([rows as u32, columns.get()], alpha.float, card);
        let is_double = out.dtype == DType::F64;
        let working = if is_double { DType::F64 } else { DType::F32 };
        let [sums] = self.float_scratch(working, [rows * u64::from(order.threads())])?;
        let values = require_floats("the output", out)?;
        with_gamma!(out.dtype, self.release, |Gamma| {
            self.call
                .run(&Each(Sample::<Gamma>::of_one(self.key, alpha, values)))
        })?;
        let gammas = Rows {
            values,
            columns,
            order,
            sums,
        };
        self.run_stages(gammas.summation())?;
        self.call.run(&Each(Normalise::new(gammas)))?;
        Ok(GAMMA_WORDS)
    }

    /// `multinomial_with_replacement_kernel_impl` in `MultinomialKernel.cu`.
    pub fn multinomial_with_replacement(
        &mut self,
        out: AnyView<'a>,
        weights: AnyInput<'a>,
        rows: u64,
    ) -> Result<u64> {
        if out.len() as u64 == rows {
            return self.multinomial(out, weights, rows);
        }
        let dtype = weights.dtype();
        let (weights, _) = self
            .call
            .packed_input("the weights", weights, self.packing)?;
        let Checked {
            out,
            weights: values,
            classes: columns,
            samples,
        } = Checked::new(&mut self.call, out, weights, rows, true)?;
        at_most("the number of samples", samples.get(), i32::MAX as u64)?;

        let order = SumOrder::of_multinomial(columns.get());
        let tiles_len = if rows == 1 {
            TileScan::scratch_len(values.len, values.float)
        } else {
            0
        };
        let lens = [rows * u64::from(order.threads()), values.len, tiles_len];
        let [sums, shares, tiles] = self.float_scratch(dtype, lens)?;
        let weights = Rows {
            values,
            columns,
            order,
            sums,
        };
        self.run_stages(weights.summation())?;
        let verdict = self.call.inspect(1, |first_overflow| {
            Each(Shares {
                weights,
                shares,
                first_overflow,
            })
        })?;
        let value = format_args!("beyond the range of {dtype} in row {}", !verdict[0]);
        require(verdict == [0], "each row's sum of weights", "finite", value)?;

        match rows {
            1 => self.run_stages(TileScan::stages(shares, tiles)),
            _ => self.run_stages(RowScan::stages(shares, columns)),
        }?;
        self.call.run(&Each(Picks {
            key: self.key,
            weights,
            running_sums: shares,
            samples,
            out,
        }))?;
        Ok(4 * rows.div_ceil(GRID_ROWS.into()))
    }

    fn run_stages<P>(&mut self, stages: impl IntoIterator<Item = P>) -> Result<()>
    where
        Each<P>: Runnable,
    {
        stages
            .into_iter()
            .try_for_each(|stage| self.call.run(&Each(stage)))
    }

    /// Arrays of these lengths, one after another in the generator's scratch memory.
    fn float_scratch<const N: usize>(
        &mut self,
        dtype: DType,
        lens: [u64; N],
    ) -> Result<[FloatSpan; N]> {
        // A graph would outlive the scratch memory, which moves when it grows.
        self.call.device().refuse_capture()?;
        let total: u64 = lens.iter().sum();
        let bytes = self
            .sorting
            .reserve::<u8>(&mut self.call, total * dtype.size() as u64)?;
        let all = require_floats(
            "the scratch memory",
            AnySpan::new(bytes.start, total, dtype),
        )?;
        let mut end = 0;
        Ok(lens.map(|len| {
            end += len;
            all.part(end - len, len)
        }))
    }
}
