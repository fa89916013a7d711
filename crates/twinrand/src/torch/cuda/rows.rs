//! The operators that add up rows: Dirichlet, and `multinomial` with replacement.

use std::num::NonZeroU32;

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::{AnySpan, FloatSpan};
use twinrand_core::plan::order::sample::Sample;
use twinrand_core::plan::torch::dirichlet::Normalise;
use twinrand_core::plan::torch::replacement::{GRID_ROWS, Picks};
use twinrand_core::plan::torch::row_scan::RowScan;
use twinrand_core::plan::torch::row_sums::{Rows, SumOrder};
use twinrand_core::plan::torch::tile_scan::TileScan;

use super::PhiloxCall;
use super::samplers::{GAMMA_WORDS, with_gamma};
use crate::error::{at_most, require_floats};
use crate::memory::Use;
use crate::ops::multinomial::{Checked, run_stages, write_shares};
use crate::torch::tensors::{like_output, row_len};
use crate::{AnyInput, AnyView, DType, Result};

impl<'a> PhiloxCall<'a> {
    pub fn dirichlet(&mut self, out: AnyView<'a>, alpha: AnyInput<'a>, rows: u64) -> Result<u64> {
        let out = self.call.lend("the output", Use::Write(out))?;
        let alpha = like_output(
            "alpha",
            self.call.lend("alpha", Use::ReadInPlace(alpha))?,
            out,
        )?;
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
                .run(&Sample::<Gamma>::of_one(self.key, alpha, values))
        })?;
        let gammas = Rows {
            values,
            columns,
            order,
            sums,
        };
        run_stages(&mut self.call, gammas.summation())?;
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
            .packed_input("the weights", weights, self.packed_weights)?;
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
        run_stages(&mut self.call, weights.summation())?;
        write_shares(&mut self.call, weights, shares, dtype)?;

        match rows {
            1 => run_stages(&mut self.call, TileScan::stages(shares, tiles)),
            _ => run_stages(&mut self.call, RowScan::stages(shares, columns)),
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
            .scratch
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
