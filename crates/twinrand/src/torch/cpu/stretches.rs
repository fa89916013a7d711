//! Boxes, and outputs with gaps. The sequence can only be read in order, so each stretch of it that holds
//! wanted elements is made in scratch memory, and they are copied out.

use twinrand_core::plan::any_span::AnySpan;

use super::serve::MtCall;
use crate::Result;
use crate::memory::{Arranged, Target};

/// The most elements in a stretch. Making this many hides the jumps to it and past it.
const LONGEST: u64 = 1 << 24;

impl MtCall<'_> {
    /// Serves any output with `fill`, which serves a range and moves the generator as for the whole.
    pub fn in_stretches(
        &mut self,
        Arranged { target, walk, .. }: Arranged,
        fill: &dyn Fn(&mut Self, Target) -> Result<()>,
    ) -> Result<()> {
        let Some(walk) = walk else {
            return fill(self, target);
        };
        let (before, dtype) = (self.source.clone(), target.out.dtype);
        let mut waiting = vec![(walk.at(0), walk.axes().collect::<Vec<_>>())];
        while let Some((first, mut axes)) = waiting.pop() {
            let steps = axes.iter().map(|(extent, step)| (extent - 1) * step.index);
            let len = steps.sum::<u64>() + 1;
            if len > LONGEST {
                let outermost = axes.iter().rposition(|&(extent, _)| extent > 1);
                let outermost = outermost.expect("one element is a short stretch");
                let (extent, step) = axes[outermost];
                for (skipped, half) in [(0, extent / 2), (extent / 2, extent - extent / 2)] {
                    axes[outermost].0 = half;
                    waiting.push((first.plus(skipped, &step), axes.clone()));
                }
                continue;
            }
            let words = (len * dtype.size() as u64).div_ceil(8);
            let memory = self.scratch.stretch.reserve::<u64>(&mut self.call, words)?;
            let stretch = AnySpan::new(memory.start.cast(), len, dtype);
            self.source.clone_from(&before);
            fill(
                self,
                Target {
                    out: stretch,
                    start: first.index,
                    ..target
                },
            )?;
            self.call
                .gather(target.out.part(first.places[0], u64::MAX), stretch, &axes)?;
        }
        Ok(())
    }
}
