//! The frameworks' operators on the GPU. The parameters are those of `scripts/bench_peers.py`.

use anyhow::{Result, bail, ensure};
use twinrand::cutlass::{Layout, Streams, TensorViewMut};
use twinrand::dgl::{ParallelGenerator, Replacement};
use twinrand::math::Real;
use twinrand::torch::{self, VectorWidth};
use twinrand::{
    Backend, Buffer, Card, Cpu, Device, Element, Float, Shard, Window, bf16, curand, megengine,
};

use crate::Times;
use crate::gpu::{Clock, Gpu, digest_of};
use crate::python::Python;

pub const SEED: u64 = 42;
pub const SHAPES: [f64; 5] = [0.5, 1.0, 2.5, 7.0, 40.0];
pub const RATES: [f64; 5] = [0.7, 4.5, 30.0, 100.0, 5000.0];
pub const PROBABILITIES: [f64; 5] = [0.01, 0.25, 0.5, 0.7, 0.95];
/// The operators that wait for a verdict on their tensor.
const WAITING: [&str; 3] = ["multinomial", "bernoulli_each", "weighted_choice"];

pub fn tiled<T: Float>(
    backend: &impl Backend,
    list: &[f64],
    n: usize,
) -> twinrand::Result<Buffer<T>> {
    let list: Vec<_> = list
        .iter()
        .map(|&value| T::narrow(Real::from_f64(value)))
        .collect();
    backend.upload(&list.repeat(n.div_ceil(list.len()))[..n])
}

/// The shape of a `multinomial`.
#[derive(Clone, Copy)]
pub struct Draws {
    pub rows: usize,
    samples: usize,
}

impl Draws {
    /// From a name such as `multinomial_8_samples_64_rows`, for `n` weights.
    pub fn named(work: &str, n: usize) -> Option<Self> {
        let number_before = |word| work.split_once(word)?.0.rsplit('_').next()?.parse().ok();
        let usual = if work.contains("quarter") { n / 4 } else { 1 };
        Some(Self {
            rows: number_before("_row")?,
            samples: number_before("_samples").unwrap_or(usual),
        })
    }

    pub fn len(self) -> usize {
        self.rows * self.samples
    }
}

pub fn measure(gpu: &Gpu, python: &mut Python, work: &str, n: usize) -> Result<Times> {
    let (backend, card) = (&Device::from(&gpu.backend), Card::of(&gpu.backend)?);
    if let Some((_, rest)) = work.split_once("column_shard_") {
        let width = rest.split('_').nth(1).unwrap_or("8192");
        return column_shard(gpu, card, width.parse()?, n);
    }
    let no_wait = work.contains("no_wait");
    let row = Row::of(gpu, python, work, n)?;
    match Draws::named(work, n) {
        // So many scores tie that PyTorch's order is not defined.
        Some(Draws { rows, .. }) if work.contains("quarter") => row.beside(
            "PyTorch",
            multinomial::<f32>(backend, card, [rows, n], no_wait)?,
            multinomial::<f32>(&Cpu::new().into(), card, [rows, n], no_wait)?,
        ),
        Some(Draws { rows, .. }) if work.ends_with("bf16") => row.same_bytes(
            "PyTorch",
            multinomial::<bf16>(backend, card, [rows, n], no_wait)?,
        ),
        Some(Draws { rows, .. }) => row.same_bytes(
            "PyTorch",
            multinomial::<f32>(backend, card, [rows, n], no_wait)?,
        ),
        None => measure_fill(&row, card, work),
    }
}

/// `multinomial_no_wait` from Python, beside what serving stacks write.
pub fn tokens(gpu: &Gpu, python: &mut Python, name: &str, dtype: &str, n: usize) -> Result<Times> {
    let mut by = |how: &str| python.measure(&format!("tokens_{how}/{name}/{dtype}"), n);
    let [(ours_us, found), (eager_us, expected), (compiled_us, _)] =
        [by("ours")?, by("eager")?, by("compiled")?];
    ensure!(found == expected, "the outputs differ");
    let rows = Draws::named(name, n).map_or(1, Draws::len);
    Ok(Times {
        peer: "the faster of eager and compiled argmax",
        peer_us: eager_us.min(compiled_us),
        ours_us,
        limit_us: gpu.limit(&mut gpu.backend.zeros::<i64>(rows)?)?,
    })
}

fn measure_fill(row: &Row, card: Card, work: &str) -> Result<Times> {
    let (backend, n) = (&Device::from(&row.gpu.backend), row.n);
    let mut rng = torch::Generator::new(backend.clone(), SEED, card);
    let tensor = |list| tiled::<f32>(backend, list, n);
    match work {
        "torch/uniform/f32" => row.same_bytes::<f32>("PyTorch", |out| rng.rand(out)),
        "torch/uniform/bf16" => row.same_bytes::<bf16>("PyTorch", |out| rng.rand(out)),
        "torch/normal/f32" => row.same_bytes::<f32>("PyTorch", |out| rng.randn(out)),
        "torch/normal/bf16" => row.same_bytes::<bf16>("PyTorch", |out| rng.randn(out)),
        "torch/exponential/f32" => {
            row.same_bytes::<f32>("PyTorch", |out| rng.exponential(out, 1.0))
        }
        "torch/bernoulli/u8" => row.same_bytes::<u8>("PyTorch", |out| rng.bernoulli(out, 0.3)),
        "torch/bernoulli_each/f32" => {
            let p = tensor(&PROBABILITIES)?;
            row.same_bytes::<f32>("PyTorch", |out| rng.bernoulli_each(out, &p))
        }
        "torch/bernoulli_each/f64" => {
            let p = tiled::<f64>(backend, &PROBABILITIES, n)?;
            row.same_bytes::<f64>("PyTorch", |out| rng.bernoulli_each(out, &p))
        }
        "torch/randperm/i64" => row.same_bytes::<i64>("PyTorch", |out| rng.randperm(out)),
        "torch/gamma/f32" => {
            let shapes = tensor(&SHAPES)?;
            row.same_bytes("PyTorch", |out| rng.standard_gamma(out, &shapes))
        }
        "torch/poisson/f32" => {
            let rates = tensor(&RATES)?;
            row.same_bytes("PyTorch", |out| rng.poisson(out, &rates))
        }
        "torch/dropout/f32" => {
            let (input, mut mask, width) = (
                tensor(&SHAPES)?,
                backend.zeros(n)?,
                VectorWidth::aligned::<f32>(n as u64),
            );
            row.same_bytes("PyTorch", |out| {
                rng.native_dropout(out, &mut mask, &input, 0.1, width)
            })
        }
        "torch/dropout/bf16" => {
            let (input, width) = (
                tiled(backend, &SHAPES, n)?,
                VectorWidth::aligned::<bf16>(n as u64),
            );
            row.same_bytes::<bf16>("PyTorch", |out| rng.dropout(out, &input, 0.1, width))
        }
        "curand/xorwow/states" => row.same_bytes("curand_init", |out| {
            curand::xorwow_states(backend, out, SEED, 0, 0)
        }),
        "megengine/beta/f32" => row.beside(
            "PyTorch Beta.sample",
            beta(backend, n)?,
            beta(&Cpu::new().into(), n)?,
        ),
        "cutlass/uniform/f32" => row.beside(
            "PyTorch uniform_",
            cutlass(backend, card, n)?,
            cutlass(&Cpu::new().into(), card, n)?,
        ),
        "dgl/weighted_choice/i64" | "dgl/weighted_choice_without_replacement/i64" => {
            let how = if work.contains("without") {
                Replacement::Without
            } else {
                Replacement::With
            };
            row.beside(
                "PyTorch multinomial",
                choice(backend, how)?,
                choice(&Cpu::new().into(), how)?,
            )
        }
        _ => bail!("there is no such row"),
    }
}

/// The second of eight shards by columns, of as many whole rows as `n` holds, beside the second by rows.
fn column_shard(gpu: &Gpu, card: Card, width: u64, n: usize) -> Result<Times> {
    let columns = width / 8;
    let height = n as u64 / columns;
    let (n, shape) = ((height * columns) as usize, [height, width]);
    let by_columns = Shard::new(&shape, &[0..height, columns..2 * columns])?;
    let by_rows = Shard::new(&[8, n as u64], &[1..2, 0..n as u64])?;
    let mut rows = shard(&gpu.backend.clone().into(), card, &by_rows);
    let mut out = gpu.backend.zeros(n)?;
    let peer_us = gpu.time(Clock::Events, n, || Ok(rows(&mut out)?))?;
    let row = Row {
        gpu,
        clock: Clock::Events,
        n,
        len: n,
        peer_us,
        digest: String::new(),
    };
    row.beside(
        "our row shard",
        shard(&gpu.backend.clone().into(), card, &by_columns),
        shard(&Cpu::new().into(), card, &by_columns),
    )
}

/// An operator with its inputs, on either back end.
pub trait Fill<T>: FnMut(&mut Buffer<T>) -> twinrand::Result<()> {}

impl<T, F: FnMut(&mut Buffer<T>) -> twinrand::Result<()>> Fill<T> for F {}

fn shard<'a>(backend: &Device, card: Card, shard: &'a Shard) -> impl Fill<f32> + use<'a> {
    let mut rng = torch::Generator::new(backend.clone(), SEED, card);
    move |out: &mut Buffer<f32>| rng.randn(&mut Window::of_shard(out, shard)?)
}

fn multinomial<T: Float>(
    backend: &Device,
    card: Card,
    [rows, n]: [usize; 2],
    no_wait: bool,
) -> Result<impl Fill<i64> + use<T>> {
    let weights = tiled::<T>(backend, &SHAPES, n)?;
    let mut rng = torch::Generator::new(backend.clone(), SEED, card);
    Ok(move |out: &mut Buffer<i64>| {
        if no_wait {
            rng.multinomial_no_wait(out, &weights)
        } else {
            rng.multinomial(out, &weights, rows)
        }
    })
}

fn beta(backend: &Device, n: usize) -> Result<impl Fill<f32> + use<>> {
    let (alpha, beta) = (
        tiled(backend, &SHAPES, n)?,
        tiled(backend, &SHAPES[..3], n)?,
    );
    let mut operator = megengine::Beta::new(backend.clone(), SEED);
    Ok(move |out: &mut Buffer<f32>| operator.fill(out, &alpha, &beta))
}

fn cutlass(backend: &Device, card: Card, n: usize) -> Result<impl Fill<f32> + use<>> {
    let (backend, side) = (backend.clone(), n.isqrt());
    Ok(move |out: &mut Buffer<f32>| {
        TensorViewMut::new(&backend, out, Layout::matrix(side, side, side))?.uniform(
            Streams::new(SEED as i64, card),
            -4.0,
            4.0,
            None,
        )
    })
}

fn choice(backend: &Device, how: Replacement) -> Result<impl Fill<i64> + use<>> {
    let (weights, mut rng) = (
        tiled::<f32>(backend, &SHAPES, 1 << 22)?,
        ParallelGenerator::new(backend.clone(), SEED),
    );
    Ok(move |out: &mut Buffer<i64>| rng.weighted_choice(out, &weights, how))
}

pub struct Row<'a> {
    gpu: &'a Gpu,
    clock: Clock,
    n: usize,
    /// Of the output.
    len: usize,
    peer_us: f64,
    digest: String,
}

impl<'a> Row<'a> {
    /// Times the peer.
    pub fn of(gpu: &'a Gpu, python: &mut Python, work: &str, n: usize) -> Result<Self> {
        let waits = WAITING.iter().any(|name| work.contains(name)) && !work.contains("no_wait");
        let clock = if waits { Clock::Wall } else { Clock::Events };
        let (peer_us, digest) = python.measure_by(clock, work, n)?;
        Ok(Self {
            gpu,
            clock,
            n,
            len: Draws::named(work, n).map_or(n, Draws::len),
            peer_us,
            digest,
        })
    }

    fn times<T>(
        &self,
        peer: &'static str,
        out: &mut Buffer<T>,
        mut fill: impl Fill<T>,
    ) -> Result<Times> {
        let limit_us = self.gpu.limit(out)?;
        Ok(Times {
            peer,
            peer_us: self.peer_us,
            ours_us: self.gpu.time(self.clock, self.n, || Ok(fill(out)?))?,
            limit_us,
        })
    }

    /// The peer made the same calls, so the last outputs must agree.
    fn same_bytes<T: bytemuck::AnyBitPattern>(
        &self,
        peer: &'static str,
        fill: impl FnMut(&mut Buffer<T>) -> twinrand::Result<()>,
    ) -> Result<Times> {
        let mut out = self.gpu.backend.zeros(self.len)?;
        let times = self.times(peer, &mut out, fill)?;
        ensure!(self.gpu.digest(&out)? == self.digest, "the outputs differ");
        Ok(times)
    }

    /// The peer has another stream, so the first output is compared with our CPU back end's.
    pub fn beside<T: Element>(
        &self,
        peer: &'static str,
        mut fill: impl Fill<T>,
        mut twin: impl Fill<T>,
    ) -> Result<Times> {
        let (mut out, mut expected) = (
            self.gpu.backend.zeros(self.len)?,
            Cpu::new().zeros(self.len)?,
        );
        fill(&mut out)?;
        twin(&mut expected)?;
        ensure!(
            self.gpu.digest(&out)?
                == digest_of(bytemuck::cast_slice(&Cpu::new().download(&expected)?)),
            "the back ends differ"
        );
        self.times(peer, &mut out, fill)
    }
}
