//! Philox on the CPU.

use twinrand_core::engine::Philox;
use twinrand_core::layout::philox::{LANES, PhiloxFill};
use twinrand_core::transform::Transform;

use super::emit::{Emitter, Sink};
use super::{Cpu, RunOnCpu, in_parallel};
use crate::Result;

const TILE_BLOCKS: usize = 256;
const TASK_BLOCKS: u64 = 8192;

/// The blocks from `index` of lane `first` on, in output order: `GROUP_BLOCKS` from each lane.
#[inline(never)]
fn make_blocks<const GROUP_BLOCKS: u32>(
    cpu: Cpu,
    seed: u64,
    first: u32,
    index: u64,
    pairs: &mut [[[u32; 4]; 2]],
) {
    cpu.vectorized(
        pairs,
        #[inline(always)]
        move |pairs, pace| {
            for i in pace.up_to(pairs.len()) {
                let lane = first.wrapping_add((i as u32).wrapping_mul(2 / GROUP_BLOCKS));
                let second = if GROUP_BLOCKS == 1 {
                    (lane.wrapping_add(1).into(), index)
                } else {
                    (lane.into(), index.wrapping_add(1))
                };
                pairs[i] = Philox::blocks(seed, [(lane.into(), index), second]);
            }
        },
    );
}

impl<T: Transform> RunOnCpu for PhiloxFill<T> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: the caller vouches for the plan's memory.
        let head = unsafe { self.head() };
        let sink = Emitter {
            cpu,
            transform: &self.transform,
            out: self.out,
            skip: head.phase.into(),
        };
        let (row_blocks, group_blocks) = (u64::from(Self::ROW_BLOCKS), Self::GROUP_BLOCKS);
        in_parallel(self.blocks(head.phase), TASK_BLOCKS, &|mut blocks| {
            let mut tile = [[[0; 4]; 2]; TILE_BLOCKS / 2];
            while !blocks.is_empty() {
                let (row, place) = (
                    blocks.start / row_blocks,
                    (blocks.start % row_blocks) as u32,
                );
                // SAFETY: as above.
                let column = unsafe { self.column(&head, place) };
                // A tile ends where the position changes or the lane number wraps.
                let alike = (column.run_end * group_blocks - place)
                    .min((LANES - column.lane) * group_blocks);
                let len = (blocks.end - blocks.start).min(alike.into()) as usize;
                let len = len.min(TILE_BLOCKS);
                let make = if group_blocks == 1 {
                    make_blocks::<1>
                } else {
                    make_blocks::<2>
                };
                let index = column.block.wrapping_add(row * u64::from(group_blocks));
                make(
                    cpu,
                    head.seed,
                    column.lane,
                    index,
                    &mut tile[..len.div_ceil(2)],
                );
                let tile = &tile.as_flattened()[..len];
                // SAFETY: each block is in one tile.
                unsafe { sink.emit(blocks.start * (4 / T::WORDS) as u64, tile.as_flattened()) };
                blocks.start += tile.len() as u64;
            }
        });
        Ok(())
    }
}
