//! The race of `multinomial`, on the CPU.
//!
//! A GPU's logarithm is slow to model, and ten times the cost of the rest. But once a row has a bar, the
//! words alone show that most tiles lose to it, and then the tile's noise is never made.

use std::ops::Range;

use twinrand_core::plan::order::grid::round_rows;
use twinrand_core::plan::torch::bar::LeastNoise;
use twinrand_core::plan::torch::multinomial::key_of;
use twinrand_core::plan::torch::race::{Race, submit};
use twinrand_core::transform::Transform;

use super::grid::for_each_tile;
use super::planes::{Plane, TILE};
use super::{Cpu, RunOnCpu, overlap};
use crate::{Float, Result};

impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> RunOnCpu for Race<T, W> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: a resident key is part of the plan's memory, and nothing writes it meanwhile.
        let (key, draws) = (unsafe { self.key.get() }, self.draws());
        let draws = u64::from(draws.start)..draws.end.into();
        for_each_tile(cpu, self.cover(TILE as u32), &|round, lane, planes| {
            let first_row = round as u32 * round_rows::<T>() as u32;
            let first_draw = |row: u32| (first_row + row) * self.threads.get() + lane;
            let lanes = |row| overlap(&draws, first_draw(row).into(), TILE);
            let used = (0..round_rows::<T>() as u32)
                .map(|row| lanes(row).end)
                .max();
            let counter = (key.seed, lane, key.block(round));
            cpu.philox_planes(counter, 1, 0..used.unwrap_or(0), planes);
            for (row, words) in (0..).zip(planes.0[0].chunks(T::WORDS)) {
                let mut lanes = lanes(row);
                while !lanes.is_empty() {
                    let place = self.place_of(first_draw(row) + lanes.start as u32);
                    let row_left = self.classes.get() - place % self.classes;
                    let end = lanes.end.min(lanes.start + row_left as usize);
                    // SAFETY: these draws are among the plan's, end with the row, and are in no other tile.
                    unsafe { enter(self, cpu, place, words, lanes.start..end) };
                    lanes.start = end;
                }
            }
        });
        // SAFETY: all tiles are done.
        unsafe { self.finish.rows_from(0, 1) };
        Ok(())
    }
}

/// Enters weights of one row, from `place` on, with the noise of these `lanes` of a tile.
///
/// # Safety
/// The plan's memory is live and has these weights, which enter once.
unsafe fn enter<T: Transform<Value: Float<Real = W::Real>>, W: Float>(
    race: &Race<T, W>,
    cpu: Cpu,
    place: u32,
    planes: &[Plane],
    lanes: Range<usize>,
) {
    let (row, class) = (place / race.classes, place % race.classes);
    // SAFETY: the plan has the weights, which nothing writes, and so their row.
    let (weights, bar) = unsafe {
        let weights = race.weights.part(place.into(), lanes.len() as u64);
        (weights.as_slice(), race.bar(row, class))
    };
    let words = &planes[T::WORDS - 1][lanes.clone()];
    if all_lose(cpu, weights, words, race.least_noise, bar) {
        return;
    }
    let (mut noise, mut keys) = ([[T::Value::default(); TILE]; 2], [0; TILE]);
    cpu.transform_planes(race.noise, planes, lanes.clone(), &mut noise, None);
    let (noise, keys) = (&noise[0][lanes], &mut keys[..weights.len()]);
    cpu.vectorized(
        &mut *keys,
        #[inline(always)]
        move |keys, pace| {
            for i in pace.up_to(weights.len().min(noise.len()).min(keys.len())) {
                keys[i] = key_of(Race::<T, W>::FLOAT, weights[i].widen(), noise[i].widen());
            }
        },
    );
    let keys = || keys.iter().copied().zip(class..);
    // SAFETY: the row has a shortlist or a leader, as is asked first. Each slot is one of those just claimed.
    unsafe {
        if race.has_shortlists() {
            let (lists, cutoff) = (&race.shortlists, race.shortlists.cutoff(row));
            let listed = || keys().filter(|&(key, class)| cutoff.admits(key, class));
            let slots = lists.claim(row, listed().count() as u32)..;
            for ((key, class), slot) in listed().zip(slots) {
                lists.write(row, slot, key, class);
            }
        } else {
            let greatest_key = race.greatest_key(row);
            let entries = keys().map(|(key, class)| Race::<T, W>::entry(key, class, greatest_key));
            submit(race.leader(row), entries.max().unwrap_or(0));
        }
    }
}

/// `words` has the most significant word of each weight's noise.
#[inline(never)]
fn all_lose<E: Float>(
    cpu: Cpu,
    weights: &[E],
    words: &[u32],
    noise: LeastNoise,
    bar: E::Real,
) -> bool {
    let mut doubtful = 0u32;
    cpu.vectorized(
        &mut doubtful,
        #[inline(always)]
        move |doubtful, pace| {
            for i in pace.up_to(weights.len().min(words.len())) {
                *doubtful |= u32::from(!noise.loses(weights[i].widen(), words[i], bar));
            }
        },
    );
    doubtful == 0
}
