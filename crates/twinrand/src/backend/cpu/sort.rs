//! The stable sort on a CPU.

use std::sync::Mutex;

use twinrand_core::plan::sort::{Pair, Sort};

use super::{Cpu, RunOnCpu};
use crate::Result;

/// The pairs that a thread takes at a time.
const GRAIN: u64 = 1 << 14;

impl RunOnCpu for Sort {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        let (columns, keep) = (u64::from(self.order.columns), self.order.keep as usize);
        if keep == 0 {
            return Ok(());
        }
        cpu.in_parallel(self.order.rows, GRAIN.div_ceil(columns), &|rows| {
            for row in rows {
                let first = row * columns;
                cpu.in_parallel(columns, GRAIN, &|range| {
                    for column in range {
                        // SAFETY: the keys and `spare` have a place for each column of each row, and the ranges do
                        // not overlap.
                        unsafe {
                            self.spare
                                .write(first + column, self.pair(row, column as u32))
                        }
                    }
                });
                // SAFETY: the row was just written, and is this thread's alone.
                let row = unsafe { self.spare.part(first, columns).as_mut_slice() };
                let front = sort_front(cpu, row, keep);
                cpu.in_parallel(keep as u64, GRAIN, &|range| {
                    for place in range {
                        // SAFETY: `keep` is at most `columns`, and the ranges do not overlap.
                        unsafe { self.pairs.write(first + place, front[place as usize]) }
                    }
                });
            }
        });
        Ok(())
    }
}

/// The least `keep` pairs, in order.
fn sort_front(cpu: Cpu, row: &mut [Pair], keep: usize) -> &[Pair] {
    if keep < row.len() {
        row.select_nth_unstable_by_key(keep, Pair::rank);
    }
    let front = &mut row[..keep];
    let threads = if keep as u64 > GRAIN {
        cpu.threads()
    } else {
        1
    };
    sort_on(cpu, threads, front);
    front
}

/// Splits the pairs into the lesser and the greater, until each of `threads` threads has a part.
fn sort_on(cpu: Cpu, threads: usize, pairs: &mut [Pair]) {
    if threads == 1 || pairs.len() as u64 <= GRAIN {
        return pairs.sort_unstable_by_key(Pair::rank);
    }
    let few = threads / 2;
    let (lesser, _, greater) =
        pairs.select_nth_unstable_by_key(pairs.len() / threads * few, Pair::rank);
    let parts = [(few, lesser), (threads - few, greater)].map(Mutex::new);
    cpu.in_parallel(2, 1, &|part| {
        let (threads, pairs) = &mut *parts[part.start as usize]
            .lock()
            .expect("each is locked once");
        sort_on(cpu, *threads, pairs);
    });
}
