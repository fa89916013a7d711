//! XORWOW and MRG32k3a on the CPU.

use std::ops::Range;

use twinrand_core::engine::Linear;
use twinrand_core::plan::curand::lanes::{Lane, LaneFill, LanePoisson, Lanes};
use twinrand_core::transform::{Map, Transform};

use super::emit::{Emitter, Sink};
use super::{Cpu, RunOnCpu, overlap};
use crate::Result;

/// A task's states and words stay in the first-level cache up to this many lanes.
pub(super) const TILE_LANES: usize = 512;
const FEWEST_TASK_LANES: u64 = 64;
/// Enough steps that a lane's jump to its chunk is a small part of its work.
const FEWEST_CHUNK_STEPS: u64 = 2048;
/// Below this many units, waking other threads costs more than it saves.
const PARALLEL_UNITS: u64 = 1 << 15;

/// Engine states with one column per word, so that a vector holds neighbouring lanes.
#[repr(align(64))]
pub(super) struct Tile {
    /// Padded so that the columns fall in different cache sets.
    states: [[u32; TILE_LANES + 16]; 6],
    words: [u32; TILE_LANES * 4],
}

impl Tile {
    pub fn new() -> Self {
        Self {
            states: [[0; _]; _],
            words: [0; _],
        }
    }

    #[inline(always)]
    fn get<E: Linear>(&self, i: usize) -> E {
        let [a, b, c, d, e, f] = &self.states;
        E::from_words([a[i], b[i], c[i], d[i], e[i], f[i]])
    }

    #[inline(always)]
    pub fn set<E: Linear>(&mut self, i: usize, engine: E) {
        let [a, b, c, d, e, f] = &mut self.states;
        [a[i], b[i], c[i], d[i], e[i], f[i]] = engine.to_words();
    }

    /// Takes `WORDS` steps in each of the first `count` lanes.
    pub fn draw<E: Linear, const WORDS: usize>(&mut self, cpu: Cpu, count: usize) -> &[u32] {
        cpu.vectorized(
            self,
            #[inline(always)]
            move |tile, pace| {
                for i in pace.up_to(count.min(TILE_LANES)) {
                    let mut engine: E = tile.get(i);
                    for word in 0..WORDS {
                        tile.words[i * WORDS + word] = engine.step();
                    }
                    tile.set(i, engine);
                }
            },
        );
        &self.words[..count * WORDS]
    }
}

/// How a fill is shared out: each task has a range of slots, and one chunk of the rows.
struct Tasks {
    cpu: Cpu,
    slots: u64,
    task_slots: u64,
    chunks: u64,
    parallel: bool,
}

impl Tasks {
    /// Long fills are cut into chunks first, up to `most_chunks`: narrow ranges of slots would have
    /// threads write scraps of the same pages.
    fn new<E>(cpu: Cpu, lanes: &Lanes<E>, units: u64, most_chunks: u64) -> Self {
        let (slots, widest) = (units.min(lanes.count().into()), TILE_LANES as u64);
        let threads = if units < PARALLEL_UNITS {
            1
        } else {
            cpu.threads() as u64
        };
        let chunks = (4 * threads * widest / u64::from(lanes.count()))
            .min(most_chunks)
            .max(1);
        let share = (slots * chunks / (2 * threads)).next_multiple_of(FEWEST_TASK_LANES);
        Self {
            cpu,
            slots,
            task_slots: share.clamp(FEWEST_TASK_LANES, widest),
            chunks,
            parallel: threads > 1,
        }
    }

    fn run(&self, work: &(dyn Fn(Range<u64>, u64) + Sync)) {
        let ranges = self.slots.div_ceil(self.task_slots);
        let count = ranges * self.chunks;
        self.cpu.in_parallel(
            count,
            if self.parallel { 1 } else { count.max(1) },
            &|tasks| {
                for task in tasks {
                    let first = task % ranges * self.task_slots;
                    work(
                        first..self.slots.min(first + self.task_slots),
                        task / ranges,
                    );
                }
            },
        );
    }
}

/// Draws `units` units, of which the sink gets the `wanted` ones, numbered from 0.
///
/// # Safety
/// The lanes are live, and nothing else uses them.
unsafe fn fill<E: Linear>(
    cpu: Cpu,
    lanes: &Lanes<E>,
    units: u64,
    wanted: Range<u64>,
    unit_words: usize,
    sink: &dyn Sink,
) {
    let draw = match unit_words {
        1 => Tile::draw::<E, 1>,
        2 => Tile::draw::<E, 2>,
        _ => Tile::draw::<E, 4>,
    };
    let (row_units, unit_steps) = (u64::from(lanes.count()), unit_words as u64);
    let tasks = Tasks::new(
        cpu,
        lanes,
        units,
        units / row_units * unit_steps / FEWEST_CHUNK_STEPS,
    );
    let chunk_rows = units / row_units / tasks.chunks;
    tasks.run(&|slots, chunk| {
        let (first_row, is_last) = (chunk * chunk_rows, chunk + 1 == tasks.chunks);
        let end = if is_last {
            units
        } else {
            (first_row + chunk_rows) * row_units
        };
        let jump = (chunk > 0).then(|| E::jump_of(first_row * unit_steps));
        let mut tile = Tile::new();
        let members = || {
            slots
                .clone()
                .map(|slot| lanes.lane(slot as u32))
                .enumerate()
        };
        // SAFETY: a task's slots are below the count of lanes. The last chunk alone writes lanes, and a
        // fill of several chunks has whole rows, so it writes the other set.
        unsafe {
            for (i, lane) in members() {
                let mut engine = lanes.before.read(lane).engine;
                jump.iter().for_each(|jump| engine.jump(jump));
                tile.set(i, engine);
            }
            for first in (first_row * row_units + slots.start..end).step_by(row_units as usize) {
                let count = (end - first).min(slots.end - slots.start) as usize;
                let part = overlap(&wanted, first, count);
                let index = first.saturating_sub(wanted.start);
                sink.prepare(index, part.len() as u64);
                let words = draw(&mut tile, cpu, count);
                sink.emit(
                    index,
                    &words[part.start * unit_words..part.end * unit_words],
                );
            }
            for (i, lane) in members().filter(|_| is_last) {
                lanes.after.write(
                    lane,
                    Lane {
                        engine: tile.get(i),
                        ..lanes.before.read(lane)
                    },
                );
            }
        }
    });
}

impl<E: Linear, T: Transform> RunOnCpu for LaneFill<E, T> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        let values = T::VALUES as u64;
        let wanted = self.skip / values..(self.skip + self.out.len).div_ceil(values);
        // SAFETY: the lanes and the output are the plan's, and `fill` emits each unit once.
        unsafe {
            let sink = Emitter::new(cpu, &self.transform, self.out, self.skip % values);
            fill(cpu, &self.lanes, self.units(), wanted, T::WORDS, &sink);
        }
        Ok(())
    }
}

impl<E: Linear, N: Transform<Value = f32>, M: Map<f32, Out = u32>> RunOnCpu
    for LanePoisson<E, N, M>
{
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        Tasks::new(cpu, &self.lanes, self.units(), 1).run(&|slots, _| {
            cpu.vectorized(
                &mut (),
                #[inline(always)]
                |(), _| {
                    for slot in slots.start as u32..slots.end as u32 {
                        let Lanes { before, after, .. } = self.lanes;
                        let lane = self.lanes.lane(slot);
                        // SAFETY: each slot has its own lane and its own share of the output.
                        unsafe {
                            after.write(lane, self.fill(before.read(lane), slot, 0, u64::MAX))
                        };
                    }
                },
            );
        });
        Ok(())
    }
}
