//! Philox on the CPU.

use twinrand_core::engine::Philox;
use twinrand_core::layout::philox::{LANES, PhiloxFill};
use twinrand_core::transform::Transform;

use super::emit::{Emitter, Sink};
use super::{Cpu, RunOnCpu, in_parallel};
use crate::Result;

const TILE_BLOCKS: usize = 256;
const TASK_BLOCKS: u64 = 8192;

impl Cpu {
    /// Block `index` of as many subsequences, from `first` on, as `blocks` holds.
    #[inline(never)]
    pub(super) fn philox_blocks(self, seed: u64, first: u32, index: u64, blocks: &mut [[u32; 4]]) {
        self.vectorized(
            blocks,
            #[inline(always)]
            move |blocks, pace| {
                for i in pace.up_to(blocks.len()) {
                    blocks[i] = Philox::block(seed, first.wrapping_add(i as u32).into(), index);
                }
            },
        );
    }

    /// As [`philox_blocks`](Self::philox_blocks), with two blocks of each subsequence.
    #[inline(never)]
    fn philox_pairs(self, seed: u64, first: u32, index: u64, blocks: &mut [[u32; 4]]) {
        self.vectorized(
            blocks,
            #[inline(always)]
            move |blocks, pace| {
                for i in pace.up_to(blocks.len()) {
                    let (lane, half) = (first.wrapping_add(i as u32 / 2), i as u32 % 2);
                    blocks[i] = Philox::block(seed, lane.into(), index.wrapping_add(half.into()));
                }
            },
        );
    }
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
            let mut tile = [[0; 4]; TILE_BLOCKS];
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
                let tile = &mut tile[..len.min(TILE_BLOCKS)];
                let make = if group_blocks == 1 {
                    Cpu::philox_blocks
                } else {
                    Cpu::philox_pairs
                };
                let index = column.block.wrapping_add(row * u64::from(group_blocks));
                make(cpu, head.seed, column.lane, index, tile);
                // SAFETY: each block is in one tile.
                unsafe { sink.emit(blocks.start * (4 / T::WORDS) as u64, tile.as_flattened()) };
                blocks.start += tile.len() as u64;
            }
        });
        Ok(())
    }
}
