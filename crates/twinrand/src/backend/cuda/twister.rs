//! The launch shapes of the Mersenne Twisters.

use twinrand_core::engine::{mt19937, mtgp32};
use twinrand_core::plan::curand::twister::{
    JUMP_STAGES, JUMP_THREADS, MTGP32_RING, Mt19937Fill, Mt19937Jump, Mtgp32Fill, PADDED_LANE,
    TILE_LANES,
};
use twinrand_core::transform::Transform;

use super::launch::Shape;
use super::{Cuda, Kernel, RunOnGpu};
use crate::Result;

fn shape(blocks: u64, threads: usize, shared_words: usize) -> Shape {
    Shape {
        grid: [blocks as u32, 1],
        block: threads as u32,
        shared_bytes: 4 * shared_words as u32,
    }
}

impl<T: Transform> RunOnGpu for Mtgp32Fill<T>
where
    Self: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // SAFETY: each lane has a block, with a thread for each word of a round, and room for the ring and both
        // tables.
        unsafe {
            gpu.launch(
                self,
                shape(self.lanes.len, mtgp32::BLOCK, MTGP32_RING as usize + 2 * 16),
            )
        }
    }
}

impl<T: Transform> RunOnGpu for Mt19937Fill<T>
where
    Self: Kernel,
{
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        let tiles = self.lanes.len / TILE_LANES as u64;
        // SAFETY: each whole tile has a block, with a thread for each member, and room for its padded lanes.
        unsafe {
            gpu.launch(
                self,
                shape(tiles, TILE_LANES * mt19937::GROUP, TILE_LANES * PADDED_LANE),
            )
        }
    }
}

impl RunOnGpu for Mt19937Jump {
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        // A few jumps are each shared among blocks, so that they too keep the whole GPU busy.
        let wanted = 4 * u64::from(gpu.info().sm_count) / self.to.len.max(1);
        let shares = (wanted as u32).next_power_of_two().min(JUMP_STAGES);
        let shape = shape(self.to.len, JUMP_THREADS, 2 * mt19937::STATE).rows(shares);
        // SAFETY: the lanes start at zero. Each has a power of two of blocks, which divides the stages, with room
        // for two states.
        unsafe {
            gpu.clear(self.to)?;
            gpu.launch(self, shape)
        }
    }
}
