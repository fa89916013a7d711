//! `twinrand::device` on the CPU, beside cuRAND's header in the kernels of `device.cu`.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use bytemuck::{Pod, Zeroable};
use libtest_mimic::Trial;
use rand_core::Rng;
use rayon::prelude::*;
use twinrand::Backend;
use twinrand::device::{Sobol, State};

use crate::VALUES;
use crate::nvcc::{self, Kernels};
use crate::spread::{RATES, Regime, SOBOL_RATES};

const THREADS: usize = 1 << 15;
const BLOCK: usize = 128;
/// A skip is slow, and has no rounding to differ in.
const SKIPS: usize = 4;
/// Both reach far enough for `exp` to overflow and to underflow, in `f64` too.
const MEANS: Regime = Regime::new("mean", 0.01, 800.0);
const DEVIATIONS: Regime = Regime::new("std", 0.01, 50.0);

static BUILT: LazyLock<Result<Vec<u8>>> = LazyLock::new(|| nvcc::build("device"));
static BUILT_FAST: LazyLock<Result<Vec<u8>>> =
    LazyLock::new(|| nvcc::build_with("device", &["--use_fast_math", "-DFAST_MATH"]));

/// One thread's start and parameters. Sobol makes its direction numbers from `seed`, and takes
/// `subsequence` as its shift.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Thread {
    seed: u64,
    subsequence: u64,
    offset: u64,
    mean: f64,
    std: f64,
    rate: f64,
}

fn threads(rates: Regime) -> Vec<Thread> {
    let mut rng = State::philox(1, 0, 0);
    (0..THREADS)
        .map(|index| Thread {
            seed: rng.next_u64(),
            // MRG32k3a has no more subsequences than these.
            subsequence: rng.next_u64() % (1 << 51),
            offset: rng.next_u64(),
            mean: MEANS.pick(&mut rng) * [1.0, -1.0][index % 2],
            std: DEVIATIONS.pick(&mut rng),
            rate: rates.pick(&mut rng),
        })
        .collect()
}

/// Adds a result to a checksum. Each step is one to one, so one wrong word always changes the sum.
#[inline(always)]
fn absorb(sum: u64, result: impl Pod) -> u64 {
    let words: &[u32] = bytemuck::cast_slice(bytemuck::bytes_of(&result));
    words.iter().fold(sum, |sum, &word| {
        let product = (sum ^ u64::from(word)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        product ^ product >> 32
    })
}

/// Compares each thread's checksum of `calls` results with the one that `kernel` makes.
fn compare(
    kernel: &str,
    threads: &[Thread],
    calls: usize,
    checksum: impl Fn(&Thread) -> u64 + Sync + Send,
) -> Result<()> {
    let kernels = Kernels::load(if kernel.contains("_fast_") {
        &BUILT_FAST
    } else {
        &BUILT
    })?;
    let gpu = &kernels.gpu;
    let (inputs, sums) = (gpu.upload(threads)?, gpu.upload(&vec![0u64; THREADS])?);
    let arguments = [inputs.address(), calls as u64, sums.address()];
    // SAFETY: each thread has its element of both buffers.
    unsafe { kernels.run(kernel, (THREADS / BLOCK) as u32, BLOCK as u32, &arguments)? };
    let differing: Vec<_> = (threads.par_iter().zip(gpu.download(&sums)?))
        .filter(|(thread, expected)| checksum(thread) != *expected)
        .collect();
    if let Some((thread, _)) = differing.first() {
        let count = differing.len();
        bail!("{count} of {THREADS} threads differ within {calls} calls, such as {thread:?}");
    }
    Ok(())
}

/// Adds a trial for each `function: number of calls => expression`, and for each regime of its rate.
macro_rules! trials {
    ($trials:ident, $engine:ident, |$rng:ident, $t:ident| $($name:ident $(in $rates:ident)?: $calls:expr => $call:expr;)*) => {$(
        let kernel = concat!(stringify!($engine), "_", stringify!($name));
        let regimes: &[Regime] = &[$(&$rates[..],)? &RATES[..1]][0];
        for &rates in regimes {
            let regime = if regimes.len() > 1 { format!("::{}", rates.name) } else { String::new() };
            $trials.push(Trial::test(format!("device::{kernel}{regime}"), move || {
                let checksum = |$t: &Thread| {
                    let mut $rng = $engine($t);
                    (0..$calls).fold(0, |sum, _| absorb(sum, $call))
                };
                Ok(compare(kernel, &threads(rates), $calls, checksum)?)
            }));
        }
    )*};
}

/// The calls that a thread makes of a function with one, two and four values.
const ONES: usize = VALUES.div_ceil(THREADS);
const TWOS: usize = ONES.div_ceil(2);
const FOURS: usize = ONES.div_ceil(4);

macro_rules! every_engine {
    ($trials:ident, $engine:ident, $rates:ident) => {
        trials! { $trials, $engine, |rng, t|
            word: ONES => rng.word();
            uniform: ONES => rng.uniform();
            uniform_double: ONES => rng.uniform_double();
            normal: ONES => rng.normal();
            normal_double: ONES => rng.normal_double();
            log_normal: ONES => rng.log_normal(t.mean as f32, t.std as f32);
            log_normal_double: ONES => rng.log_normal_double(t.mean, t.std);
            poisson in $rates: ONES => rng.poisson(t.rate);
            skip: SKIPS => { rng.skip(t.offset as _); rng.word() };
        }
    };
}

macro_rules! pseudorandom {
    ($trials:ident, $engine:ident) => {
        every_engine!($trials, $engine, RATES);
        trials! { $trials, $engine, |rng, t|
            skip_sequences: SKIPS => { rng.skip_sequences(t.offset); rng.word() };
            normal2: TWOS => rng.normal2();
            normal2_double: TWOS => rng.normal2_double();
            log_normal2: TWOS => rng.log_normal2(t.mean as f32, t.std as f32);
            log_normal2_double: TWOS => rng.log_normal2_double(t.mean, t.std);
            fast_normal: ONES => rng.fast_normal();
            fast_normal2: TWOS => rng.fast_normal2();
            fast_log_normal: ONES => rng.fast_log_normal(t.mean as f32, t.std as f32);
            fast_log_normal2: TWOS => rng.fast_log_normal2(t.mean as f32, t.std as f32);
            fast_normal_double: ONES => rng.normal_double();
            fast_log_normal_double: ONES => rng.log_normal_double(t.mean, t.std);
        }
    };
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    pseudorandom!(trials, philox);
    pseudorandom!(trials, xorwow);
    pseudorandom!(trials, mrg32k3a);
    every_engine!(trials, sobol32, SOBOL_RATES);
    every_engine!(trials, sobol64, SOBOL_RATES);
    every_engine!(trials, scrambled_sobol32, SOBOL_RATES);
    every_engine!(trials, scrambled_sobol64, SOBOL_RATES);
    trials! { trials, mrg32k3a, |rng, t|
        skip_subsequences: SKIPS => { rng.skip_subsequences(t.subsequence).unwrap(); rng.word() };
    }
    trials! { trials, philox, |rng, t|
        word4: FOURS => rng.word4();
        uniform4: FOURS => rng.uniform4();
        uniform2_double: TWOS => rng.uniform2_double();
        uniform4_double: FOURS => rng.uniform4_double();
        normal4: FOURS => rng.normal4();
        normal4_double: FOURS => rng.normal4_double();
        log_normal4: FOURS => rng.log_normal4(t.mean as f32, t.std as f32);
        log_normal4_double: FOURS => rng.log_normal4_double(t.mean, t.std);
        fast_normal4: FOURS => rng.fast_normal4();
        fast_log_normal4: FOURS => rng.fast_log_normal4(t.mean as f32, t.std as f32);
        poisson4 in RATES: FOURS => rng.poisson4(t.rate);
    }
    trials
}

fn philox(t: &Thread) -> State<twinrand::engine::Philox> {
    State::philox(t.seed, t.subsequence, t.offset)
}

fn xorwow(t: &Thread) -> State<twinrand::engine::Xorwow> {
    State::xorwow(t.seed, t.subsequence, t.offset)
}

fn mrg32k3a(t: &Thread) -> State<twinrand::engine::Mrg32k3a> {
    State::mrg32k3a(t.seed, t.subsequence, t.offset).unwrap()
}

macro_rules! sobol {
    ($plain:ident, $scrambled:ident, $word:ty) => {
        fn $plain(t: &Thread) -> Sobol<$word> {
            $scrambled(&Thread {
                subsequence: 0,
                ..*t
            })
        }

        fn $scrambled(t: &Thread) -> Sobol<$word> {
            let top = 1 << (<$word>::BITS - 1);
            let directions =
                std::array::from_fn(|k| (absorb(t.seed, k as u32) as $word | top) >> k);
            Sobol::scrambled(directions, t.subsequence as $word, t.offset as $word)
        }
    };
}

sobol!(sobol32, scrambled_sobol32, u32);
sobol!(sobol64, scrambled_sobol64, u64);
