//! The race for one sample from each row, on the CPU. A tile's noise never leaves the first-level cache.

use twinrand_core::plan::order::grid::round_rows;
use twinrand_core::plan::torch::multinomial::key_of;
use twinrand_core::plan::torch::race::Race;
use twinrand_core::transform::Transform;

use super::grid::for_each_tile;
use super::planes::TILE;
use super::{Cpu, RunOnCpu};
use crate::{Float, Result};

impl<T: Transform<Value: Float>> RunOnCpu for Race<T> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: the caller vouches for the plan's memory.
        let key = unsafe { self.key.get() };
        for_each_tile(cpu, self.cover(TILE as u32), &|round, lane, planes| {
            let first_draw =
                |row| (round as u32 * round_rows::<T>() as u32 + row) * self.threads.get() + lane;
            let len = |row| TILE.min(self.len.saturating_sub(first_draw(row)) as usize);
            cpu.philox_planes((key.seed, lane, key.block(round)), 1, 0..len(0), planes);
            let mut noise = [[T::Value::default(); TILE]; 2];
            for (row, words) in (0..)
                .zip(planes.0[0].chunks(T::WORDS))
                .filter(|&(row, _)| len(row) > 0)
            {
                cpu.transform_planes(self.noise, words, 0..len(row), &mut noise);
                // SAFETY: the caller's promise, and these draws are the launch's.
                unsafe {
                    enter(
                        self,
                        cpu,
                        self.start + first_draw(row),
                        &noise[0][..len(row)],
                    )
                };
            }
        });
        Ok(())
    }
}

/// Enters the weights from `place` on with this noise.
///
/// # Safety
/// The plan's memory is live, and it has these weights.
unsafe fn enter<T: Transform<Value: Float>>(
    race: &Race<T>,
    cpu: Cpu,
    place: u32,
    mut noise: &[T::Value],
) {
    let (mut row, mut class) = (place / race.classes, place % race.classes);
    // SAFETY: the caller's promise.
    let mut weights = unsafe {
        race.weights
            .part(place.into(), noise.len() as u64)
            .as_slice()
    };
    while !noise.is_empty() {
        let len = noise.len().min((race.classes.get() - class) as usize);
        // SAFETY: the row has a weight of the plan.
        let (greatest_key, mut best) = (unsafe { race.greatest_key(row) }, 0);
        cpu.vectorized(
            &mut best,
            #[inline(always)]
            move |best, pace| {
                for i in pace.up_to(len.min(weights.len()).min(noise.len())) {
                    let key = key_of(Race::<T>::FLOAT, weights[i].widen(), noise[i].widen());
                    let entry = Race::<T>::entry(key, class.wrapping_add(i as u32), greatest_key);
                    *best = entry.max(*best);
                }
            },
        );
        // SAFETY: as for the greatest key.
        unsafe { race.submit(row, best) };
        (weights, noise, row, class) = (&weights[len..], &noise[len..], row + 1, 0);
    }
}
