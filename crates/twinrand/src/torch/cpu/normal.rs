//! Normals: which of PyTorch's two forms a tensor gets, and what happens at its ends.

use std::ops::Range;

use twinrand_core::FloatType;
use twinrand_core::plan::order::sequence::Draw;
use twinrand_core::plan::torch_cpu::normal::{
    BLOCK, BlockNormal, BlockNormalDouble, BlockNormalHalf, BlockNormalPortable, PairNormal,
};
use twinrand_core::plan::torch_cpu::{Narrowed, Scaling};

use super::serve::MtCall;
use crate::backend::InOrder;
use crate::error::require_floats;
use crate::memory::{Runnable, Target};
use crate::ops::sequence;
use crate::torch::moments::{Moment, steps};
use crate::{Result, bf16, f16};

/// These `elements` of a fill as a fill of their own, with whatever part of the window lies in them.
fn section(Target { out, start, .. }: Target, elements: Range<u64>) -> Target {
    let first = start.clamp(elements.start, elements.end);
    let end = (start + out.len).clamp(first, elements.end);
    Target {
        out: out.part(first.saturating_sub(start), end - first),
        start: first - elements.start,
        total: elements.end - elements.start,
    }
}

impl<'a> MtCall<'a> {
    /// `normal_kernel`, for a contiguous tensor.
    pub fn normal(&mut self, target: Target, mean: f64, std: f64) -> Result<()> {
        let (platform, release) = (self.platform, self.release);
        if target.total < BLOCK {
            return self.pairs(target, PairNormal::<false>(platform.scaling(mean, std)));
        }
        let float = require_floats("the output", target.out)?.float;
        let is_shared = release.shares_block_normal();
        let fused = platform.fuses() || is_shared;
        if float == FloatType::F64 {
            return self.blocks(
                target,
                BlockNormalDouble(Scaling {
                    scale: std,
                    shift: mean,
                    fused,
                }),
            );
        }
        let parameters = if is_shared { FloatType::F32 } else { float };
        let [mean, std] = [mean, std].map(|parameter| platform.stored(parameters, parameter));
        let rounds_each_step = !release.draws_halves_in_f32();
        match parameters {
            FloatType::F16 if rounds_each_step => {
                self.blocks(target, BlockNormalHalf::<f16>::new(mean, std))
            }
            FloatType::BF16 if rounds_each_step => {
                self.blocks(target, BlockNormalHalf::<bf16>::new(mean, std))
            }
            FloatType::F32 if platform.has_avx2() && platform.fuses() => {
                self.blocks(target, BlockNormal::<true> { mean, std })
            }
            FloatType::F32 if platform.has_avx2() => {
                self.blocks(target, BlockNormal::<false> { mean, std })
            }
            _ => self.blocks(
                target,
                BlockNormalPortable(Scaling {
                    scale: std,
                    shift: mean,
                    fused,
                }),
            ),
        }
    }

    /// `normal_fill` draws for every element. If they are no whole number of blocks, it then draws one more
    /// block, and writes it over the last 16. Where it works in a wider type than the output's, it draws for
    /// whole blocks only.
    fn blocks<D: Draw>(&mut self, target: Target, draw: D) -> Result<()>
    where
        for<'e> InOrder<'e, D>: Runnable,
    {
        let total = target.total;
        if total.is_multiple_of(BLOCK) {
            return self.draw(target, draw);
        }
        let kept = section(target, 0..total - BLOCK);
        let is_widened = target.out.dtype.size() == 2 && self.release.draws_halves_in_f32();
        let drawn = if is_widened {
            total - total % BLOCK
        } else {
            total
        };
        self.draw(
            Target {
                total: drawn,
                ..kept
            },
            draw,
        )?;
        self.draw(section(target, total - BLOCK..total), draw)
    }

    /// The pair form. The first element may be the spare of an earlier call's pair, and the last may leave
    /// one. Those two are made on the host, which keeps the spare.
    pub fn pairs<const LOG: bool>(&mut self, target: Target, draw: PairNormal<LOG>) -> Result<()>
    where
        for<'e> InOrder<'e, Narrowed<PairNormal<LOG>>>: Runnable,
    {
        let first = u64::from(self.source.spare_normal.is_some()).min(target.total);
        let end = target.total - (target.total - first) % 2;
        let narrowing = self
            .platform
            .narrowing(require_floats("the output", target.out)?.float);
        let single = |this: &mut Self, elements: Range<u64>| {
            let value = elements
                .clone()
                .next()
                .map(|_| narrowing.prepare(draw.value(this.source.normal())));
            sequence::put(&mut this.call, section(target, elements).out, value)
        };
        single(self, 0..first)?;
        self.draw_f64(section(target, first..end), draw)?;
        single(self, end..target.total)
    }

    pub fn normal_each(&mut self, target: Target, moments: [Moment<'a>; 2]) -> Result<()> {
        let (std, scaling) = steps(&mut self.call, target.out, moments)?;
        self.normal(target, 0.0, std)?;
        self.call.run(&scaling)
    }
}
