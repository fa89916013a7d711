//! The operators that read no tensor.

use std::num::NonZeroU64;

use twinrand_core::plan::Each;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::grid::GridFill;
use twinrand_core::plan::order::key::{Key, KeySource};
use twinrand_core::plan::paddle::distributions::{
    coarse_exponential, exponential, normal, uniform,
};
use twinrand_core::plan::paddle::truncated::{Truncated, Truncation};
use twinrand_core::plan::sort::Order;
use twinrand_core::plan::sort::permutation::BreakTies;
use twinrand_core::plan::sort::rows::GatherRows;
use twinrand_core::plan::torch::distributions as torch;
use twinrand_core::plan::torch::integers::Integers;
use twinrand_core::transform::Transform;

use super::{Operation, Release};
use crate::memory::{Runnable, Target, Use};
use crate::ops::{permutation, sort};
use crate::{AnyView, Card, DType, Float, Result, bf16, f16};

/// Paddle counts four values a round for every type, so a long `f64` fill reads more than this.
pub(super) fn reserved_by_fill(card: Card, elements: u64) -> u64 {
    4 * elements.div_ceil(4 * u64::from(card.threads_for(elements)))
}

/// The plan of `distribution_and_transform`. Its values have the size of the target's elements.
pub(super) fn grid_fill<T: Transform>(
    card: Card,
    key: Key,
    target: Target,
    transform: T,
) -> GridFill<T, true> {
    GridFill {
        key: KeySource::by_value(key),
        threads: card.threads_for(target.total),
        start: target.start,
        out: target.out.bits(),
        transform,
    }
}

impl<'a> Operation<'a> {
    fn fill<T: Transform>(&mut self, target: Target, transform: T) -> Result<u64>
    where
        GridFill<T, true>: Runnable,
    {
        self.call
            .run(&grid_fill(self.card, self.key, target, transform))?;
        Ok(reserved_by_fill(self.card, target.total))
    }

    pub fn uniform(&mut self, out: AnyView<'a>, low: f32, high: f32) -> Result<u64> {
        let (target, vendor) = (self.call.target(out)?, self.card.vendor());
        with_dtype!("uniform", target.out.dtype, [f16, bf16, f32, f64], |E| {
            self.fill(target, uniform::<<E as Float>::Real, E>(vendor, low, high))
        })
    }

    pub fn normal(&mut self, out: AnyView<'a>, mean: f32, std: f32) -> Result<u64> {
        let target = self.call.target(out)?;
        let dtype = target.out.dtype;
        if self.release == Release::V2022 || dtype.size() > 2 {
            with_dtype!("normal", dtype, [f16, f32, f64], |E| {
                self.fill(target, normal::<<E as Float>::Real, E>(mean, std))
            })
        } else {
            with_dtype!("normal", dtype, [f16, bf16], |E| {
                self.fill(target, torch::normal::<f32, E>(mean.into(), std.into()))
            })
        }
    }

    pub fn exponential(&mut self, target: Target, rate: f32) -> Result<u64> {
        match (self.release, target.out.dtype) {
            (Release::V2022, dtype) => with_dtype!("exponential", dtype, [f32, f64], |E| {
                self.fill(target, exponential::<E, E>(rate))
            }),
            (_, DType::F64) => self.fill(target, coarse_exponential(rate)),
            (_, dtype) => with_dtype!("exponential", dtype, [f16, bf16, f32], |E| {
                self.fill(target, torch::exponential::<f32, E>(rate.into()))
            }),
        }
    }

    pub fn truncated_normal(
        &mut self,
        out: AnyView<'a>,
        mean: f32,
        std: f32,
        bounds: [f32; 2],
    ) -> Result<u64> {
        let Target {
            mut out,
            start,
            total,
        } = self.call.target(out)?;
        // Paddle counts the outputs to skip in 32 bits, so where that wraps its engine starts again.
        let mut skipped = total.wrapping_mul(self.key.offset).wrapping_add(start) as u32;
        while out.len > 0 {
            let part = out.part(0, (1 << 32) - u64::from(skipped));
            with_dtype!("truncated_normal", out.dtype, [f16, bf16, f32, f64], |E| {
                self.call.run(&Each(Truncated::<E> {
                    seed: self.key.seed as u32,
                    skipped,
                    out: part.span(),
                    truncation: Truncation::new(mean, std, bounds, self.release.toolkit()),
                }))
            })?;
            (out, skipped) = (out.part(part.len, out.len), 0);
        }
        Ok(1)
    }

    pub fn randint(&mut self, target: Target, low: i64, high: i64) -> Result<u64> {
        let range = high.abs_diff(low);
        match target.out.dtype.size() {
            4 => self.fill(target, Integers::<u32, 1>::new(low, range)),
            _ => self.fill(target, Integers::<u64, 1>::new(low, range)),
        }
    }

    pub fn randperm(&mut self, out: AnyView<'a>) -> Result<u64> {
        let out = self.call.lend("the output", Use::Write(out))?;
        let order = permutation::order(out.len)?;
        let bits = order.bits.min(32);
        let sort = sort::plan_in(&mut self.call, self.scratch, Order { bits, ..order })?;
        let keys = sort.pairs.keys;
        let words = self.randint(AnySpan::from(keys).into(), 0, u32::MAX.into())?;
        if bits == 32 {
            self.call.run(&sort)?;
        } else {
            // The sort drops the bits that it does not compare, and Paddle's ties need all 32.
            let whole = self.copy.reserve(&mut self.call, keys.len)?;
            self.call.copy(whole, keys)?;
            self.call.run(&sort)?;
            self.call.run(&Each(GatherRows::<u32> {
                sources: sort.pairs.indices,
                from: whole.cast(),
                to: keys.cast(),
                row_units: const { NonZeroU64::new(2).unwrap() },
            }))?;
        }
        self.call.run(&Each(BreakTies {
            sorted: sort.pairs,
            key: self.key_source().ahead(words),
            out,
            shuffled: [0, out.len],
            word_mask: u32::MAX,
        }))?;
        Ok(words + out.len)
    }
}
