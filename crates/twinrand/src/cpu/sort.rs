//! The stable sort on a CPU.

use rayon::prelude::*;
use twinrand_core::plan::sort::{Pair, Sort};

use super::{Cpu, RunOnCpu, in_parallel};
use crate::Result;

/// The pairs that a thread takes at a time.
const GRAIN: u64 = 1 << 14;

impl RunOnCpu for Sort {
    unsafe fn run_on_cpu(&self, _: Cpu) -> Result<()> {
        let (columns, keep) = (u64::from(self.order.columns), self.order.keep as usize);
        if keep == 0 {
            return Ok(());
        }
        in_parallel(self.order.rows, GRAIN.div_ceil(columns), &|rows| {
            for first in rows.map(|row| row * columns) {
                in_parallel(columns, GRAIN, &|range| {
                    for column in range {
                        // SAFETY: the caller vouches for the memory, and the ranges do not overlap.
                        unsafe {
                            let key = self.pairs.keys.read(first + column);
                            let pair = self.order.pair(key, column as u32);
                            self.spare.write(first + column, pair);
                        }
                    }
                });
                // SAFETY: the row was just written, and is this thread's alone.
                let row = unsafe { self.spare.part(first, columns).as_mut_slice() };
                let front = sort_front(row, keep);
                in_parallel(keep as u64, GRAIN, &|range| {
                    for place in range {
                        // SAFETY: as for the keys.
                        unsafe { self.pairs.write(first + place, front[place as usize]) }
                    }
                });
            }
        });
        Ok(())
    }
}

/// The least `keep` pairs, in order.
fn sort_front(row: &mut [Pair], keep: usize) -> &[Pair] {
    if keep < row.len() {
        row.select_nth_unstable_by_key(keep, Pair::rank);
    }
    let front = &mut row[..keep];
    if keep as u64 > GRAIN && rayon::current_num_threads() > 1 {
        front.par_sort_unstable_by_key(Pair::rank);
    } else {
        front.sort_unstable_by_key(Pair::rank);
    }
    front
}
