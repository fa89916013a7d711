//! Trials with a tensor of probabilities, which PyTorch and Paddle draw alike.

use std::marker::PhantomData;

use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::grid::GridZip;
use twinrand_core::plan::order::key::KeySource;
use twinrand_core::plan::torch::bernoulli::{
    AtMost, CheckAndDraw, CheckProbabilities, WriteOutcomes,
};
use twinrand_core::plan::walk::{Walk, Walked};
use twinrand_core::plan::{Each, Span};
use twinrand_core::{Class, FloatType};

use super::zip::run_zip;
use crate::error::{at_most, require, require_floats};
use crate::memory::{Arranged, Call, Order, Runnable, Scratch, Target};
use crate::{AnyInput, AnyView, DType, Result, Vendor, bf16, f16};

/// Probabilities of this many bytes would not stay in a GPU's cache from their check to their use.
const UNCACHED_BYTES: u64 = 1 << 24;

/// Element `i` takes word `i % 4` of subsequence `i / 4`, on any card.
pub(crate) struct Trials<'c, 'a> {
    pub call: &'c mut Call<'a>,
    pub scratch: &'c mut Scratch,
    pub key: KeySource,
    pub vendor: Vendor,
}

impl<'a> Trials<'_, 'a> {
    pub fn run(&mut self, out: AnyView<'a>, p: AnyInput<'a>, order: Order) -> Result<()> {
        const WHAT: &str = "the tensor of probabilities";

        let Arranged {
            target,
            others,
            walk,
            ..
        } = self.call.arrange(out, &[(WHAT, p)], None, order)?;
        let (p, walk) = (others[0].expect("it was lent"), walk.as_deref());
        require_floats(WHAT, p)?;
        at_most("the number of elements", target.total, u32::MAX.into())?;
        if p.len == 0 {
            return Ok(());
        }
        let (dtype, is_checked) = (target.out.dtype, !self.call.device().is_capturing()?);
        // Reading 16-bit probabilities again costs no more than keeping their outcomes.
        let is_long = p.bytes().len >= UNCACHED_BYTES && p.dtype.size() >= 4;
        let has_whole_lanes = walk.is_none() && target.start.is_multiple_of(4);
        if is_checked && is_long && has_whole_lanes && self.call.device().is_gpu() {
            return self.in_one_reading(target, p);
        }
        with_dtype!("bernoulli", p.dtype, [f16, bf16, f32, f64], |P| {
            let probabilities = p.span::<P>();
            if is_checked {
                require_probabilities(self.call, probabilities, walk)?;
            }
            with_bits!(dtype, |U| run_zip(
                self.call,
                walk,
                GridZip {
                    key: self.key,
                    // The originals launch a thread for every four elements: all are in round 0.
                    threads: target.total.div_ceil(4).next_multiple_of(256) as u32,
                    width: 4,
                    whole_blocks: false,
                    start: target.start,
                    input: probabilities,
                    out: target.out.bits(),
                    mask: Span::EMPTY,
                    zip: AtMost {
                        one: bits_of_one(dtype) as U,
                        keeps_f64: dtype == DType::F64,
                        vendor: self.vendor,
                        probability: PhantomData::<P>,
                    },
                }
            ))
        })
    }

    fn in_one_reading(&mut self, Target { out, start, .. }: Target, p: AnySpan) -> Result<()> {
        let outcomes = self.scratch.reserve(self.call, p.len.div_ceil(4))?;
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
                        vendor: self.vendor,
                        probability: PhantomData,
                    },
                })
            })
        });
        require_no_fault(&verdict?)?;
        let one = bits_of_one(out.dtype);
        with_bits!(out.dtype, |U| self.call.run(&Each(WriteOutcomes {
            outcomes,
            out: out.bits(),
            one: one as U
        })))
    }
}

pub(crate) fn bits_of_one(dtype: DType) -> u64 {
    match dtype.class() {
        Class::Bool | Class::Unsigned | Class::Signed => 1,
        Class::Float(FloatType::F16) => f16::ONE.to_bits().into(),
        Class::Float(FloatType::BF16) => bf16::ONE.to_bits().into(),
        Class::Float(FloatType::F32) => 1f32.to_bits().into(),
        Class::Float(FloatType::F64) => 1f64.to_bits(),
    }
}

/// Refuses a tensor with an element that is NaN or outside [0, 1]. On a GPU it waits for the verdict.
pub(crate) fn require_probabilities<P>(
    call: &mut Call,
    probabilities: Span<P>,
    walk: Option<&Walk>,
) -> Result<()>
where
    Each<CheckProbabilities<P>>: Runnable,
    Each<Walked<CheckProbabilities<P>>>: Runnable,
{
    let check = |status| CheckProbabilities {
        probabilities,
        status,
    };
    let verdict = match walk {
        Some(&walk) => call.inspect(1, |status| {
            Each(Walked {
                plan: check(status),
                walk,
            })
        }),
        None => call.inspect(1, |status| Each(check(status))),
    };
    require_no_fault(&verdict?)
}

fn require_no_fault(verdict: &[u32]) -> Result<()> {
    let value = format_args!("NaN or outside that range for one of them");
    require(verdict == [0], "every probability", "from 0 to 1", value)
}
