//! The operators that make each element from that of another tensor.

use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::grid::GridZip;
use twinrand_core::plan::order::key::{Key, KeySource};
use twinrand_core::plan::order::sample::Poisson;
use twinrand_core::plan::paddle::dropout::Dropout;
use twinrand_core::plan::paddle::poisson::Counts;
use twinrand_core::plan::walk::{Walk, Walked};
use twinrand_core::plan::{Each, Span};

use super::Operation;
use crate::error::{at_most, require, require_floats, require_same_type};
use crate::memory::{Arranged, Order, Target};
use crate::ops::bernoulli::Trials;
use crate::ops::sample;
use crate::ops::zip::{require_mask_type, run_zip};
use crate::{AnyInput, AnyView, Card, Result, bf16, f16};

// What these reserve, whatever the length.
const BERNOULLI_WORDS: u64 = 12;
const POISSON_WORDS: u64 = 20;

/// The threads of a dropout: `GetGpuLaunchConfig1D` for four elements each, held to what the card runs at once.
fn dropout_threads(card: Card, elements: u64) -> u64 {
    const WIDEST: u64 = 512;

    let sms = u64::from(card.sm_count());
    let shares = [2, 4].map(|blocks_per_sm| elements / 4 / (blocks_per_sm * sms));
    let share = shares.into_iter().find(|&share| share < WIDEST);
    let block = share.map_or(WIDEST, |share| share.next_power_of_two().max(64));
    let resident = sms * u64::from(card.threads_per_sm()) / block;
    block * elements.div_ceil(4 * block).min(resident).max(1)
}

impl<'a> Operation<'a> {
    pub fn bernoulli(&mut self, out: AnyView<'a>, p: AnyInput<'a>) -> Result<u64> {
        require_same_type("the tensor of probabilities", p.dtype(), out.dtype())?;
        let mut trials = Trials {
            key: self.key_source(),
            call: &mut self.call,
            scratch: self.scratch,
            vendor: self.card.vendor(),
        };
        trials.run(out, p, Order::Logical).map(|()| BERNOULLI_WORDS)
    }

    pub fn poisson(&mut self, out: AnyView<'a>, rate: AnyInput<'a>) -> Result<u64> {
        const WHAT: &str = "the tensor of rates";

        // Paddle's kernel takes both in 32 bits.
        let [seed, offset] =
            [self.key.seed, self.key.offset].map(|number| u64::from(number as u32));
        let (key, tensors) = (Key { seed, offset }, [(WHAT, rate)]);
        if offset.is_multiple_of(4) || out.is_empty() {
            sample::run_anywhere::<Poisson>(
                &mut self.call,
                KeySource::by_value(key),
                out,
                &tensors,
            )?;
            return Ok(POISSON_WORDS);
        }
        require_same_type(WHAT, rate.dtype(), out.dtype())?;
        let Arranged {
            target,
            others,
            walk,
            ..
        } = self.call.arrange(out, &tensors, None, Order::Logical)?;
        at_most("the number of elements", target.total, u32::MAX.into())?;
        let plan = Counts {
            key,
            rates: require_floats(WHAT, others[0].expect("it was lent"))?,
            out: require_floats("the output", target.out)?,
        };
        let walk = walk.map_or_else(
            || Walk::of_neighbours(target.start, target.out.len),
            |walk| *walk,
        );
        self.call.run(&Each(Walked { plan, walk }))?;
        Ok(POISSON_WORDS)
    }

    pub fn dropout(
        &mut self,
        out: AnyView<'a>,
        mask: Option<AnyView<'a>>,
        input: AnyInput<'a>,
        p: f64,
        scales: bool,
    ) -> Result<u64> {
        require_same_type("the input", input.dtype(), out.dtype())?;
        mask.iter().try_for_each(require_mask_type)?;
        let (inputs, mask) = ([("the input", input)], mask.map(|mask| ("the mask", mask)));
        let arranged = self.call.arrange(out, &inputs, mask, Order::Logical)?;
        let (Target { out, start, total }, [input, mask]) = (arranged.target, arranged.others);
        let threads = dropout_threads(self.card, total);
        let rounds = total.div_ceil(4 * threads);
        // More threads change nothing in a single round. In several, every real card has whole tiles.
        let fits = rounds <= 1 || threads.is_multiple_of(256);
        require(
            fits,
            "a multiprocessor's threads",
            "a multiple of 512",
            self.card.threads_per_sm(),
        )?;
        with_dtype!("dropout", out.dtype, [f16, bf16, f32, f64], |E| {
            let plan = GridZip {
                key: self.key_source(),
                threads: threads.next_multiple_of(256) as u32,
                width: 4,
                whole_blocks: false,
                start,
                input: input.expect("it was lent").span(),
                out: out.span(),
                mask: mask.map_or(Span::EMPTY, AnySpan::bits),
                zip: Dropout::<E>::new(self.card.vendor(), p, scales),
            };
            run_zip(&mut self.call, arranged.walk.as_deref(), plan)
        })?;
        Ok(if p == 0.0 || p as f32 == 1.0 {
            0
        } else {
            4 * rounds
        })
    }
}
