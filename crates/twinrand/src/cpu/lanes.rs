//! XORWOW and MRG32k3a on the CPU. Threads share out the lanes, so none has to jump.

use std::ops::Range;

use twinrand_core::engine::Linear;
use twinrand_core::layout::lanes::{Lane, LaneFill, LanePoisson, Lanes};
use twinrand_core::transform::Transform;

use super::emit::{Emitter, Sink};
use super::{Cpu, RunOnCpu, in_parallel};
use crate::Result;

/// A task's states and words stay in the first-level cache up to this many lanes.
pub(super) const TILE_LANES: usize = 512;
const FEWEST_TASK_LANES: u64 = 64;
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

/// Shares out the slots that `units` units touch.
fn for_slots<E>(lanes: &Lanes<E>, units: u64, work: &(dyn Fn(Range<u64>) + Sync)) {
    let (slots, widest) = (units.min(lanes.count().into()), TILE_LANES as u64);
    if units < PARALLEL_UNITS {
        return (0..slots)
            .step_by(TILE_LANES)
            .for_each(|first| work(first..slots.min(first + widest)));
    }
    let share = slots / (2 * rayon::current_num_threads() as u64);
    let grain = share
        .next_multiple_of(FEWEST_TASK_LANES)
        .clamp(FEWEST_TASK_LANES, widest);
    in_parallel(slots, grain, work);
}

/// # Safety
/// The lanes and the sink's output are live.
unsafe fn fill<E: Linear>(
    cpu: Cpu,
    lanes: &Lanes<E>,
    units: u64,
    unit_words: usize,
    sink: &dyn Sink,
) {
    let draw = match unit_words {
        1 => Tile::draw::<E, 1>,
        2 => Tile::draw::<E, 2>,
        _ => Tile::draw::<E, 4>,
    };
    for_slots(lanes, units, &|slots| {
        let mut tile = Tile::new();
        let members = || {
            slots
                .clone()
                .map(|slot| lanes.lane(slot as u32))
                .enumerate()
        };
        // SAFETY: a task has its own lanes and units; the caller vouches for the memory.
        unsafe {
            members().for_each(|(i, lane)| tile.set(i, lanes.before.read(lane).engine));
            for first in (slots.start..units).step_by(lanes.count() as usize) {
                let count = (units - first).min(slots.end - slots.start);
                sink.emit(first, draw(&mut tile, cpu, count as usize));
            }
            for (i, lane) in members() {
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
        let sink = Emitter {
            cpu,
            transform: &self.transform,
            out: self.out,
            skip: self.skip,
        };
        // SAFETY: the caller's promise.
        unsafe { fill(cpu, &self.lanes, self.units(), T::WORDS, &sink) };
        Ok(())
    }
}

impl<E: Linear> RunOnCpu for LanePoisson<E> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        for_slots(&self.lanes, self.out.len, &|slots| {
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
