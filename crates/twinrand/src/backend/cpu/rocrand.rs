//! rocRAND's Philox order on the CPU.

use twinrand_core::engine::Philox;
use twinrand_core::plan::rocrand::InOrder;
use twinrand_core::transform::Transform;

use super::emit::{Emitter, Sink};
use super::{Cpu, RunOnCpu};
use crate::Result;

const TILE_BLOCKS: usize = 128;
const TASK_BLOCKS: u64 = 8192;

/// The blocks of subsequence 0 from `first` on.
#[inline(never)]
fn make_blocks(cpu: Cpu, seed: u64, first: u64, out: &mut [[u32; 4]]) {
    cpu.vectorized(
        out,
        #[inline(always)]
        move |out, pace| {
            for i in pace.up_to(out.len()) {
                out[i] = Philox::block(seed, 0, first.wrapping_add(i as u64));
            }
        },
    );
}

impl<T: Transform> RunOnCpu for InOrder<T> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: the output is the plan's, and each group is in one tile.
        let sink = unsafe { Emitter::new(cpu, &self.transform, self.out, self.lead()) };
        let overhang = self.phase as usize % T::WORDS;
        cpu.in_parallel(self.groups(), TASK_BLOCKS, &|groups| {
            let mut tile = [[0; 4]; TILE_BLOCKS + 1];
            for first in groups.clone().step_by(TILE_BLOCKS) {
                let len = (groups.end - first).min(TILE_BLOCKS as u64) as usize;
                let (block, unit) = (self.block.wrapping_add(first), first * Self::GROUP as u64);
                sink.prepare(unit, (len * Self::GROUP) as u64);
                make_blocks(cpu, self.seed, block, &mut tile[..len + overhang]);
                sink.emit(unit, &tile.as_flattened()[overhang..][..4 * len]);
            }
        });
        Ok(())
    }
}
