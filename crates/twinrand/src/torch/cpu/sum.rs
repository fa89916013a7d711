//! The order in which PyTorch's CPU adds up a row of `f64`s: `cascade_sum` in `ATen/native/cpu/SumKernel.cpp`.

/// The numbers in a vector, on x86.
const LANES: usize = 4;
/// The independent sums that it keeps for each lane of a vector.
const CHAINS: usize = 4;
const LEVELS: usize = 4;

/// The sum of a row on one thread.
pub fn row_sum(row: &[f64]) -> f64 {
    let (vectors, rest) = row.split_at(row.len() - row.len() % LANES);
    let (chained, unchained) = vectors.split_at(vectors.len() - vectors.len() % (CHAINS * LANES));
    let lane_sum = |lane: usize| {
        let chain = |chain: usize| {
            let terms = chained.iter().skip(chain * LANES + lane);
            cascade(terms.step_by(CHAINS * LANES))
        };
        let first = (unchained.iter().skip(lane).step_by(LANES)).fold(chain(0), |sum, x| sum + x);
        (1..CHAINS).fold(first, |sum, k| sum + chain(k))
    };
    (0..LANES).fold(rest.iter().sum(), |sum: f64, lane| sum + lane_sum(lane))
}

/// Each level adds up a fixed number of terms, and passes their sum to the next as one term.
fn cascade<'a>(terms: impl ExactSizeIterator<Item = &'a f64>) -> f64 {
    let level_bits = (terms.len().next_power_of_two().ilog2() / LEVELS as u32).max(4);
    let mut sums = [0.0; LEVELS];
    for (count, term) in (1usize..).zip(terms) {
        sums[0] += term;
        let full_levels = (count.trailing_zeros() / level_bits) as usize;
        for level in 1..=full_levels.min(LEVELS - 1) {
            sums[level] += std::mem::take(&mut sums[level - 1]);
        }
    }
    sums.iter().sum()
}
