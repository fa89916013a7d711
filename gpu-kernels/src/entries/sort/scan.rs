//! Running sums over a block's threads, and over a launch's.

use twinrand_core::plan::sort::THREADS;
use twinrand_core::plan::unrolled;
use twinrand_kernel::shared::Shared;
use twinrand_kernel::{thread, warp};

use super::{TURNS, Workspace};

/// The sum of `value` over this lane and the warp's earlier ones.
#[inline(always)]
fn warp_sum_through(mut value: u32) -> u32 {
    for step in 0..warp::SIZE.ilog2() {
        let (other, _) = warp::warp_shuffle_up(warp::FULL_MASK, value, 1 << step, warp::SIZE);
        value += if thread::thread_idx_x() % warp::SIZE >= 1 << step {
            other
        } else {
            0
        };
    }
    value
}

/// The sum of `value` over the block's earlier threads.
/// Every thread of the block calls it, once for each place of `warp_sums`.
#[inline(always)]
pub fn sum_before(value: u32, warp_sums: Shared<u32>) -> u32 {
    let (own_warp, lane) = (
        thread::thread_idx_x() / warp::SIZE,
        thread::thread_idx_x() % warp::SIZE,
    );
    let sum = warp_sum_through(value);
    if lane == warp::SIZE - 1 {
        warp_sums.add(own_warp).write(sum);
    }
    thread::sync_threads();
    // Each warp sums the earlier warps' totals for itself, a lane for each.
    let earlier = if lane < own_warp {
        warp_sums.add(lane).read()
    } else {
        0
    };
    let (before, _) = warp::warp_shuffle_idx(
        warp::FULL_MASK,
        warp_sum_through(earlier),
        warp::SIZE - 1,
        warp::SIZE,
    );
    sum - value + before
}

/// Replaces each of a tile of counters by the sum of the earlier ones. To the block's last thread it returns
/// the sum of all.
#[inline(always)]
pub fn counts_to_starts(counters: Shared<u32>, warp_sums: Shared<u32>) -> u32 {
    let own = counters.add(thread::thread_idx_x() * TURNS as u32);
    let mut counts = [0; TURNS];
    unrolled(
        TURNS,
        #[inline(always)]
        |turn| counts[turn] = own.add(turn as u32).read(),
    );
    let mut start = sum_before(counts.iter().sum(), warp_sums);
    unrolled(
        TURNS,
        #[inline(always)]
        |turn| {
            own.add(turn as u32).write(start);
            start += counts[turn];
        },
    );
    start
}

/// Calls `set_start` for each of `len` records with the sum of the earlier ones' counts. Blocks cannot wait for
/// each other, so each sums all the counts before its own share again.
/// Every thread of the launch calls it, once, and shared memory is not in use.
#[inline(always)]
pub fn find_starts(len: u32, count: impl Fn(u32) -> u32, set_start: impl Fn(u32, u32)) {
    let (own, shared) = (thread::thread_idx_x(), Workspace::of_block());
    let share = len.div_ceil((thread::grid_dim_x() * THREADS).max(1));
    let earlier: u32 = (0..thread::block_idx_x() * share)
        .map(|turn| turn * THREADS + own)
        .map(|record| if record < len { count(record) } else { 0 })
        .sum();
    let first = thread::index_1d() * share;
    let records = first..len.min(first + share);
    let through = sum_before(earlier, shared.counters) + earlier;
    if own == THREADS - 1 {
        shared.total.write(through);
    }
    // The barrier in this sum parts the write of the total from its reads.
    let mut start =
        sum_before(records.clone().map(&count).sum(), shared.warp_sums) + shared.total.read();
    for record in records {
        set_start(record, start);
        start += count(record);
    }
}
