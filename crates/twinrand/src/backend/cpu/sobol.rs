//! Sobol points on the CPU.
//!
//! A tile holds a power of two of neighbouring points, starting at a multiple of that. All of them
//! differ from those of the next tile by the same word in each dimension.

use std::ops::Range;

use twinrand_core::engine::sobol::{Word, coordinate, turn};
use twinrand_core::plan::curand::sobol::{Directions, SobolFill};
use twinrand_core::transform::Transform;

use super::emit::{Emitter, Sink};
use super::{Cpu, RunOnCpu};
use crate::Result;

const TILE: usize = 1024;
const TASK_VALUES: u64 = 1 << 16;
/// Finding a task's first point costs about as much as stepping through this many.
const LEAST_TASK_POINTS: u64 = 64;

/// A plan's [`Directions`].
#[derive(Clone, Copy)]
struct Table<'a, W> {
    numbers: &'a [W],
    dimensions: usize,
}

/// Some dimensions of `points` points from `index` on, and where the first value goes.
struct Strip {
    dimensions: Range<usize>,
    index: u64,
    points: u64,
    place: u64,
    /// The distance in the output from one point to the next.
    width: u64,
}

impl Strip {
    fn emit<W: Word>(mut self, table: Table<W>, tile: &mut [W; TILE], sink: &dyn Sink) {
        let numbers =
            |number: usize| &table.numbers[number * table.dimensions..][self.dimensions.clone()];
        let columns = self.dimensions.len();
        // The points of a tile must be neighbours in the output too.
        let most = if columns as u64 == self.width {
            (TILE / columns).min(self.points.div_ceil(4) as usize)
        } else {
            1
        };
        let log2 = most.ilog2() as usize;
        let (tile, within) = (&mut tile[..columns << log2], (1 << log2) - 1);

        let base = self.index & !within;
        for (column, word) in tile[..columns].iter_mut().enumerate() {
            *word = coordinate(numbers(Directions::<W>::SHIFT)[column], base, |number| {
                numbers(number)[column]
            });
        }
        // Each half of a Gray code mirrors the one before it.
        for number in 0..log2 {
            let (done, rest) = tile.split_at_mut(columns << number);
            for (point, mirrored) in rest
                .chunks_exact_mut(columns)
                .zip(done.rchunks_exact(columns))
            {
                point.copy_from_slice(mirrored);
                add(point, numbers(number));
            }
        }

        loop {
            let first = self.index & within;
            let count = self.points.min(within + 1 - first);
            let words = &tile[first as usize * columns..][..count as usize * columns];
            sink.emit(self.place, bytemuck::cast_slice(words));
            self.points -= count;
            if self.points == 0 {
                return;
            }
            add(tile, numbers(turn::<W>(self.index | within)));
            if log2 > 0 {
                add(tile, numbers(log2 - 1));
            }
            (self.index, self.place) = (
                self.index.wrapping_add(count),
                self.place + count * self.width,
            );
        }
    }
}

/// Folds each dimension's number into every point.
#[inline(always)]
fn add<W: Word>(points: &mut [W], numbers: &[W]) {
    if let [number] = *numbers {
        points.iter_mut().for_each(|word| *word ^= number);
    } else {
        for point in points.chunks_exact_mut(numbers.len()) {
            point
                .iter_mut()
                .zip(numbers)
                .for_each(|(word, &number)| *word ^= number);
        }
    }
}

/// Emits every point that has a value among `values`, once.
fn fill<W: Word>(
    cpu: Cpu,
    table: Table<W>,
    [width, offset, points]: [u64; 3],
    values: Range<u64>,
    sink: &dyn Sink,
) {
    // The points of all the rows, counted through.
    let (first, end) = (values.start / width, values.end.div_ceil(width));
    cpu.in_parallel(
        end - first,
        (TASK_VALUES / width).max(LEAST_TASK_POINTS),
        &|task| {
            let mut tile = [W::default(); TILE];
            let (mut at, end) = (first + task.start, first + task.end);
            while at < end {
                let (row, point) = ((at / points) as usize, at % points);
                let count = (points - point).min(end - at);
                for column in (0..width as usize).step_by(TILE) {
                    let strip = Strip {
                        dimensions: row + column..row + (column + TILE).min(width as usize),
                        index: offset.wrapping_add(point),
                        points: count,
                        place: at * width + column as u64,
                        width,
                    };
                    strip.emit(table, &mut tile, sink);
                }
                at += count;
            }
        },
    );
}

impl<W: Word, T: Transform> RunOnCpu for SobolFill<W, T> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: both spans are the plan's, the table is only read, and `fill` emits each value once.
        let (numbers, sink) = unsafe {
            (
                self.directions.table.as_slice(),
                Emitter::new(cpu, &self.transform, self.out, self.start),
            )
        };
        let dimensions = self.directions.dimensions as usize;
        let rows = [self.width.get().into(), self.offset, self.points];
        let values = self.start..self.start + self.out.len;
        fill(
            cpu,
            Table {
                numbers,
                dimensions,
            },
            rows,
            values,
            &sink,
        );
        Ok(())
    }
}
