//! The grid-stride order on the CPU, for the elements of a walk.

use std::ops::Range;

use twinrand_core::plan::order::grid::{GridZip, Zip, round_rows};
use twinrand_core::plan::order::key::Key;
use twinrand_core::plan::order::strands::{StrandFill, Strands};
use twinrand_core::plan::walk::Walked;
use twinrand_core::plan::{Elementwise, Span};
use twinrand_core::transform::Transform;

use super::emit::prefetch;
use super::planes::{Lanes, Plane, TILE};
use super::{Cpu, RunOnCpu};
use crate::Result;

const TASK_ELEMENTS: u64 = 1 << 14;
/// From this many neighbours on, the vector code for a window makes up for its set-up.
const SHORTEST_WINDOW: u64 = 128;

/// Evenly spaced strands of a tile.
struct Segment {
    slots: Range<usize>,
    /// Of the first strand's first element, in the output.
    place: u64,
}

/// Strands that have the same rows, and so take the same blocks of their lanes.
struct Tile {
    lanes: Plane,
    len: usize,
    rows: Range<u64>,
    segments: Vec<Segment>,
    /// From one strand of a segment to the next, and from one row to the next, in the output.
    steps: [u64; 2],
}

impl Tile {
    /// Takes as many of the first of `numbers` as fit.
    fn gather(&mut self, strands: &Strands, numbers: &mut Range<u64>) {
        self.len = 0;
        self.segments.clear();
        while !numbers.is_empty() && self.len < TILE {
            let strand = strands.at(numbers.start);
            if self.len > 0 && strand.rows != self.rows {
                break;
            }
            let (alike, [lane_step, step]) = strands.alike(numbers.start, strand.lane);
            let count = alike
                .min(numbers.end - numbers.start)
                .min((TILE - self.len) as u64);
            let slots = self.len..self.len + count as usize;
            for (member, lane) in (0..).zip(&mut self.lanes[slots.clone()]) {
                *lane = strand
                    .lane
                    .wrapping_add((lane_step as u32).wrapping_mul(member));
            }
            (self.len, self.rows, self.steps) = (slots.end, strand.rows, [step, strands.row_step]);
            let place = strand.place;
            self.segments.push(Segment { slots, place });
            numbers.start += count;
        }
    }

    /// Starts to fetch a row's elements, where they are neighbours.
    fn prepare<V>(&self, out: Span<V>, row: u64) {
        let [step, row_step] = self.steps;
        if step == 1 && self.rows.contains(&row) {
            for Segment { slots, place } in &self.segments {
                let first = place + (row - self.rows.start) * row_step;
                prefetch(out.part(first, slots.len() as u64));
            }
        }
    }

    /// # Safety
    /// `out` is live and has the strands' elements, which nothing else uses.
    unsafe fn store<V: Copy>(&self, out: Span<V>, row: u64, values: &[V; TILE]) {
        let [step, row_step] = self.steps;
        for Segment { slots, place } in &self.segments {
            let (values, first) = (
                &values[slots.clone()],
                place + (row - self.rows.start) * row_step,
            );
            // SAFETY: a segment's places in one of its rows are its strands' elements.
            unsafe {
                if step == 1 {
                    out.part(first, values.len() as u64)
                        .as_mut_slice()
                        .copy_from_slice(values);
                } else {
                    (0..)
                        .zip(values)
                        .for_each(|(i, &value)| out.write(first + i * step, value));
                }
            }
        }
    }
}

/// Calls `work` with each round of each tile: the tile, the round's first row, and its words.
fn for_each_round(
    cpu: Cpu,
    (strands, key, round_rows): (&Strands, Key, u64),
    work: &(dyn Fn(&Tile, u64, &[Plane; 4]) + Sync),
) {
    let grain = (TASK_ELEMENTS / strands.usual_len()).next_multiple_of(TILE as u64);
    cpu.in_parallel(strands.count, grain, &|mut numbers| {
        let mut planes = [[0; TILE]; 4];
        let mut tile = Tile {
            lanes: [0; TILE],
            len: 0,
            rows: 0..0,
            segments: Vec::new(),
            steps: [0; 2],
        };
        while !numbers.is_empty() {
            tile.gather(strands, &mut numbers);
            for round in tile.rows.start / round_rows..tile.rows.end.div_ceil(round_rows) {
                let lanes = Lanes::Each(&tile.lanes);
                cpu.draw_planes(key.seed, lanes, key.block(round), 0..tile.len, &mut planes);
                work(&tile, round * round_rows, &planes);
            }
        }
    });
}

impl<T: Transform> RunOnCpu for StrandFill<T> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: a resident key is part of the plan's memory, and nothing writes it meanwhile.
        let order = (
            &self.strands,
            unsafe { self.key.get() },
            round_rows::<T>() as u64,
        );
        for_each_round(cpu, order, &|tile, first_row, planes| {
            let mut values = [[T::Value::default(); TILE]; 2];
            for (words, first_row) in planes
                .chunks(T::WORDS)
                .zip((first_row..).step_by(T::VALUES))
            {
                let rows =
                    first_row.max(tile.rows.start)..tile.rows.end.min(first_row + T::VALUES as u64);
                for row in rows.clone() {
                    tile.prepare(self.out, row + round_rows::<T>() as u64);
                }
                if !rows.is_empty() {
                    cpu.transform_planes(self.transform, words, 0..tile.len, &mut values, None);
                }
                for row in rows {
                    // SAFETY: the row is one of the tile's, the walk is inside `out`, and each element is in one
                    // strand.
                    unsafe { tile.store(self.out, row, &values[(row - first_row) as usize]) };
                }
            }
        });
        Ok(())
    }
}

impl<Z: Zip> RunOnCpu for Walked<GridZip<Z>> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        let Self { plan, walk } = self;
        let (run, step) = walk.run_from(0);
        let [out_step, input_step, mask_step] = step.places;
        let are_neighbours =
            [step.index, out_step, input_step] == [1; 3] && (plan.mask.len == 0 || mask_step == 1);
        if run < SHORTEST_WINDOW || !are_neighbours {
            // SAFETY: the ranges cover the walk's elements once.
            let one_by_one =
                |elements: Range<u64>| elements.for_each(|element| unsafe { self.item(element) });
            cpu.in_parallel(walk.len, Self::GRAIN, &one_by_one);
            return Ok(());
        }
        cpu.in_parallel(walk.len / run, TASK_ELEMENTS.div_ceil(run), &|runs| {
            for spot in runs.map(|number| walk.at(number * run)) {
                let [out, input, mask] = spot.places;
                let window = GridZip {
                    start: spot.index,
                    input: plan.input.part(input, run),
                    out: plan.out.part(out, run),
                    mask: plan.mask.part(mask, run),
                    ..*plan
                };
                // SAFETY: the window's spans are parts of the plan's, and the runs do not overlap.
                unsafe { window.run_on_cpu(cpu) }.expect("a CPU's fill cannot fail");
            }
        });
        Ok(())
    }
}
