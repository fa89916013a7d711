//! The CPU back end. Its peers give other values, so each row is compared with our scalar path.

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::{Pod, cast_slice};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use twinrand::curand::Generator;
use twinrand::{Card, Cpu, Isa, Shard, Window, megengine, torch};
use twinrand_tests::libcurand::{Distribution, Reference};

use crate::curand::{STANDARD_NORMAL, checked};
use crate::{Times, in_turns, median};

/// The rows that have no target ratio, with the logarithm of their size.
pub const OTHERS: [(&str, &str, u32); 5] = [
    ("cpu", "avx2/curand/philox/uniform/f32", 22),
    ("cpu", "avx2/curand/xorwow/uniform/f32", 22),
    ("cpu", "all_cores/philox/normal/f32", 26),
    ("cpu", "all_cores/xorwow/normal/f32", 26),
    ("cpu", "all_cores/torch/normal/f32", 26),
];

const SHAPES: [f32; 5] = [0.5, 1.0, 2.5, 7.0, 40.0];
const RATES: [f32; 5] = [0.7, 4.5, 30.0, 100.0, 5000.0];
const MULTINOMIAL_ROWS: usize = 64;
/// The matrix that is sharded has this many columns, and is cut into this many shards.
const COLUMNS: u64 = 4096;
const SHARDS: u64 = 8;

type Fill<T = f32> = Box<dyn FnMut(&mut [T]) -> twinrand::Result<()>>;
type PeerFill = Box<dyn FnMut(&mut [f32]) -> Result<()>>;

enum Peer {
    /// It takes turns with ours.
    Here(PeerFill),
    /// Its time in a process of its own.
    Timed(f64),
}

impl From<Fill> for Peer {
    fn from(mut fill: Fill) -> Self {
        Self::Here(Box::new(move |out| Ok(fill(out)?)))
    }
}

pub fn hardware() -> String {
    let description = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = description
        .lines()
        .find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1));
    format!(
        "{}, {}, {} cores",
        name.unwrap_or("CPU"),
        Cpu::new().isa(),
        rayon::current_num_threads()
    )
}

fn timed_calls(n: usize) -> usize {
    if n > 1 << 24 { 5 } else { 15 }
}

fn time_once(call: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    call()?;
    Ok(start.elapsed().as_secs_f64() * 1e6)
}

/// The median time of a `call` that makes `n` values, after one to warm up.
pub fn wall_time(n: usize, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    call()?;
    let times = (0..timed_calls(n)).map(|_| time_once(&mut call));
    Ok(median(times.collect::<Result<_>>()?))
}

fn tiled(list: &[f32], n: usize) -> Vec<f32> {
    list.iter().copied().cycle().take(n).collect()
}

fn torch(cpu: Cpu) -> torch::Generator {
    torch::Generator::new(cpu, 0, Card::H100_SXM)
}

/// Normals for the second shard of a matrix, by columns or by rows. A shard has `n` elements.
fn shard(cpu: Cpu, by_columns: bool, n: usize) -> Result<Fill> {
    let (rows, mut rng) = (n as u64 * SHARDS / COLUMNS, torch(cpu));
    let ranges = if by_columns {
        [0..rows, COLUMNS / SHARDS..2 * COLUMNS / SHARDS]
    } else {
        [rows / SHARDS..2 * rows / SHARDS, 0..COLUMNS]
    };
    let shard = Shard::new(&[rows, COLUMNS], &ranges)?;
    Ok(Box::new(move |out| {
        rng.randn(&mut Window::of_shard(out, &shard)?)
    }))
}

fn ours(cpu: Cpu, work: &[&str], n: usize) -> Result<Fill> {
    let mut rng = torch(cpu);
    Ok(match work {
        [.., kind @ ("philox" | "xorwow"), distribution, "f32"] => {
            let mut rng = Generator::new(cpu, kind.parse()?)?;
            match *distribution {
                "normal" => Box::new(move |out| rng.normal(out, 0.0, 1.0)),
                _ => Box::new(move |out| rng.uniform(out)),
            }
        }
        ["torch", "normal", "f32"] => Box::new(move |out| rng.randn(out)),
        ["torch", "column_shard_normal", "f32"] => shard(cpu, true, n)?,
        ["torch", "gamma", "f32"] => {
            let shapes = tiled(&SHAPES, n);
            Box::new(move |out| rng.standard_gamma(out, &shapes))
        }
        ["torch", "poisson", "f32"] => {
            let rates = tiled(&RATES, n);
            Box::new(move |out| rng.poisson(out, &rates))
        }
        ["megengine", "gamma", "f32"] => {
            let (shapes, mut operator) = (tiled(&SHAPES, n), megengine::Gamma::new(cpu, 0));
            Box::new(move |out| operator.fill(out, &shapes, &shapes))
        }
        ["megengine", "poisson", "f32"] => {
            let (rates, mut operator) = (tiled(&RATES, n), megengine::Poisson::new(cpu, 0));
            Box::new(move |out| operator.fill(out, &rates))
        }
        _ => bail!("there is no such row"),
    })
}

fn multinomial(cpu: Cpu, n: usize) -> Result<Fill<i64>> {
    let (weights, mut rng) = (tiled(&SHAPES, n), torch(cpu));
    Ok(Box::new(move |out| {
        rng.multinomial(out, &weights, MULTINOMIAL_ROWS)
    }))
}

/// The fill that `make` gives for `cpu`, once its first output has matched the scalar path's.
fn verified<T: Pod>(
    cpu: Cpu,
    out: &mut [T],
    make: impl Fn(Cpu) -> Result<Fill<T>>,
) -> Result<Fill<T>> {
    let (mut fill, mut expected) = (make(cpu)?, out.to_vec());
    fill(out)?;
    make(Cpu::with_isa(Isa::Scalar)?)?(&mut expected)?;
    let is_same = cast_slice::<T, u8>(out) == cast_slice::<T, u8>(&expected);
    ensure!(is_same, "the scalar path differs");
    Ok(fill)
}

fn time_python(name: &str, n: usize, parameters: &[f32]) -> Result<Peer> {
    let output = Command::new("python3")
        .args(["scripts/bench_cpu_peers.py", name])
        .args([n, timed_calls(n)].map(|count| count.to_string()))
        .args(parameters.iter().map(f32::to_string))
        .stderr(Stdio::inherit())
        .output()
        .context("starting python3")?;
    ensure!(output.status.success(), "the Python peer failed");
    Ok(Peer::Timed(str::from_utf8(&output.stdout)?.trim().parse()?))
}

fn peer(cpu: Cpu, work: &[&str], n: usize) -> Result<(&'static str, Peer)> {
    Ok(match work {
        ["curand", kind, distribution, _] => {
            let mut peer = Reference::new(cpu, kind.parse()?);
            let distribution = match *distribution {
                "normal" => STANDARD_NORMAL,
                _ => Distribution::Uniform,
            };
            let generate = move |out: &mut [f32]| {
                // SAFETY: that is `out`'s length, and a CPU generator is done when it returns.
                checked(unsafe { peer.generate(distribution, out.as_mut_ptr(), out.len()) })
            };
            ("cuRAND", Peer::Here(Box::new(generate)))
        }
        [_, "normal", _] => {
            let mut rng = StdRng::seed_from_u64(0);
            let sample = move |out: &mut [f32]| {
                out.fill_with(|| rng.sample(StandardNormal));
                Ok(())
            };
            ("rand_distr", Peer::Here(Box::new(sample)))
        }
        [_, "column_shard_normal", _] => ("our row shard", shard(cpu, false, n)?.into()),
        ["megengine", "gamma", _] => ("NumPy", time_python("scaled_gamma", n, &SHAPES)?),
        [_, "gamma", _] => ("NumPy", time_python("gamma", n, &SHAPES)?),
        [_, "poisson", _] => ("NumPy", time_python("poisson", n, &RATES)?),
        [_, "multinomial_64_rows", _] => (
            "PyTorch on the CPU",
            time_python("multinomial", n, &SHAPES)?,
        ),
        _ => bail!("there is no such row"),
    })
}

pub fn measure(parts: &[&str], n: usize) -> Result<Times> {
    let (cpu, work) = match parts {
        ["all_cores", work @ ..] => (Cpu::new(), work),
        ["avx2", work @ ..] => (Cpu::with_isa(Isa::Avx2)?.with_threads(1), work),
        work => (Cpu::new().with_threads(1), work),
    };
    let mut out = vec![0.0; n];
    let mut fill: Fill = match work {
        ["torch", "multinomial_64_rows", "f32"] => {
            let mut classes = [0; MULTINOMIAL_ROWS];
            let mut draw = verified(cpu, &mut classes, |cpu| multinomial(cpu, n))?;
            Box::new(move |_| draw(black_box(&mut classes)))
        }
        _ => verified(cpu, &mut out, |cpu| ours(cpu, work, n))?,
    };
    let (peer, other) = match parts[0] {
        "all_cores" => ("one thread", ours(cpu.with_threads(1), work, n)?.into()),
        _ => peer(cpu, work, n)?,
    };
    let [peer_us, ours_us] = match other {
        Peer::Timed(time) => [time, wall_time(n, || Ok(fill(black_box(&mut out))?))?],
        Peer::Here(mut theirs) => in_turns(timed_calls(n), |side| {
            time_once(|| match side {
                0 => theirs(black_box(&mut out)),
                _ => Ok(fill(black_box(&mut out))?),
            })
        })?,
    };
    let limit_us = wall_time(n, || {
        black_box(&mut out).fill(0.0);
        Ok(())
    })?;
    Ok(Times {
        peer,
        peer_us,
        ours_us,
        limit_us,
    })
}
