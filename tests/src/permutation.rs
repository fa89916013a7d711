//! A plain model of the sort-based permutation that MegEngine and PyTorch share.

use twinrand::device::State;

/// How many low bits of a key are sorted on.
pub fn key_bits(n: usize) -> u32 {
    let n = n as f64;
    (n - (6.0 * n * n + 1.0) / (12.0 * 0.9f64.ln()))
        .log2()
        .ceil() as u32
}

/// Indices in stable order of `keys`, and the start and length of each run of equal keys.
pub fn sorted_with_ties(keys: &[u64]) -> (Vec<usize>, Vec<(usize, usize)>) {
    let mut order: Vec<_> = (0..keys.len()).collect();
    order.sort_by_key(|&index| keys[index]);
    let (mut ties, mut start) = (Vec::new(), 0);
    for run in order.chunk_by(|&a, &b| keys[a] == keys[b]) {
        if run.len() > 1 {
            ties.push((start, run.len()));
        }
        start += run.len();
    }
    (order, ties)
}

/// Fisher and Yates's shuffle, from the back.
pub fn shuffle(run: &mut [usize], (seed, subsequence, offset): (u64, usize, u64), word_mask: u32) {
    let mut rng = State::philox(seed, subsequence as u64, offset);
    for last in (1..run.len()).rev() {
        run.swap(last, (rng.word() & word_mask) as usize % (last + 1));
    }
}
