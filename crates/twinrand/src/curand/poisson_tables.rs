//! The tables behind `curandGeneratePoisson`, turned from probabilities into words.
//!
//! cuRAND builds them with the C library's `exp` and `log`, whose last bits are not those of CUDA's.

use twinrand_core::engine::sobol::Word;
use twinrand_core::math::{self, ceil, glibc};
use twinrand_core::plan::curand::poisson::{Cell, Inversion};
use twinrand_core::transform::Map;
use twinrand_core::transform::one_word::{OpenUnit, Unit};
use twinrand_core::transform::search::PoissonSearch;

use crate::Cpu;

/// The probabilities that are worked out together, in vectors.
const BATCH: usize = 32;

/// Entries for the counts from `first` on.
pub(super) struct Table<T> {
    pub first: u32,
    pub entries: Vec<T>,
}

/// ln(k!) as far as any rate has needed it. Like cuRAND's, it is a running sum.
#[derive(Debug, Default)]
pub(super) struct LnFactorials(Vec<f64>);

impl LnFactorials {
    fn batch(&mut self, first: usize) -> &[f64] {
        for count in self.0.len()..first + BATCH {
            let next = self
                .0
                .last()
                .map_or(0.0, |last| last + glibc::log(count as f64));
            self.0.push(next);
        }
        &self.0[first..][..BATCH]
    }
}

/// Every probability that does not underflow.
fn probabilities(rate: f64, ln_factorials: &mut LnFactorials) -> Table<f64> {
    // The model of glibc's takes no subnormal, and with such a rate every count is 0.
    let log = if rate.is_normal() {
        glibc::log
    } else {
        math::log
    };
    let (cpu, ln_rate) = (Cpu::new(), log(rate));
    let mut table = Table {
        first: 0,
        entries: Vec::new(),
    };
    for first in (0..).step_by(BATCH) {
        let (mut batch, ln_factorials) = ([0.0; BATCH], ln_factorials.batch(first));
        cpu.vectorized(
            &mut batch,
            #[inline(always)]
            |batch, _| {
                for k in 0..BATCH {
                    let count = f64::from((first + k) as u32);
                    batch[k] = glibc::exp(count * ln_rate - rate - ln_factorials[k]);
                }
            },
        );
        for (count, probability) in (first..).zip(batch) {
            if probability > 0.0 {
                table.entries.push(probability);
            } else if (count as f64) < rate {
                table.first += 1;
            } else {
                return table;
            }
        }
    }
    unreachable!("the probabilities fall to zero")
}

/// The square histogram: for each cell, the uniform below which it gives its own count, and the cell whose
/// count it gives otherwise. Sweeps from the left fill each poor cell from the last rich one.
pub(super) fn histogram(rate: f64, ln_factorials: &mut LnFactorials) -> Table<(f64, u32)> {
    let Table {
        first,
        entries: mut mass,
    } = probabilities(rate, ln_factorials);
    let share = 1.0 / mass.len() as f64;
    let mut donors: Vec<u32> = (0..mass.len() as u32).collect();
    let mut rich: Vec<usize> = (0..mass.len())
        .filter(|&index| mass[index] >= share)
        .collect();
    let mut unfilled: Vec<usize> = (0..mass.len()).collect();
    while !rich.is_empty() && unfilled.len() > rich.len() {
        unfilled.retain(|&index| {
            let Some(&donor) = rich.last().filter(|_| mass[index] < share) else {
                return true;
            };
            donors[index] = donor as u32;
            mass[donor] -= share - mass[index];
            rich.pop_if(|_| mass[donor] < share);
            false
        });
    }
    let boundaries = (0..)
        .zip(mass)
        .map(|(index, own)| f64::from(index) * share + own);
    Table {
        first,
        entries: boundaries.zip(donors).collect(),
    }
}

/// The histogram in words.
pub(super) fn alias(rate: f64, within: f64, ln_factorials: &mut LnFactorials) -> Table<Cell> {
    let Table { first, entries } = histogram(rate, ln_factorials);
    let cell = |(boundary, donor): (f64, u32)| Cell {
        // A word is the cell's own while (word + within) / 2^32 is below the boundary.
        limit: ceil(boundary * (1u64 << 32) as f64 - within) as u32,
        alias: first + donor,
    };
    Table {
        first,
        entries: entries.into_iter().map(cell).collect(),
    }
}

/// The steps of cuRAND's binary search through summed probabilities.
pub(super) fn inversion<W: Word>(rate: f64, ln_factorials: &mut LnFactorials) -> Table<u64> {
    let Table {
        first,
        entries: mut sums,
    } = probabilities(rate, ln_factorials);
    for index in 1..sums.len() {
        sums[index] += sums[index - 1];
    }
    // The table ends where the sum stops growing, which may be just short of 1.
    let total = sums[sums.len() - 1];
    sums.retain(|&sum| sum < total);
    steps::<W>(first, &sums, Unit::<f64>::default())
}

/// The steps of the device API's search, which Sobol64 uses for the smallest rates.
pub(super) fn search<W: Word>(rate: f64) -> Table<u64> {
    let mut search = PoissonSearch::new(math::exp(-rate));
    let mut sums = vec![search.sum];
    while search.advance(rate) {
        sums.push(search.sum);
    }
    steps::<W>(0, &sums, OpenUnit)
}

/// The least word whose uniform passes each sum, for the counts that some word reaches, after their guides.
fn steps<W: Word>(first: u32, sums: &[f64], uniform: impl Map<W, Out = f64>) -> Table<u64> {
    let passes = |word, sum| uniform.map(W::truncate(word)) > sum;
    let always = sums.partition_point(|&sum| passes(0, sum));
    let ever = sums.partition_point(|&sum| passes(u64::MAX, sum));
    // A uniform is its word as a fraction, but for less than a step of the word or of an `f64`. So each
    // binary search starts near its end. All take each step together, so that none waits for its last.
    let margin_bits = 2 + W::BITS.saturating_sub(f64::MANTISSA_DIGITS as usize);
    let below =
        |&sum: &f64| ((sum * (1u128 << W::BITS) as f64) as u64).saturating_sub(1 << margin_bits);
    let mut entries = Vec::from_iter([0].into_iter().chain(sums[always..ever].iter().map(below)));
    for step in (0..=margin_bits).rev().map(|bit| 1 << bit) {
        for (failing, &sum) in entries[1..].iter_mut().zip(&sums[always..ever]) {
            let next = failing.saturating_add(step).min(u64::MAX >> (64 - W::BITS));
            *failing += step * u64::from(!passes(next, sum));
        }
    }
    entries[1..].iter_mut().for_each(|failing| *failing += 1);
    Table {
        first: first + always as u32,
        entries: [&Inversion::guides::<W>(&entries)[..], &entries].concat(),
    }
}
