//! Counting keys in levels, from which each key's place can be told to within a bucket.

use twinrand_core::plan::sort::{CountLevels, LEVELS, Level, Sort, SumLevels, TILE};
use twinrand_kernel::atomic::{AtomicU32, Relaxed};
use twinrand_kernel::shared::dynamic_shared_mem;
use twinrand_kernel::thread;

use super::scan::find_starts;
use super::{TURNS, Workspace, own_slots};
use crate::entries::Entry;

/// The bits of a position below its level.
pub const LEVEL_SHIFT: u32 = 32 - LEVELS.ilog2();

/// The place that a key would have if its level's keys were evenly spaced, with [`LEVEL_SHIFT`] bits of
/// fraction. There is none if the whole level lies past the wanted places.
///
/// # Safety
/// The plan's memory is live, and its levels are summed.
#[inline(always)]
pub unsafe fn likely_place(sort: &Sort, key: u64) -> Option<u64> {
    let position = sort.order.spread.position(key);
    // SAFETY: a position's top bits are below `LEVELS`, and there are that many.
    let Level { count, start } = unsafe { sort.levels.read((position >> LEVEL_SHIFT).into()) };
    let within = u64::from(position % (1 << LEVEL_SHIFT)) * u64::from(count);
    (start < sort.order.keep).then_some((u64::from(start) << LEVEL_SHIFT) + within)
}

/// Blocks stride over the tiles. Most keys are in a few hundred levels, whose counters in global memory would
/// have long queues. So a block counts in shared memory, where the first level to ask for a slot gets it.
impl Entry for CountLevels {
    #[inline(always)]
    unsafe fn enter(&self) {
        const FREE: u32 = LEVELS;
        let (sort, owners, counters) = (
            &self.0,
            dynamic_shared_mem::<u32>(),
            Workspace::of_block().counters,
        );
        // SAFETY: barriers part the atomic accesses from the others.
        unsafe {
            let add = |level: u32, count| {
                AtomicU32::from_ptr(&raw mut (*sort.levels.at(level.into())).count)
                    .fetch_add(count, Relaxed)
            };
            own_slots(
                TILE,
                #[inline(always)]
                |_, slot| {
                    owners.add(slot).write(FREE);
                    counters.add(slot).write(0);
                },
            );
            thread::sync_threads();
            let mut first = thread::block_idx_x() * TILE;
            while first < sort.order.columns {
                let (count, mut keys) = (sort.order.columns - first, [0; TURNS]);
                own_slots(
                    count,
                    #[inline(always)]
                    |turn, slot| keys[turn] = sort.pair(0, first + slot).key,
                );
                own_slots(
                    count,
                    #[inline(always)]
                    |turn, _| {
                        let level = sort.order.spread.position(keys[turn]) >> LEVEL_SHIFT;
                        let owner = owners
                            .add(level % TILE)
                            .atomic()
                            .compare_and_swap(FREE, level, Relaxed);
                        if owner == FREE || owner == level {
                            counters.add(level % TILE).atomic().fetch_add(1, Relaxed);
                        } else {
                            add(level, 1);
                        }
                    },
                );
                first += thread::grid_dim_x() * TILE;
            }
            thread::sync_threads();
            own_slots(
                TILE,
                #[inline(always)]
                |_, slot| {
                    let owner = owners.add(slot).read();
                    if owner != FREE {
                        add(owner, counters.add(slot).read());
                    }
                },
            );
        }
    }
}

/// A thread for each level. Each block adds up the earlier blocks' levels for itself.
impl Entry for SumLevels {
    #[inline(always)]
    unsafe fn enter(&self) {
        let level = |level: u32| self.0.levels.at(level.into());
        // SAFETY: counts are only read, and each start is one thread's.
        unsafe {
            find_starts(
                LEVELS,
                |index| (*level(index)).count,
                |index, start| (*level(index)).start = start,
            )
        }
    }
}
