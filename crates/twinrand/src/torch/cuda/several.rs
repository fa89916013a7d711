//! `multinomial` of several samples without replacement, by way of
//! [shortlists](twinrand_core::plan::torch::shortlist).

use std::ops::Range;

use twinrand_core::plan::sort::{Order, Sort, Tally};
use twinrand_core::plan::torch::multinomial::Winners;
use twinrand_core::plan::torch::shortlist::{CheckLists, Sampling, Shortlists};
use twinrand_core::plan::torch::ties::{FewWinners, NETWORK_SLOTS};
use twinrand_core::plan::{Each, Span};

use super::PhiloxCall;
use super::multinomial::{Draw, Pass};
use crate::Result;
use crate::ops::sort;

/// Rows are taken in batches, but none that would need less than this is cut.
const LEAST_BUDGET: u64 = 3 << 19;

/// The sorts of the surveys and of the lists of this many rows.
fn orders(draw: &Draw, sampling: Sampling, rows: u64) -> [Order; 2] {
    let descending = |columns, keep| Order {
        rows,
        columns,
        keep,
        ..draw.tensors.descending_order()
    };
    [
        descending(sampling.strata, sampling.rank + 1),
        descending(sampling.room, draw.tensors.samples.get()),
    ]
}

/// The bytes of the tallies, and of each sort.
fn scratch_parts([survey, list]: &[Order; 2]) -> Result<[u64; 3]> {
    let tallies = list.rows * size_of::<Tally>() as u64;
    Ok([
        tallies,
        sort::scratch_bytes(survey)?,
        sort::scratch_bytes(list)?,
    ])
}

impl PhiloxCall<'_> {
    pub(super) fn draw_several(&mut self, draw: &Draw, rows: u64) -> Result<u64> {
        let sampling = Sampling::new(draw.tensors.classes, draw.tensors.samples);
        let bytes =
            |rows| scratch_parts(&orders(draw, sampling, rows)).map(|it| it.iter().sum::<u64>());
        // PyTorch's noise alone takes as much as the weights.
        let budget = (draw.weights.bytes().len / 4 * 3).max(LEAST_BUDGET);
        let batch = (budget / bytes(2)?.div_ceil(2)).clamp(1, rows);
        let is_checked = batch < rows;
        if is_checked {
            // A call that fails has written nothing.
            draw.tensors.require_sound_weights(&mut self.call)?;
        }
        // A last batch of one row may need more than the others.
        let last = (rows - 1) % batch + 1;
        let len = bytes(batch)?
            .max(bytes(last)?)
            .div_ceil(size_of::<Tally>() as u64);
        let scratch = self.scratch.reserve::<Tally>(&mut self.call, len)?;
        let mut words = 0;
        for first in (0..rows).step_by(batch as usize) {
            let rows = first..rows.min(first + batch);
            words = self.draw_batch(draw, sampling, rows, scratch.cast(), is_checked)?;
        }
        Ok(words)
    }

    fn draw_batch(
        &mut self,
        draw: &Draw,
        sampling: Sampling,
        rows: Range<u64>,
        scratch: Span<u8>,
        is_checked: bool,
    ) -> Result<u64> {
        let (count, samples) = (rows.end - rows.start, draw.tensors.samples);
        let orders = orders(draw, sampling, count);
        let [tallies, survey, list] = scratch_parts(&orders)?;
        let sort_surveys = sort::plan(orders[0], scratch.part(tallies, survey))?;
        let sort_lists = Sort {
            lens: scratch.part(0, tallies).cast(),
            ..sort::plan(orders[1], scratch.part(tallies + survey, list))?
        };
        let shortlists = Shortlists {
            sampling,
            surveys: sort_surveys.pairs,
            lists: sort_lists.pairs,
            tallies: sort_lists.lens,
        };
        let mut words = 0;
        for attempt in 0.. {
            self.call.clear(shortlists.tallies)?;
            if sampling.strata > 0 {
                self.race(draw, rows.clone(), Pass::Survey(shortlists, attempt))?;
                self.call.run(&sort_surveys)?;
            }
            words = self.race(draw, rows.clone(), Pass::Shortlists(shortlists))?;
            self.call.run(&sort_lists)?;
            if is_checked && sampling.strata == 0 {
                break;
            }
            let status = self.call.inspect(2, |status| {
                Each(CheckLists {
                    shortlists,
                    samples: samples.get(),
                    status,
                })
            })?;
            let [has_failed, is_in_doubt] = [status[0] != 0, status[1] != 0];
            if is_in_doubt && !is_checked {
                draw.tensors.require_sound_weights(&mut self.call)?;
            }
            if !has_failed {
                break;
            }
        }
        let row_len = u64::from(samples.get());
        let winners = Winners {
            sorted: shortlists.lists.indices,
            out: draw.tensors.out.part(rows.start * row_len, count * row_len),
            listed: sampling.room,
            samples,
        };
        if samples.get() <= NETWORK_SLOTS as u32 {
            let keys = shortlists.lists.keys;
            self.call.run(&Each(FewWinners { winners, keys }))?;
        } else {
            self.call.run(&Each(winners))?;
        }
        Ok(words)
    }
}
