//! Philox on the CPU.

use twinrand_core::engine::Philox;
use twinrand_core::plan::curand::philox::{LANES, PhiloxFill};
use twinrand_core::transform::Transform;

use super::emit::{Emitter, Sink};
use super::{Cpu, RunOnCpu};
use crate::Result;

const TILE_BLOCKS: usize = 128;
const TASK_BLOCKS: u64 = 8192;

/// The blocks that the widest vector code makes at a time.
const STEP_BLOCKS: usize = 32;

/// The blocks from `index` of lane `first` on, in output order: one or two from each lane. `out` is a
/// whole number of steps. With `APART`, each block's index is further on by its entry of `ahead`.
#[inline(never)]
fn make_blocks<const APART: bool>(
    cpu: Cpu,
    seed: u64,
    first: u32,
    index: u64,
    group_blocks: u32,
    ahead: &[u64],
    out: &mut [[u32; 4]],
) {
    #[cfg(target_arch = "x86_64")]
    super::x86::return_on_vectors!(
        cpu,
        x86::philox::blocks<APART>(seed, first, index, group_blocks, ahead, out)
    );
    let spread = group_blocks - 1;
    cpu.vectorized(
        out,
        #[inline(always)]
        move |out, pace| {
            for i in pace.up_to(out.len()) {
                let (lane, part) = (first.wrapping_add(i as u32 >> spread), i as u32 & spread);
                let index = index.wrapping_add(if APART { ahead[i] } else { 0 });
                out[i] = Philox::block(seed, lane.into(), index.wrapping_add(part.into()));
            }
        },
    );
}

impl<T: Transform> RunOnCpu for PhiloxFill<T> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: the head and the table are the plan's, and are only read. Each block is in one tile.
        let (head, table, sink) = unsafe {
            let head = self.head();
            let sink = Emitter::new(cpu, &self.transform, self.out, head.phase.into());
            (head, self.table.as_slice(), sink)
        };
        let (row_blocks, group_blocks) = (u64::from(Self::ROW_BLOCKS), Self::GROUP_BLOCKS);
        cpu.in_parallel(self.blocks(head.phase), TASK_BLOCKS, &|mut blocks| {
            let (mut tile, mut ahead) = ([[0; 4]; TILE_BLOCKS], [0; TILE_BLOCKS]);
            while !blocks.is_empty() {
                let (row, place) = (
                    blocks.start / row_blocks,
                    (blocks.start % row_blocks) as u32,
                );
                // SAFETY: the runs are the plan's, and `place` is a remainder of `ROW_BLOCKS`.
                let column = unsafe { self.column(&head, place) };
                // A tile ends where its run does or the lane number wraps.
                let alike = (column.run_end * group_blocks - place)
                    .min((LANES - column.lane) * group_blocks);
                let len = (blocks.end - blocks.start).min(alike.into()) as usize;
                let len = len.min(TILE_BLOCKS);
                let index = column.block.wrapping_add(row * u64::from(group_blocks));
                let steps = &mut tile[..len.next_multiple_of(STEP_BLOCKS)];
                let block_units = (4 / T::WORDS) as u64;
                sink.prepare(blocks.start * block_units, len as u64 * block_units);
                let make = if table.is_empty() {
                    make_blocks::<false>
                } else {
                    let lanes = &table[column.lane as usize..];
                    let groups = ahead.chunks_exact_mut(Self::GROUP_BLOCKS as usize);
                    groups
                        .zip(lanes)
                        .take(len)
                        .for_each(|(group, &own)| group.fill(own));
                    make_blocks::<true>
                };
                make(
                    cpu,
                    head.seed,
                    column.lane,
                    index,
                    group_blocks,
                    &ahead,
                    steps,
                );
                let tile = &tile[..len];
                sink.emit(blocks.start * block_units, tile.as_flattened());
                blocks.start += tile.len() as u64;
            }
        });
        Ok(())
    }
}
