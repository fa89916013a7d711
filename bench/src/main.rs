//! Times twinrand's public API beside its peers, and prints the rows as JSON. An argument keeps only
//! the rows whose `device/work` contains it. `docs/benchmarks.md` has the method.

mod cold;
mod cpu;
mod curand;
mod frameworks;
mod gpu;
mod python;
mod torch_cpu;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

/// The times of one row, in microseconds.
struct Times {
    peer: &'static str,
    peer_us: f64,
    ours_us: f64,
    /// A memset of the same bytes.
    limit_us: f64,
}

#[derive(Serialize)]
struct Row<'a> {
    device: &'a str,
    work: &'a str,
    n: usize,
    hardware: String,
    peer: &'a str,
    peer_us: f64,
    ours_us: f64,
    limit_us: f64,
}

/// Measured at every second power of two from 2^10 to 2^30.
const SWEPT: [&str; 5] = [
    "curand/philox/uniform/f32",
    "curand/philox/normal/f32",
    "curand/xorwow/uniform/f32",
    "curand/xorwow/normal/f32",
    "torch/normal/f32",
];

/// The rows that have no target ratio in `targets.csv`, with the logarithm of their size.
const OTHERS: [(&str, &str, u32); 11] = [
    ("cuda", "torch/gamma/f32", 24),
    ("cuda", "torch/poisson/f32", 24),
    ("cuda", "torch/dropout/f32", 24),
    ("cuda", "megengine/beta/f32", 24),
    ("cuda", "cutlass/uniform/f32", 28),
    ("cuda", "dgl/weighted_choice/i64", 24),
    ("cuda", "dgl/weighted_choice_without_replacement/i64", 20),
    ("cuda", "curand/xorwow/states", 20),
    ("cuda", "first_call/philox/normal/f32", 26),
    ("cuda", "first_call/xorwow/normal/f32", 26),
    ("cuda", "first_call/torch/normal/f32", 26),
];

fn works() -> Result<Vec<(&'static str, &'static str, usize)>> {
    let mut works = Vec::new();
    for line in include_str!("../targets.csv").lines().skip(1) {
        let [device, work, n, ..] = line.split(',').collect::<Vec<_>>()[..] else {
            bail!("a short line: {line}")
        };
        works.push((device, work, n.parse()?));
    }
    let swept = SWEPT
        .iter()
        .flat_map(|&work| (10..=30).step_by(2).map(move |bits| ("cuda", work, bits)));
    for (device, work, bits) in OTHERS.into_iter().chain(cpu::OTHERS).chain(swept) {
        if !works.contains(&(device, work, 1 << bits)) {
            works.push((device, work, 1 << bits));
        }
    }
    Ok(works)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn main() -> Result<()> {
    let filter = std::env::args().nth(1).unwrap_or_default();
    if filter == cold::CHILD {
        return cold::child();
    }
    let (gpu, mut python) = (gpu::Gpu::new()?, python::Python::default());
    let (mut rows, mut failures) = (Vec::new(), 0);
    for (device, work, n) in works()? {
        if !format!("{device}/{work}").contains(&filter) {
            continue;
        }
        let parts: Vec<_> = work.split('/').collect();
        let times = match (device, &parts[..]) {
            _ if parts.contains(&"torch_cpu") => {
                torch_cpu::measure(&gpu, &mut python, device, work, n)
            }
            ("cpu", parts) => cpu::measure(parts, n),
            (_, &["first_call", generator, ..]) => cold::measure(&gpu, generator, n),
            (_, &["curand", generator, distribution, dtype]) => {
                curand::measure(&gpu, generator.parse()?, distribution, dtype, n)
            }
            _ => frameworks::measure(&gpu, &mut python, work, n),
        };
        let report = |error: &anyhow::Error| eprintln!("{device} {work} {n}: {error:#}");
        let Ok(Times {
            peer,
            peer_us,
            ours_us,
            limit_us,
        }) = times.inspect_err(report)
        else {
            failures += 1;
            continue;
        };
        eprintln!(
            "{device} {work} {n}: {peer_us:.1} / {ours_us:.1} = {:.2}, limit {limit_us:.1}",
            peer_us / ours_us
        );
        let hardware = if device == "cpu" {
            cpu::hardware()
        } else {
            gpu.backend.info().name.clone()
        };
        let [peer_us, ours_us, limit_us] =
            [peer_us, ours_us, limit_us].map(|us| (us * 100.0).round() / 100.0);
        rows.push(serde_json::to_string(&Row {
            device,
            work,
            n,
            hardware,
            peer,
            peer_us,
            ours_us,
            limit_us,
        })?);
    }
    println!("[\n  {}\n]", rows.join(",\n  "));
    ensure!(failures == 0, "{failures} rows failed");
    Ok(())
}
