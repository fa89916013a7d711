//! The tables behind `curandGeneratePoisson`, turned from probabilities into words.

use twinrand_core::engine::sobol::Word;
use twinrand_core::math::{self, ceil};
use twinrand_core::plan::curand::poisson::Cell;
use twinrand_core::transform::Map;
use twinrand_core::transform::one_word::{OpenUnit, Unit};
use twinrand_core::transform::search::PoissonSearch;

use super::precise::{exp, ln};

/// Entries for the counts from `first` on.
pub(super) struct Table<T> {
    pub first: u32,
    pub entries: Vec<T>,
}

/// Every probability that does not underflow. Like cuRAND's, ln(k!) is a running sum.
fn probabilities(rate: f64) -> Table<f64> {
    let ln_rate = ln(rate);
    let mut table = Table {
        first: 0,
        entries: Vec::new(),
    };
    let mut ln_factorial = 0.0;
    for count in (0u32..).map(f64::from) {
        let probability = exp(count * ln_rate - rate - ln_factorial);
        if probability > 0.0 {
            table.entries.push(probability);
        } else if count < rate {
            table.first += 1;
        } else {
            break;
        }
        ln_factorial += ln(count + 1.0);
    }
    table
}

/// The alias table. Sweeps from the left fill each poor cell from the last rich one.
pub(super) fn alias(rate: f64, within: f64) -> Table<Cell> {
    let Table {
        first,
        entries: mut mass,
    } = probabilities(rate);
    let share = 1.0 / mass.len() as f64;
    let own = |index| Cell {
        limit: 0,
        alias: first + index as u32,
    };
    let mut entries: Vec<Cell> = (0..mass.len()).map(own).collect();
    let mut rich: Vec<usize> = (0..mass.len())
        .filter(|&index| mass[index] >= share)
        .collect();
    let mut unfilled: Vec<usize> = (0..mass.len()).collect();
    while !rich.is_empty() && unfilled.len() > rich.len() {
        unfilled.retain(|&index| {
            let Some(&donor) = rich.last().filter(|_| mass[index] < share) else {
                return true;
            };
            // A word is the cell's own while (word + within) / 2^32 is below the boundary.
            let boundary = index as f64 * share + mass[index];
            let limit = ceil(boundary * (1u64 << 32) as f64 - within) as u32;
            entries[index] = Cell {
                limit,
                ..own(donor)
            };
            mass[donor] -= share - mass[index];
            rich.pop_if(|_| mass[donor] < share);
            false
        });
    }
    Table { first, entries }
}

/// The steps of cuRAND's binary search through summed probabilities.
pub(super) fn inversion<W: Word>(rate: f64) -> Table<u64> {
    let Table {
        first,
        entries: mut sums,
    } = probabilities(rate);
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

/// The least word whose uniform passes each sum, for the counts that some word reaches.
fn steps<W: Word>(first: u32, sums: &[f64], uniform: impl Map<W, Out = f64>) -> Table<u64> {
    let passes = |word, sum| uniform.map(W::truncate(word)) > sum;
    let always = sums.partition_point(|&sum| passes(0, sum));
    let ever = sums.partition_point(|&sum| passes(u64::MAX, sum));
    let least_passing = |&sum| {
        let bits = (0..W::BITS).rev().map(|bit| 1 << bit);
        1 + bits.fold(0, |failing, bit| {
            if passes(failing | bit, sum) {
                failing
            } else {
                failing | bit
            }
        })
    };
    let entries = [0]
        .into_iter()
        .chain(sums[always..ever].iter().map(least_passing))
        .collect();
    Table {
        first: first + always as u32,
        entries,
    }
}
