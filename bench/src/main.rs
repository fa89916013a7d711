//! Times twinrand's public API beside its peers, and prints the rows as JSON, one to a line. Arguments keep
//! only the rows whose `device/work` contains one of them. `docs/benchmarks.md` has the method.

mod cpu;
mod curand;
mod first_call;
mod frameworks;
mod gpu;
mod memory;
mod own_kernels;
mod python;
mod seed_systems;
mod stand_in;
mod torch_cpu;
mod works;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;

use works::Work;

/// The times of one row, in microseconds.
#[derive(Serialize)]
struct Times {
    peer: &'static str,
    #[serde(serialize_with = "rounded")]
    peer_us: f64,
    #[serde(serialize_with = "rounded")]
    ours_us: f64,
    /// A memset of the same bytes.
    #[serde(serialize_with = "rounded")]
    limit_us: f64,
}

fn rounded<S: serde::Serializer>(time: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64((time * 100.0).round() / 100.0)
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Times(Times),
    Memory(memory::Peaks),
    Failure { failure: String },
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    work: &'a Work,
    hardware: String,
    #[serde(flatten)]
    outcome: Outcome,
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The median `time` of the peer, which is side 0, and of ours. They take turns, after one to warm up, so that the
/// machine's slow spells reach both.
fn in_turns(turns: usize, mut time: impl FnMut(usize) -> Result<f64>) -> Result<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for side in [0, 1].repeat(1 + turns) {
        times[side].push(time(side)?);
    }
    Ok(times.map(|mut times| median(times.split_off(1))))
}

/// What is slow to start, and so serves many rows.
struct Bench {
    gpu: gpu::Gpu,
    python: python::Python,
    first_calls: first_call::Runs,
    sweep: curand::Sweep,
}

impl Bench {
    fn measure(&mut self, Work { device, work, n }: &Work) -> Result<Outcome> {
        let (gpu, python, n) = (&self.gpu, &mut self.python, *n);
        let parts: Vec<_> = work.split('/').collect();
        let times = match (*device, &parts[..]) {
            _ if parts.contains(&"torch_cpu") => torch_cpu::measure(gpu, python, device, work, n),
            ("cpu", ["all_cores", "kernel", name, _]) => own_kernels::on_cpu(name, n),
            (_, ["kernel", "ising", _]) => own_kernels::ising_on_gpu(gpu, n),
            ("cpu", parts) => cpu::measure(parts, n),
            (_, ["peak_memory", ..]) => {
                return memory::measure(gpu, python, work, n).map(Outcome::Memory);
            }
            (_, &[when @ ("first_call" | "first_call_cached"), generator, ..]) => self
                .first_calls
                .measure(gpu, python, generator, when != "first_call", n),
            (_, &["curand", kind, distribution, dtype]) => {
                curand::measure(gpu, kind, distribution, dtype, n)
            }
            (_, &["sweep", kind, distribution, dtype]) => {
                self.sweep.measure(gpu, kind, distribution, dtype, n)
            }
            (_, &["stand_in", "two_streams", kind, ..]) => stand_in::measure(gpu, kind, true, n),
            (_, &["stand_in", kind, ..]) => stand_in::measure(gpu, kind, false, n),
            (_, &["python", name, dtype]) => frameworks::tokens(gpu, python, name, dtype, n),
            (_, &["pattern", kind, pattern]) => curand::measure_pattern(gpu, kind, pattern, n),
            (
                _,
                [
                    "rocrand_philox" | "rocrand_xorwow" | "cutlass4" | "paddle",
                    ..,
                ],
            ) => seed_systems::measure(gpu, python, work, n),
            _ => frameworks::measure(gpu, python, work, n),
        };
        times.map(Outcome::Times)
    }

    /// A row that fails says so, and leaves the others to run.
    fn row<'a>(&mut self, work: &'a Work) -> Row<'a> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.measure(work)))
            .unwrap_or_else(|_| Err(anyhow!("it panicked")))
            .unwrap_or_else(|error| Outcome::Failure {
                failure: format!("{error:#}"),
            });
        let hardware = match work.device {
            "cpu" => cpu::hardware(),
            _ => self.gpu.backend.info().name.clone(),
        };
        Row {
            work,
            hardware,
            outcome,
        }
    }
}

fn main() -> Result<()> {
    let filters: Vec<_> = std::env::args().skip(1).collect();
    if filters
        .first()
        .is_some_and(|first| first == first_call::CHILD)
    {
        return first_call::child(&filters[1..]);
    }
    let is_wanted = |Work { device, work, .. }: &Work| {
        let name = format!("{device}/{work}");
        filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
    };
    let mut bench = Bench {
        python: python::Python::start(),
        gpu: gpu::Gpu::new()?,
        first_calls: first_call::Runs::default(),
        sweep: curand::Sweep::default(),
    };
    let (start, mut failures) = (Instant::now(), 0);
    for work in works::all()?.into_iter().filter(is_wanted) {
        let row = bench.row(&work);
        println!("{}", serde_json::to_string(&row)?);
        let summary = match row.outcome {
            Outcome::Times(Times {
                peer_us, ours_us, ..
            }) => {
                format!("{peer_us:.1} / {ours_us:.1} = {:.2}", peer_us / ours_us)
            }
            Outcome::Memory(peaks) => {
                format!("{} against {} bytes", peaks.ours_bytes, peaks.peer_bytes)
            }
            Outcome::Failure { failure } => {
                failures += 1;
                format!("FAILED: {failure}")
            }
        };
        let Work { device, work, n } = work;
        eprintln!(
            "{:5.1} s  {device} {work} {n}: {summary}",
            start.elapsed().as_secs_f64()
        );
    }
    ensure!(failures == 0, "{failures} rows failed");
    Ok(())
}
