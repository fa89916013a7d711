//! Normals: which of PyTorch's two forms a tensor gets, and what happens at its ends.

use std::ops::Range;

use twinrand_core::FloatType;
use twinrand_core::plan::order::sequence::Draw;
use twinrand_core::plan::torch_cpu::normal::{
    BLOCK, BlockNormal, BlockNormalDouble, BlockNormalHalf, PairNormal,
};

use super::operation::Operation;
use crate::error::require_floats;
use crate::memory::{Runnable, Target};
use crate::sequence::{self, InOrder};
use crate::torch::normal::{Moment, steps};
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

impl<'a> Operation<'a> {
    /// `normal_kernel`, for a contiguous tensor.
    pub fn normal(&mut self, target: Target, mean: f64, std: f64) -> Result<()> {
        let scaling = self.platform.scaling(mean, std);
        if target.total < BLOCK {
            return self.pairs(target, PairNormal::<false>(scaling));
        }
        let (mean, std) = (mean as f32, std as f32);
        match require_floats("the output", target.out)?.float {
            FloatType::F16 => self.blocks(target, BlockNormalHalf::<f16>::new(mean, std)),
            FloatType::BF16 => self.blocks(target, BlockNormalHalf::<bf16>::new(mean, std)),
            FloatType::F32 if self.platform.fuses() => {
                self.blocks(target, BlockNormal::<true> { mean, std })
            }
            FloatType::F32 => self.blocks(target, BlockNormal::<false> { mean, std }),
            FloatType::F64 => self.blocks(target, BlockNormalDouble(scaling)),
        }
    }

    /// `normal_fill` draws for every element. If they are no whole number of blocks, it then draws one more
    /// block, and writes it over the last 16.
    fn blocks<D: Draw>(&mut self, target: Target, draw: D) -> Result<()>
    where
        for<'e> InOrder<'e, D>: Runnable,
    {
        let total = target.total;
        if total.is_multiple_of(BLOCK) {
            return self.draw(target, draw);
        }
        let kept = section(target, 0..total - BLOCK);
        self.draw(Target { total, ..kept }, draw)?;
        self.draw(section(target, total - BLOCK..total), draw)
    }

    /// The pair form. The first element may be the spare of an earlier call's pair, and the last may leave
    /// one. Those two are made on the host, which keeps the spare.
    pub fn pairs<const LOG: bool>(&mut self, target: Target, draw: PairNormal<LOG>) -> Result<()>
    where
        for<'e> InOrder<'e, PairNormal<LOG>>: Runnable,
    {
        let first = u64::from(self.source.spare_normal.is_some()).min(target.total);
        let end = target.total - (target.total - first) % 2;
        let single = |this: &mut Self, elements: Range<u64>| {
            let value = elements
                .clone()
                .next()
                .map(|_| draw.value(this.source.normal()));
            sequence::put(&mut this.call, section(target, elements).out, value)
        };
        single(self, 0..first)?;
        self.draw(section(target, first..end), draw)?;
        single(self, end..target.total)
    }

    pub fn normal_each(&mut self, target: Target, moments: [Moment<'a>; 2]) -> Result<()> {
        let (std, scaling) = steps(&mut self.call, target.out, moments)?;
        self.normal(target, 0.0, std)?;
        self.call.run(&scaling)
    }
}
