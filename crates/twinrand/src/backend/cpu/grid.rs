//! The grid-stride order on the CPU.
//!
//! A tile is one round of neighbouring subsequences. Its words are kept in [planes](super::planes), so a
//! row's words are contiguous.

use std::array;
use std::ops::Range;

use twinrand_core::plan::order::grid::{Cover, GridFill, GridZip, Zip, round_rows};
use twinrand_core::plan::order::key::Key;
use twinrand_core::transform::Transform;

use super::emit::prefetch;
use super::planes::{Lanes, Plane, TILE};
use super::{Cpu, RunOnCpu, overlap};
use crate::Result;

const TASK_TILES: u64 = 32;

/// The planes of two consecutive blocks.
#[repr(align(64))]
pub(super) struct Planes(pub [[Plane; 4]; 2]);

impl Cpu {
    /// Makes `blocks` blocks, from `index` on, of subsequence `first + i` for each `i` in `places`.
    #[inline(never)]
    pub(super) fn philox_planes(
        self,
        (seed, first, index): (u64, u32, u64),
        blocks: usize,
        places: Range<usize>,
        planes: &mut Planes,
    ) {
        for (index, planes) in (index..).zip(&mut planes.0[..blocks]) {
            self.draw_planes(seed, Lanes::From(first), index, places.clone(), planes);
        }
    }
}

/// The part of a row of a tile that lies inside the output.
#[derive(Clone, Default)]
struct Run {
    places: Range<usize>,
    /// Where in the output the first of them goes.
    index: u64,
}

impl Run {
    /// The part inside `window` of the `len` elements from `first` on.
    fn new(first: u64, len: usize, window: &Range<u64>) -> Self {
        Self {
            places: overlap(window, first, len),
            index: first.saturating_sub(window.start),
        }
    }
}

/// The least range that holds the places of every run.
fn hull(runs: &[Run]) -> Range<usize> {
    let places = runs.iter().map(|run| run.places.clone());
    places
        .filter(|places| !places.is_empty())
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .unwrap_or_default()
}

/// Calls `work` with the round and the first subsequence of each tile, and room for its words.
pub(super) fn for_each_tile(cpu: Cpu, cover: Cover, work: &(dyn Fn(u64, u32, &mut Planes) + Sync)) {
    let columns = u64::from(cover.columns);
    cpu.in_parallel(cover.rounds * columns, TASK_TILES, &|tiles| {
        let mut planes = Planes([[[0; TILE]; 4]; 2]);
        for tile in tiles {
            let first = cover.column((tile % columns) as u32) * TILE as u32;
            work(cover.first_round + tile / columns, first, &mut planes);
        }
    });
}

impl<T: Transform, const ANY_OFFSET: bool> RunOnCpu for GridFill<T, ANY_OFFSET> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: a resident key is part of the plan's memory, and nothing writes it meanwhile.
        let key = unsafe { self.key.get() };
        let (window, rows) = (self.start..self.start + self.out.len, round_rows::<T>());
        let (phase, threads) = ((key.offset % 4) as usize, u64::from(self.threads));
        for_each_tile(cpu, self.cover(TILE as u32, 0), &|round, first, planes| {
            let runs: [Run; 8] = array::from_fn(|row| {
                if row >= rows {
                    return Run::default();
                }
                let row = round * rows as u64 + row as u64;
                Run::new(row * threads + u64::from(first), TILE, &window)
            });
            // The next tile's output: this one's would not arrive in time. The loop that makes pairs fetches its own.
            for run in runs[..rows].iter().filter(|_| !T::HAS_PAIR) {
                let len = run.places.len() as u64;
                prefetch(self.out.part(run.index + len, len));
            }
            let (counter, blocks) = ((key.seed, first, key.block(round)), (phase + 4).div_ceil(4));
            cpu.philox_planes(counter, blocks, hull(&runs), planes);
            let words = &planes.0.as_flattened()[phase..phase + 4];
            let mut values = [[T::Value::default(); TILE]; 2];
            for (words, runs) in words.chunks(T::WORDS).zip(runs.chunks(T::VALUES)) {
                let coming =
                    [0, T::VALUES - 1].map(|row| self.out.at(runs[row].index).cast_const().cast());
                cpu.transform_planes(self.transform, words, hull(runs), &mut values, Some(coming));
                for (run, values) in runs.iter().zip(&values) {
                    let values = &values[run.places.clone()];
                    let to = self.out.part(run.index, values.len() as u64);
                    // SAFETY: inside the output, and each element is in one tile.
                    unsafe { to.as_mut_slice() }.copy_from_slice(values);
                }
            }
        });
        Ok(())
    }
}

impl<Z: Zip> RunOnCpu for GridZip<Z> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: a resident key is part of the plan's memory, and nothing writes it meanwhile.
        let key = unsafe { self.key.get() };
        let (width, rows, row_len) = (self.width as usize, self.round_rows(), self.row_len());
        let is_in_place = self.input.start.addr() == self.out.start.addr();
        let order = ZipOrder {
            key,
            width,
            rows,
            row_len,
            blocks: self.round_blocks() as usize,
            window: self.start..self.start + self.out.len,
        };
        order.run(
            cpu,
            self.cover(TILE as u32 * self.width),
            &|index, words| {
                let (len, zip) = (words.len(), self.zip);
                let mut copy;
                // SAFETY: inside the spans, and each element is in one tile. An input that is also the
                // output is copied before that is borrowed.
                let (input, out, mask) = unsafe {
                    let mut input = self.input.part(index, len as u64).as_slice();
                    if is_in_place {
                        copy = [Z::In::default(); 8 * TILE];
                        copy[..input.len()].copy_from_slice(input);
                        input = &copy[..input.len()];
                    }
                    (
                        input,
                        self.out.part(index, len as u64).as_mut_slice(),
                        self.mask.part(index, len as u64).as_mut_slice(),
                    )
                };
                cpu.vectorized(
                    out,
                    #[inline(always)]
                    move |out, pace| {
                        for i in pace.up_to(len.min(input.len()).min(out.len())) {
                            out[i] = zip.zip(input[i], words[i]).0;
                        }
                    },
                );
                cpu.vectorized(
                    mask,
                    #[inline(always)]
                    move |mask, pace| {
                        for i in pace.up_to(len.min(input.len()).min(mask.len())) {
                            mask[i] = zip.zip(input[i], words[i]).1.into();
                        }
                    },
                );
            },
        );
        Ok(())
    }
}

/// A [`GridZip`] without its types, so that this part is compiled once.
struct ZipOrder {
    key: Key,
    width: usize,
    rows: usize,
    row_len: u64,
    blocks: usize,
    window: Range<u64>,
}

impl ZipOrder {
    /// Calls `work` with runs of words in the output's order, and the index of each run's first.
    fn run(&self, cpu: Cpu, cover: Cover, work: &(dyn Fn(u64, &[u32]) + Sync)) {
        let Self {
            key,
            width,
            rows,
            blocks,
            ..
        } = *self;
        for_each_tile(cpu, cover, &|round, first, planes| {
            let runs: [Run; 4] = array::from_fn(|row| {
                let row = round * rows as u64 + row as u64;
                let first = row * self.row_len + u64::from(first) * width as u64;
                Run::new(first, TILE * width, &self.window)
            });
            let Range { start, end } = hull(&runs[..rows]);
            let counter = (key.seed, first, key.block(round * blocks as u64));
            let (places, phase) = (start / width..end.div_ceil(width), key.offset as usize % 4);
            cpu.philox_planes(counter, blocks + phase.min(1), places, planes);
            let (planes, mut woven) = (&planes.0.as_flattened()[phase..], [0; 8 * TILE]);
            for (run, planes) in runs[..rows].iter().zip(planes.chunks(width)) {
                let words = match width {
                    1 => &planes[0],
                    2 => weave::<2>(planes, &mut woven),
                    4 => weave::<4>(planes, &mut woven),
                    _ => weave::<8>(planes, &mut woven),
                };
                work(run.index, &words[run.places.clone()]);
            }
        });
    }
}

/// The first `WIDTH` planes, a word of each in turn.
fn weave<'a, const WIDTH: usize>(planes: &[Plane], woven: &'a mut [u32; 8 * TILE]) -> &'a [u32] {
    let planes = &planes[..WIDTH];
    for (i, words) in woven.as_chunks_mut::<WIDTH>().0[..TILE]
        .iter_mut()
        .enumerate()
    {
        *words = array::from_fn(|word| planes[word][i]);
    }
    woven
}
