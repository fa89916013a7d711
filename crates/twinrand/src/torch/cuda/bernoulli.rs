//! `bernoulli` with a tensor of probabilities.

use std::marker::PhantomData;

use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::grid::GridZip;
use twinrand_core::plan::torch::bernoulli::{
    AtMost, CheckAndDraw, CheckProbabilities, WriteOutcomes,
};
use twinrand_core::plan::{Each, Span};

use super::PhiloxCall;
use super::fill::run_zip;
use crate::error::{at_most, require_floats};
use crate::memory::{Arranged, Order, Target};
use crate::torch::bounds;
use crate::torch::tensors::{require_no_fault, require_probabilities};
use crate::{AnyInput, AnyView, DType, Result, bf16, f16};

/// What `bernoulli_kernel` in `DistributionTemplates.h` reserves, whatever the length.
const RESERVED_WORDS: u64 = 10;
/// Probabilities of this many bytes would not stay in a GPU's cache from their check to their use.
const UNCACHED_BYTES: u64 = 1 << 24;

impl<'a> PhiloxCall<'a> {
    pub fn bernoulli_each(&mut self, out: AnyView<'a>, p: AnyInput<'a>) -> Result<u64> {
        const WHAT: &str = "the tensor of probabilities";

        let Arranged {
            target,
            others,
            walk,
            ..
        } = self.call.arrange(out, &[(WHAT, p)], None, Order::Agreed)?;
        let (p, walk) = (others[0].expect("it was lent"), walk.as_deref());
        require_floats(WHAT, p)?;
        at_most("the number of elements", target.total, u32::MAX.into())?;
        let words = if target.total > 0 { RESERVED_WORDS } else { 0 };
        if p.len == 0 {
            return Ok(words);
        }
        let (dtype, is_checked) = (target.out.dtype, !self.call.device().is_capturing()?);
        // Reading 16-bit probabilities again costs no more than keeping their outcomes.
        let is_long = p.bytes().len >= UNCACHED_BYTES && p.dtype.size() >= 4;
        let has_whole_lanes = walk.is_none() && target.start.is_multiple_of(4);
        if is_checked && is_long && has_whole_lanes && self.call.device().is_gpu() {
            self.bernoulli_in_one_reading(target, p)?;
            return Ok(words);
        }
        with_dtype!("bernoulli", p.dtype, [f16, bf16, f32, f64], |P| {
            let probabilities = p.span::<P>();
            if is_checked {
                require_probabilities(&mut self.call, probabilities, walk)?;
            }
            with_bits!(dtype, |U| run_zip(
                &mut self.call,
                walk,
                GridZip {
                    key: self.key,
                    // PyTorch launches a thread for every four elements: all are in round 0.
                    threads: target.total.div_ceil(4).next_multiple_of(256) as u32,
                    width: 4,
                    whole_blocks: false,
                    start: target.start,
                    input: probabilities,
                    out: target.out.bits(),
                    mask: Span::EMPTY,
                    zip: AtMost {
                        one: bounds::bits_of_one(dtype) as U,
                        keeps_f64: dtype == DType::F64,
                        probability: PhantomData::<P>,
                    },
                }
            ))
        })?;
        Ok(words)
    }

    fn bernoulli_in_one_reading(
        &mut self,
        Target { out, start, .. }: Target,
        p: AnySpan,
    ) -> Result<()> {
        let outcomes = self.scratch.reserve(&mut self.call, p.len.div_ceil(4))?;
        let verdict = with_dtype!("bernoulli", p.dtype, [f32, f64], |P| {
            self.call.inspect(1, |status| {
                Each(CheckAndDraw {
                    check: CheckProbabilities {
                        probabilities: p.span::<P>(),
                        status,
                    },
                    key: self.key,
                    first_lane: start / 4,
                    outcomes,
                    trial: AtMost {
                        one: 1,
                        keeps_f64: out.dtype == DType::F64,
                        probability: PhantomData,
                    },
                })
            })
        });
        require_no_fault(&verdict?)?;
        let one = bounds::bits_of_one(out.dtype);
        with_bits!(out.dtype, |U| self.call.run(&Each(WriteOutcomes {
            outcomes,
            out: out.bits(),
            one: one as U
        })))
    }
}
