//! The launches of the stable sort.
//!
//! Evenly spread keys are dealt into buckets, by way of groups if those are many, and each bucket is
//! sorted in shared memory. A merge sort, which takes any keys, is enqueued behind them. Its kernels return at
//! once if no bucket overflowed, so the host never waits to learn which way the keys went.
//!
//! The keys of a race are first counted in levels. That evens them out, and shows which cannot be wanted.

use twinrand_core::plan::sort::{
    CountLevels, Deal, DealGroups, LEVELS, MergeRuns, Pairs, Sort, SortBuckets, SortRuns,
    SumBuckets, SumLevels, THREADS, TILE,
};

use super::launch::Shape;
use super::{Cuda, RunOnGpu};
use crate::Result;

/// A tile of keys, one of indices, one of counters, a word for each warp, and one more.
const SHARED_BYTES: u32 = TILE * 16 + (THREADS / 32 + 1) * 4;
/// Enough to balance the load, and few enough that a launch with nothing to do is quick.
const SM_BLOCKS: u64 = 8;

fn blocks(count: u32) -> Shape {
    Shape {
        grid: [count, 1],
        block: THREADS,
        shared_bytes: SHARED_BYTES,
    }
}

impl RunOnGpu for Sort {
    unsafe fn run_on_gpu(&self, gpu: &Cuda) -> Result<()> {
        if self.order.keep == 0 {
            return Ok(());
        }
        // SAFETY: both work in this plan's memory, one after the other on the stream.
        unsafe {
            if self.buckets > 0 {
                bucket_sort(*self, gpu)?;
            }
            merge_sort(*self, gpu)
        }
    }
}

/// # Safety
/// As [`RunOnGpu::run_on_gpu`].
unsafe fn bucket_sort(sort: Sort, gpu: &Cuda) -> Result<()> {
    let (tiles, grouping) = (sort.order.columns.div_ceil(TILE), sort.order.groups());
    let (buckets, groups) = grouping.piles(&sort);
    // SAFETY: the piles are parts of the plan's own memory, the counters start at zero, and each kernel has the
    // blocks that its `Entry` names.
    unsafe {
        gpu.clear(sort.tallies)?;
        gpu.clear(sort.crowded)?;
        if sort.levels.len > 0 {
            gpu.clear(sort.levels)?;
            let counters = tiles.min(4 * gpu.info().sm_count);
            gpu.launch(&CountLevels(sort), blocks(counters))?;
            gpu.launch(&SumLevels(sort), blocks(LEVELS / THREADS))?;
        }
        let to = groups.unwrap_or(buckets);
        gpu.launch(&Deal { sort, to }, blocks(tiles))?;
        if let Some(from) = groups {
            for wave in grouping.waves() {
                let plan = DealGroups {
                    sort,
                    from,
                    to: buckets,
                    first_group: wave.start,
                };
                gpu.launch(&plan, blocks(wave.len() as u32).rows(1 << from.shift))?;
            }
        }
        let adders = sort.buckets.div_ceil(THREADS).min(gpu.info().sm_count);
        gpu.launch(&SumBuckets(sort), blocks(adders))?;
        let from = buckets;
        gpu.launch(&SortBuckets { sort, from }, blocks(sort.buckets))
    }
}

/// # Safety
/// As [`RunOnGpu::run_on_gpu`].
unsafe fn merge_sort(sort: Sort, gpu: &Cuda) -> Result<()> {
    let (rows, columns, count) = (sort.order.rows, sort.order.columns, sort.pairs.keys.len);
    let shape = |tiles: u64| blocks(tiles.min(SM_BLOCKS * u64::from(gpu.info().sm_count)) as u32);
    let width = columns.min(TILE).next_power_of_two();
    let row_runs = columns.div_ceil(width);
    let passes = row_runs.next_power_of_two().ilog2();

    let spare = Pairs::over(sort.spare).part(0, count);
    // The passes go back and forth, and the last must end in the plan's own pairs.
    let before = |pass: u32| [sort.pairs, spare][(passes - pass) as usize % 2];

    let tiles = (rows * u64::from(row_runs)).div_ceil((TILE / width).into());
    let runs = SortRuns {
        sort,
        to: before(0),
        width,
        row_runs,
        tiles,
    };
    // SAFETY: `to` is the plan's pairs or as many in `spare`, and the blocks stride over the tiles.
    unsafe { gpu.launch(&runs, shape(tiles))? };
    for pass in 0..passes {
        let row_merges = row_runs.div_ceil(2 << pass);
        let merge_tiles = sort.order.keep.div_ceil(TILE).min(2 << pass);
        let tiles = rows * u64::from(row_merges) * u64::from(merge_tiles);
        let merge = MergeRuns {
            sort,
            from: before(pass),
            to: before(pass + 1),
            width: TILE << pass,
            row_merges,
            merge_tiles,
            tiles,
        };
        // SAFETY: a pass reads one of those two sets and writes the other, and the blocks stride over the tiles.
        unsafe { gpu.launch(&merge, shape(tiles))? };
    }
    Ok(())
}
