//! The list of rows.

use anyhow::{Result, bail};
use serde::Serialize;

#[derive(Clone, PartialEq, Serialize)]
pub struct Work {
    pub device: &'static str,
    pub work: String,
    pub n: usize,
}

/// Measured at every second power of two from 2^10 to 2^28.
const AT_EVERY_SIZE: [&str; 5] = [
    "curand/philox/uniform/f32",
    "curand/philox/normal/f32",
    "curand/xorwow/uniform/f32",
    "curand/xorwow/normal/f32",
    "torch/normal/f32",
];

/// The rows that have no target ratio in `targets.csv`.
const OTHERS: &[(&str, &str, usize)] = &[
    ("cuda", "torch/multinomial_no_wait_1_row/f32", 128_256),
    (
        "cuda",
        "torch/multinomial_no_wait_64_rows/f32",
        64 * 128_256,
    ),
    ("cuda", "torch/dropout/f32", 1 << 24),
    ("cuda", "torch/bernoulli_each/f32", 1 << 26),
    ("cuda", "kernel/ising/i8", 1 << 20),
    ("cpu", "all_cores/kernel/ising/i8", 1 << 22),
    ("cuda", "curand/xorwow/states", 1 << 20),
    ("cuda", "peak_memory/randperm/i64", 1 << 24),
    ("cuda", "peak_memory/randperm/i64", 10 << 24),
];

/// Of a matrix that is cut into shards by columns: the usual layers', odd ones, and narrow ones.
const WIDTHS: [u64; 16] = [
    8, 24, 100, 264, 768, 1001, 4096, 5120, 8191, 12_288, 13_824, 14_336, 28_672, 50_257, 128_256,
    1_000_003,
];

/// `multinomial` at a usual size and at ten times it, from one sample to all.
fn multinomial_peaks() -> Vec<(String, usize)> {
    let usual = [1, 8, 1000, 32_000, 128_256].map(|samples| (samples, 64, 128_256));
    let others = [
        (1 << 20, 1, 1 << 20),
        (1 << 18, 1, 1 << 20),
        (8, 8192, 1000),
    ];
    let sizes = usual
        .into_iter()
        .chain(others)
        .flat_map(|(samples, rows, classes)| {
            let larger = if rows > 1 {
                (samples, 10 * rows, classes)
            } else {
                (10 * samples, rows, 10 * classes)
            };
            [(samples, rows, classes), larger]
        });
    let name = |samples, rows| format!("peak_memory/multinomial_{samples}_samples_{rows}_rows/f32");
    Vec::from_iter(
        sizes.map(|(samples, rows, classes): (usize, usize, usize)| {
            (name(samples, rows), rows * classes)
        }),
    )
}

const PSEUDORANDOM: [&str; 5] = ["philox", "xorwow", "mrg32k3a", "mtgp32", "mt19937"];
const QUASIRANDOM: [&str; 4] = [
    "sobol32",
    "scrambled_sobol32",
    "sobol64",
    "scrambled_sobol64",
];
/// All that cuRAND makes, but for its bits. Its Poisson method changes at a rate of 2000.
const OUTPUTS: [&str; 9] = [
    "uniform/f32",
    "uniform/f64",
    "normal/f32",
    "normal/f64",
    "log_normal/f32",
    "log_normal/f64",
    "poisson_10/u32",
    "poisson_1500/u32",
    "poisson_9000/u32",
];

/// Each of cuRAND's generators with each output, and the patterns of calls that mix them.
fn curand_sweep() -> Vec<(String, usize)> {
    let mut works = Vec::new();
    let quasirandom = QUASIRANDOM
        .into_iter()
        .flat_map(|kind| [kind.into(), format!("{kind}*256")]);
    for kind in PSEUDORANDOM
        .map(String::from)
        .into_iter()
        .chain(quasirandom)
    {
        let bits = if kind.contains("sobol64") {
            "bits/u64"
        } else {
            "bits/u32"
        };
        for output in [bits].into_iter().chain(OUTPUTS) {
            works
                .extend([12, 18, 22, 26].map(|bits| (format!("sweep/{kind}/{output}"), 1 << bits)));
        }
    }
    for (pattern, n) in [
        ("mixed_types", 1000),
        ("uniform_after_mixed_types", 1 << 22),
        ("new_poisson_rates", 1 << 16),
    ] {
        works.extend(PSEUDORANDOM.map(|kind| (format!("pattern/{kind}/{pattern}"), n)));
    }
    works
}

/// The first calls come first, since PyTorch's is that of the one Python process.
pub fn all() -> Result<Vec<Work>> {
    let mut works = Vec::new();
    let mut add = |device, work: &str, n| {
        let work = Work {
            device,
            work: work.into(),
            n,
        };
        if !works.contains(&work) {
            works.push(work);
        }
    };
    for generator in ["philox", "xorwow", "torch"] {
        for when in ["first_call", "first_call_cached"] {
            add("cuda", &format!("{when}/{generator}/normal/f32"), 1 << 26);
        }
    }
    for line in include_str!("../targets.csv").lines().skip(1) {
        let [device, work, n, ..] = line.split(',').collect::<Vec<_>>()[..] else {
            bail!("a short line: {line}")
        };
        add(device, work, n.parse()?);
    }
    OTHERS
        .iter()
        .for_each(|&(device, work, n)| add(device, work, n));
    crate::cpu::OTHERS
        .iter()
        .for_each(|&(device, work, bits)| add(device, work, 1 << bits));
    for (work, n) in multinomial_peaks() {
        add("cuda", &work, n);
    }
    for width in WIDTHS {
        add(
            "cuda",
            &format!("widths/column_shard_of_{width}_normal/f32"),
            1 << 25,
        );
    }
    crate::seed_systems::WORKS
        .iter()
        .for_each(|&(work, n)| add("cuda", work, n));
    for work in AT_EVERY_SIZE {
        (10..=28)
            .step_by(2)
            .for_each(|bits| add("cuda", work, 1 << bits));
    }
    curand_sweep()
        .iter()
        .for_each(|(work, n)| add("cuda", work, *n));
    Ok(works)
}
