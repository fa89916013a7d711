//! `multinomial`, without replacement and with it.

use std::num::NonZeroU32;

use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::key::KeySource;
use twinrand_core::plan::paddle::race::{FindBadRow, Scores};
use twinrand_core::plan::paddle::row_scan::{RowScan, Spine};
use twinrand_core::plan::paddle::row_sums::RowSums;
use twinrand_core::plan::torch::bar::LeastNoise;
use twinrand_core::plan::torch::distributions::exponential;
use twinrand_core::plan::torch::multinomial::{Winners, proves_sound};
use twinrand_core::plan::torch::race::{Argmax, Finish, Race};
use twinrand_core::plan::torch::replacement::{GRID_ROWS, Picks};
use twinrand_core::plan::torch::row_sums::{Rows, SumOrder};
use twinrand_core::plan::torch::shortlist::Shortlists;
use twinrand_core::plan::torch::tile_scan::TileScan;
use twinrand_core::plan::{Each, Span};

use super::Operation;
use super::fills::reserved_by_fill;
use crate::error::{at_most, require, require_floats};
use crate::memory::Runnable;
use crate::ops::multinomial::{Checked, run_stages, write_shares};
use crate::ops::sort;
use crate::{AnyInput, AnyView, DType, Error, Result, Storable, bf16, f16};

impl<'a> Operation<'a> {
    /// A race, in which the lowest class wins among equals.
    pub fn multinomial(
        &mut self,
        out: AnyView<'a>,
        weights: AnyInput<'a>,
        rows: u64,
    ) -> Result<u64> {
        let dtype = weights.dtype();
        let (weights, _) = self.call.packed_input("the weights", weights, self.copy)?;
        let tensors = Checked::shapes_only(&mut self.call, out, weights, rows, false)?;
        let Checked {
            out,
            weights,
            classes,
            samples,
        } = tensors;
        // Here the noise is PyTorch's, whose race for one sample stores nothing.
        if samples.get() == 1 && dtype != DType::F64 && self.key.offset.is_multiple_of(4) {
            return self.draw_one(tensors, dtype);
        }
        let sort = sort::plan_in(&mut self.call, self.scratch, tensors.descending_order())?;
        // Until the sort runs, its spare memory holds the noise.
        let noise = AnySpan::new(sort.spare.start.cast(), weights.len, dtype);
        let words = self.exponential(noise.into(), 1.0)?;
        let (noise, keys) = (require_floats("the noise", noise)?, sort.pairs.keys);
        self.call.run(&Each(Scores {
            weights,
            noise,
            keys,
        }))?;
        self.call.run(&sort)?;
        let verdict = self.call.inspect(1, |first_bad| {
            Each(FindBadRow {
                weights,
                sorted: keys,
                classes,
                samples,
                first_bad,
            })
        })?;
        if verdict != [0] {
            tensors.require_sound_weights(&mut self.call)?;
            let value = format_args!("{samples}, which is more than row {} has", !verdict[0]);
            require(
                false,
                "the number of samples without replacement",
                "at most that of positive weights",
                value,
            )?;
        }
        let (sorted, listed) = (sort.pairs.indices, classes.get());
        self.call.run(&Each(Winners {
            sorted,
            out,
            listed,
            samples,
        }))?;
        Ok(words)
    }

    fn draw_one(&mut self, tensors: Checked, dtype: DType) -> Result<u64> {
        let Checked {
            out,
            weights,
            classes,
            ..
        } = tensors;
        let leaders = self.scratch.reserve(&mut self.call, out.len)?;
        self.call.clear(leaders)?;
        with_dtype!("multinomial", dtype, [f16, bf16, f32], |E| self.call.run(
            &Race {
                key: KeySource::by_value(self.key),
                threads: NonZeroU32::new(self.card.threads_for(weights.len))
                    .expect("a launch has threads"),
                start: 0,
                len: weights.len as u32,
                classes,
                weights: weights.bytes().cast::<E>(),
                leaders,
                first: 0,
                greatest_keys: Span::EMPTY,
                finish: Finish::NONE,
                shortlists: Shortlists::NONE,
                least_noise: LeastNoise::FALLING,
                noise: exponential::<f32, E>(1.0),
            }
        ))?;
        if !self.call.download(leaders)?.into_iter().all(proves_sound) {
            tensors.require_sound_weights(&mut self.call)?;
        }
        self.call.run(&Each(Argmax {
            leaders,
            weights,
            classes: classes.get(),
            out,
        }))?;
        Ok(reserved_by_fill(self.card, weights.len))
    }

    pub fn multinomial_with_replacement(
        &mut self,
        out: AnyView<'a>,
        weights: AnyInput<'a>,
        rows: u64,
    ) -> Result<u64> {
        let dtype = weights.dtype();
        let (weights, _) = self.call.packed_input("the weights", weights, self.copy)?;
        let tensors = Checked::new(&mut self.call, out, weights, rows, true)?;
        let threads = rows * u64::from(tensors.samples.get()).next_multiple_of(128);
        at_most(
            "the number of samples, in whole blocks of 128 for each row",
            threads,
            i32::MAX as u64,
        )?;
        match dtype {
            DType::F32 => self.pick::<f32>(tensors, rows),
            DType::F64 => self.pick::<f64>(tensors, rows),
            _ => Err(Error::NotReproducible {
                operation: "multinomial_with_replacement",
                dtype,
                reason: "how Paddle adds up 16-bit weights is not known, so convert them to f32",
            }),
        }?;
        Ok(4 * rows.div_ceil(4 * u64::from(GRID_ROWS)))
    }

    /// Looks each sample's uniform up in the running sums of its row's shares.
    fn pick<R: Storable>(&mut self, tensors: Checked, rows: u64) -> Result<()>
    where
        Each<RowSums<R>>: Runnable,
        Each<RowScan<R>>: Runnable,
    {
        let Checked {
            out,
            weights: values,
            classes: columns,
            samples,
        } = tensors;
        let scan_len = match rows {
            1 => TileScan::scratch_len(values.len, values.float),
            _ => {
                rows * RowScan::<R>::tiles(columns)
                    * (size_of::<Spine<R>>() / size_of::<R>()) as u64
            }
        };
        // The parts that move as vectors come first, where they are aligned.
        let lens = [
            scan_len,
            values.len,
            rows * RowSums::<R>::threads(rows, columns),
            rows,
        ];
        let (all, mut end) = (
            self.scratch
                .reserve::<R>(&mut self.call, lens.iter().sum())?,
            0,
        );
        let [for_scan, shares, partial, totals] = lens.map(|len| {
            end += len;
            all.part(end - len, len)
        });
        let floats = |span: Span<R>| require_floats("the scratch memory", span.into());
        let (call, running_sums) = (&mut self.call, floats(shares)?);
        run_stages(
            call,
            RowSums::stages(values.bytes().cast(), columns, partial, totals),
        )?;
        // With one thread for each row, its sums are the totals.
        let order = SumOrder::of_multinomial(1);
        let weights = Rows {
            values,
            columns,
            order,
            sums: floats(totals)?,
        };
        write_shares(call, weights, running_sums, R::DTYPE)?;
        match rows {
            1 => run_stages(call, TileScan::stages(running_sums, floats(for_scan)?)),
            _ => run_stages(call, RowScan::stages(shares, columns, for_scan.cast())),
        }?;
        let key = self.key_source();
        self.call.run(&Each(Picks {
            key,
            weights,
            running_sums,
            samples,
            out,
        }))
    }
}
