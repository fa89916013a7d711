//! The race for one sample from each row, on the CPU.
//!
//! A GPU's logarithm is slow to model, and ten times the cost of the rest. But once a row has a leader, the
//! words alone show that nearly every tile cannot beat it, and then the tile's noise is never made.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use twinrand_core::FloatType;
use twinrand_core::math::Real;
use twinrand_core::plan::order::grid::round_rows;
use twinrand_core::plan::torch::multinomial::{CLASS_BITS, key_of, proves_sound};
use twinrand_core::plan::torch::race::{Race, submit};
use twinrand_core::transform::Transform;

use super::grid::for_each_tile;
use super::planes::{Plane, TILE};
use super::{Cpu, RunOnCpu};
use crate::{Float, Result};

/// The spans of a [`Race`].
struct Memory<'a, W> {
    weights: &'a [W],
    leaders: &'a [AtomicU64],
    greatest_keys: &'a [u64],
}

impl<T: Transform<Value: Float<Real = W::Real>>, W: Float> RunOnCpu for Race<T, W> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: all four are the plan's. Only the leaders are written, and only atomically.
        let (key, memory) = unsafe {
            let memory = Memory {
                weights: self.weights.as_slice(),
                leaders: self.leaders.cast().as_slice(),
                greatest_keys: self.greatest_keys.as_slice(),
            };
            (self.key.get(), memory)
        };
        for_each_tile(cpu, self.cover(TILE as u32), &|round, lane, planes| {
            let first_row = round as u32 * round_rows::<T>() as u32;
            let first_draw = |row| (first_row + row) * self.threads.get() + lane;
            let len = |row| TILE.min(self.len.saturating_sub(first_draw(row)) as usize);
            cpu.philox_planes((key.seed, lane, key.block(round)), 1, 0..len(0), planes);
            for (row, words) in (0..).zip(planes.0[0].chunks(T::WORDS)) {
                let mut done = 0;
                while done < len(row) {
                    let place = self.start + first_draw(row) + done as u32;
                    let row_left = self.classes.get() - place % self.classes;
                    let end = len(row).min(done + row_left as usize);
                    enter(self, &memory, cpu, place, words, done..end);
                    done = end;
                }
            }
        });
        Ok(())
    }
}

/// Enters weights of one row, from `place` on, with the noise of these `lanes` of a tile.
fn enter<T: Transform<Value: Float<Real = W::Real>>, W: Float>(
    race: &Race<T, W>,
    memory: &Memory<W>,
    cpu: Cpu,
    place: u32,
    planes: &[Plane],
    lanes: Range<usize>,
) {
    let (row, class) = (place / race.classes, place % race.classes);
    let weights = &memory.weights[place as usize..][..lanes.len()];
    let leader = &memory.leaders[row as usize];
    // As `Race::greatest_key`: the type makes it a constant for the narrower floats.
    let greatest_key = memory
        .greatest_keys
        .get(row as usize)
        .copied()
        .filter(|_| size_of::<T::Value>() == 8);
    let bar = bar(
        Race::<T, W>::FLOAT,
        greatest_key.unwrap_or(leader.load(Relaxed)),
    );
    if bar.is_some_and(|bar| all_lose(cpu, weights, &planes[T::WORDS - 1][lanes.clone()], bar)) {
        return;
    }
    let (mut noise, mut best) = ([[T::Value::default(); TILE]; 2], 0);
    cpu.transform_planes(race.noise, planes, lanes.clone(), &mut noise, None);
    let noise = &noise[0][lanes];
    cpu.vectorized(
        &mut best,
        #[inline(always)]
        move |best, pace| {
            for i in pace.up_to(weights.len().min(noise.len())) {
                let key = key_of(Race::<T, W>::FLOAT, weights[i].widen(), noise[i].widen());
                *best =
                    Race::<T, W>::entry(key, class.wrapping_add(i as u32), greatest_key).max(*best);
            }
        },
    );
    submit(leader, best);
}

/// A quotient below which a score is sure to be less than the leader's. It is 3% lower, where the roundings
/// of the noise and of the score come to under 1%, even in `bf16`. There is none for a score that is infinite,
/// or so small that roundings near it are coarser.
fn bar<R: Real>(float: FloatType, leader: u64) -> Option<R> {
    let bits = leader & !CLASS_BITS & u64::MAX >> 1;
    let (score, least) = match float {
        FloatType::F16 => (
            f32::from_bits((bits >> 32) as u32).into(),
            crate::f16::MIN_POSITIVE.into(),
        ),
        FloatType::BF16 | FloatType::F32 => (f32::from_bits((bits >> 32) as u32).into(), 1e-27),
        FloatType::F64 => (f64::from_bits(bits), 1e-290),
    };
    let is_plain = proves_sound(leader) && (least..f64::INFINITY).contains(&score);
    is_plain.then(|| R::from_f64(0.97 * score))
}

/// Whether every weight is sound, and less than `bar` times its noise, whose most significant word is given.
#[inline(never)]
fn all_lose<E: Float>(cpu: Cpu, weights: &[E], words: &[u32], bar: E::Real) -> bool {
    /// More than the absolute errors of the uniform, of the logarithm, and of a subnormal `f16`.
    const SLACK: f32 = 1.0 / (1 << 18) as f32;

    let mut doubtful = 0u32;
    cpu.vectorized(
        &mut doubtful,
        #[inline(always)]
        move |doubtful, pace| {
            for i in pace.up_to(weights.len().min(words.len())) {
                // The noise is -ln(1 - v), which is at least v. By the release, v is the word as a fraction
                // or its complement.
                let least_noise =
                    words[i].min(!words[i]) as i32 as f32 / (1u64 << 32) as f32 - SLACK;
                let weight = weights[i].widen();
                let loses = (weight >= Real::ZERO) & (weight < bar * Real::from_f32(least_noise));
                *doubtful |= u32::from(!loses);
            }
        },
    );
    doubtful == 0
}
