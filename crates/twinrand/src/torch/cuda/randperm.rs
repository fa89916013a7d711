//! `randperm`: a sort of random keys, and then a shuffle of the ties.

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::sort::Order;
use twinrand_core::plan::sort::permutation::BreakTies;

use super::PhiloxCall;
use crate::error::at_most;
use crate::memory::Use;
use crate::ops::{permutation, sort};
use crate::torch::bounds;
use crate::{AnyView, Result};

impl<'a> PhiloxCall<'a> {
    /// `randperm_out_cuda` in `Randperm.cu`.
    pub fn randperm(&mut self, out: AnyView<'a>) -> Result<u64> {
        // A graph would outlive the scratch memory, which moves when it grows.
        self.call.device().refuse_capture()?;
        let out = self.call.lend("the output", Use::Write(out))?;
        let longest = bounds::whole_numbers(out.dtype);
        at_most("the length of a permutation of this type", out.len, longest)?;
        let order = permutation::order(out.len)?;
        // PyTorch's keys are i32 where that is enough. Held in i64, they are the same draws.
        let (low, high) = match order.bits {
            ..=32 => (i32::MIN.into(), i32::MAX.into()),
            _ => (i64::MIN, i64::MAX),
        };
        // The order is signed only where the sorted bits reach the sign.
        let flip = if order.bits == 32 { 1 << 31 } else { 0 };
        let sort = sort::plan_in(&mut self.call, self.scratch, Order { flip, ..order })?;
        let keys = AnySpan::from(sort.pairs.keys.cast::<i64>());
        let words = self.integers(keys.into(), low, high)?;
        self.call.run(&sort)?;
        self.call.run(&Each(BreakTies {
            sorted: sort.pairs,
            key: self.key.ahead(words),
            out,
            shuffled: [0, out.len],
            word_mask: u32::MAX,
        }))?;
        Ok(words + out.len)
    }
}
