//! The Mersenne Twisters on the CPU. A task takes its lanes through every round, so they stay in cache.

use std::array::from_fn;
use std::ops::Range;

use twinrand_core::engine::gf2::{Polynomial, has_term};
use twinrand_core::engine::mt19937::{self, DEGREE, GROUP, ROUND, ROW, STATE};
use twinrand_core::engine::mtgp32::{self, BLOCK};
use twinrand_core::plan::curand::twister::{
    Mt19937Jump, Mt19937Lane, Mtgp32Lane, TILE_LANES, TwisterFill,
};
use twinrand_core::transform::Transform;

use super::emit::{Emitter, Sink};
use super::{Cpu, RunOnCpu, overlap};
use crate::Result;

const TASK_WORDS: u64 = 1 << 16;

/// How many of `count` equal shares of `words` make a task.
fn grain(count: u64, words: u64) -> u64 {
    (count * TASK_WORDS).div_ceil(words)
}

impl Cpu {
    /// A lane's next block of words: as they enter its state, and as it gives them out.
    fn mtgp32_block(self, lane: &Mtgp32Lane, blocks: &mut [[u32; BLOCK]; 2]) {
        let Mtgp32Lane { parameters, state } = lane;
        assert!((1..=mtgp32::STATE - BLOCK).contains(&(parameters.pos as usize)));
        self.vectorized(
            blocks,
            #[inline(always)]
            |[next, words], pace| {
                for k in pace.up_to(BLOCK) {
                    (next[k], words[k]) = parameters.step(
                        // SAFETY: `i` is at most `pos`. A bounds check would stop the vectoriser.
                        |i| unsafe { *state.get_unchecked(k + i) },
                    );
                }
            },
        );
    }

    fn mtgp32(self, lanes: &mut [Mtgp32Lane], advance: u64, wanted: Range<u64>, sink: &dyn Sink) {
        let count = lanes.len() as u64;
        self.in_parallel_parts(lanes, grain(count, wanted.end), &|first, lanes| {
            let mut blocks = [[0; BLOCK]; 2];
            for (index, lane) in (first..).zip(lanes) {
                for round in 0..=advance {
                    let start = (round * count + index) * BLOCK as u64;
                    let part = overlap(&wanted, start, BLOCK);
                    if round < advance || !part.is_empty() {
                        self.mtgp32_block(lane, &mut blocks);
                        sink.emit(start + part.start as u64, &blocks[1][part]);
                    }
                    if round < advance {
                        lane.state.copy_within(BLOCK.., 0);
                        lane.state[mtgp32::STATE - BLOCK..].copy_from_slice(&blocks[0]);
                    }
                }
            }
        });
    }

    /// A tile's words in one row.
    fn mt19937_row(self, tile: &[Mt19937Lane], row: usize, words: &mut [[u32; GROUP]; TILE_LANES]) {
        let indices: [usize; GROUP] =
            from_fn(|member| mt19937::state_index(row as u32, member as u32) as usize);
        for (group, lane) in words.iter_mut().zip(tile) {
            *group = indices.map(|k| lane[k]);
        }
        self.vectorized(
            words.as_flattened_mut(),
            #[inline(always)]
            |words, pace| {
                for i in pace.up_to(words.len()) {
                    words[i] = mt19937::temper(words[i]);
                }
            },
        );
    }

    fn mt19937(self, lanes: &mut [Mt19937Lane], advance: u64, wanted: Range<u64>, sink: &dyn Sink) {
        let tiles = lanes.as_chunks_mut::<TILE_LANES>().0;
        let work = advance * ROUND as u64 + wanted.end - wanted.start;
        let grain = grain(tiles.len() as u64, work);
        self.in_parallel_parts(tiles, grain, &|first_tile, tiles| {
            let mut words = [[0; GROUP]; TILE_LANES];
            for (number, tile) in (first_tile..).zip(tiles) {
                let first = number * TILE_LANES as u64;
                for round in 0..=advance {
                    if round > 0 {
                        for lane in &mut *tile {
                            self.vectorized(
                                lane,
                                #[inline(always)]
                                |lane, _| mt19937::twist(lane),
                            );
                        }
                    }
                    let inside = overlap(&wanted, round * ROUND as u64, ROUND);
                    for row in inside.start / ROW..inside.end.div_ceil(ROW) {
                        let start =
                            round * ROUND as u64 + (row * ROW) as u64 + first * GROUP as u64;
                        let part = overlap(&wanted, start, TILE_LANES * GROUP);
                        if !part.is_empty() {
                            self.mt19937_row(tile, row, &mut words);
                            sink.emit(start + part.start as u64, &words.as_flattened()[part]);
                        }
                    }
                }
            }
        });
    }
}

/// The lane of either twister.
trait Lane: Sized {
    /// Moves the lanes `advance` rounds on, and emits each of the `wanted` words once.
    const FILL: fn(Cpu, &mut [Self], u64, Range<u64>, &dyn Sink);
}

impl Lane for Mtgp32Lane {
    const FILL: fn(Cpu, &mut [Self], u64, Range<u64>, &dyn Sink) = Cpu::mtgp32;
}

impl Lane for Mt19937Lane {
    const FILL: fn(Cpu, &mut [Self], u64, Range<u64>, &dyn Sink) = Cpu::mt19937;
}

impl<L: Lane, T: Transform> RunOnCpu for TwisterFill<L, T> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: the lanes and the output are the plan's alone, and `FILL` emits each word once.
        let (lanes, sink) = unsafe {
            (
                self.lanes.as_mut_slice(),
                Emitter::new(cpu, &self.transform, self.out, self.skip),
            )
        };
        L::FILL(
            cpu,
            lanes,
            self.advance,
            self.skip..self.skip + self.out.len,
            &sink,
        );
        Ok(())
    }
}

/// A jump is summed a window of this many terms at a time, from tables of the sequence's own sums.
const WINDOW: usize = 4;
/// The words of the state that are summed together: what a vector unit's registers hold.
const COLUMNS: usize = STATE / 6;
/// The words of the sequence that a jump reads.
const REACH: usize = DEGREE + STATE + WINDOW;

/// Where each window starts among the tables. A window begins with a term that is present, and its
/// other terms choose the table.
fn windows(jump: &Polynomial) -> Vec<u32> {
    let (mut starts, mut first) = (Vec::new(), 0);
    while first < DEGREE {
        if has_term(jump, first) {
            let table = (1..WINDOW).rfold(0, |table, i| {
                2 * table + usize::from(has_term(jump, first + i))
            });
            starts.push((table * REACH + first) as u32);
            first += WINDOW - 1;
        }
        first += 1;
    }
    starts
}

impl Cpu {
    /// One lane after a jump.
    pub(super) fn mt19937_jumped(self, from: &Mt19937Lane, jump: &Polynomial) -> Mt19937Lane {
        let (mut tables, mut to) = (vec![0; REACH << (WINDOW - 1)], [0; STATE]);
        self.mt19937_jump(from, &windows(jump), tables.as_chunks_mut().0, &mut to);
        to
    }

    fn mt19937_jump(
        self,
        from: &Mt19937Lane,
        windows: &[u32],
        tables: &mut [[u32; REACH]],
        to: &mut Mt19937Lane,
    ) {
        self.vectorized(
            &mut tables[0],
            #[inline(always)]
            |x, _| mt19937::sequence(from, x),
        );
        for table in 1..tables.len() {
            let (earlier, later) = tables.split_at_mut(table);
            let top = table.ilog2() as usize;
            let (rest, term) = (&earlier[table - (1 << top)], &earlier[0][top + 1..]);
            self.vectorized(
                &mut later[0],
                #[inline(always)]
                |sums, _| {
                    sums.iter_mut()
                        .zip(rest.iter().zip(term))
                        .for_each(|(sum, (a, b))| *sum = a ^ b);
                },
            );
        }
        let tables = tables.as_flattened();
        for (part, to) in to.as_chunks_mut::<COLUMNS>().0.iter_mut().enumerate() {
            self.vectorized(
                to,
                #[inline(always)]
                |to, _| {
                    let mut sums = [0; COLUMNS];
                    for &start in windows {
                        let words = &tables[start as usize + part * COLUMNS..][..COLUMNS];
                        (0..COLUMNS).for_each(|k| sums[k] ^= words[k]);
                    }
                    *to = sums;
                },
            );
        }
    }
}

impl RunOnCpu for Mt19937Jump {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: the three spans are the plan's, and the one that it writes is apart from the others.
        let (jump, from, to) = unsafe {
            (
                self.jump.as_slice(),
                self.from.as_slice(),
                self.to.as_mut_slice(),
            )
        };
        let windows = windows(&jump[0]);
        cpu.in_parallel_parts(to, 32, &|first, to| {
            let mut tables = vec![0; REACH << (WINDOW - 1)];
            for (from, to) in from[first as usize..].iter().zip(to) {
                cpu.mt19937_jump(from, &windows, tables.as_chunks_mut().0, to);
            }
        });
        Ok(())
    }
}
