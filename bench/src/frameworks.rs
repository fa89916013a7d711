//! The frameworks' operators on the GPU. The parameters are those of `scripts/bench_peers.py`.

use anyhow::{Result, bail, ensure};
use twinrand::cutlass::{Layout, Streams, TensorViewMut};
use twinrand::dgl::{ParallelGenerator, Replacement};
use twinrand::torch::{self, VectorWidth};
use twinrand::{Backend, Buffer, Card, Cpu, Cuda, Element, bf16, curand, megengine};

use crate::Times;
use crate::gpu::Gpu;
use crate::python::Python;

pub const SEED: u64 = 42;
const SHAPES: [f32; 5] = [0.5, 1.0, 2.5, 7.0, 40.0];
const RATES: [f32; 5] = [0.7, 4.5, 30.0, 100.0, 5000.0];

fn tiled<B: Backend>(backend: &B, list: &[f32], n: usize) -> twinrand::Result<Buffer<B, f32>> {
    backend.upload(&list.iter().copied().cycle().take(n).collect::<Vec<_>>())
}

pub fn measure(gpu: &Gpu, python: &mut Python, work: &str, n: usize) -> Result<Times> {
    let (backend, card) = (&gpu.backend, Card::of(&gpu.backend)?);
    let (peer_us, digest) = python.measure(work, n)?;
    let row = Row {
        gpu,
        n,
        peer_us,
        digest,
    };
    let mut rng = torch::Generator::new(backend.clone(), SEED, card);
    let tensor = |list| tiled(backend, list, n);
    match work {
        "torch/uniform/f32" => row.same_bytes::<f32>("PyTorch", |out| rng.rand(out)),
        "torch/uniform/bf16" => row.same_bytes::<bf16>("PyTorch", |out| rng.rand(out)),
        "torch/normal/f32" => row.same_bytes::<f32>("PyTorch", |out| rng.randn(out)),
        "torch/normal/bf16" => row.same_bytes::<bf16>("PyTorch", |out| rng.randn(out)),
        "torch/exponential/f32" => {
            row.same_bytes::<f32>("PyTorch", |out| rng.exponential(out, 1.0))
        }
        "torch/bernoulli/u8" => row.same_bytes::<u8>("PyTorch", |out| rng.bernoulli(out, 0.3)),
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
        "curand/xorwow/states" => row.same_bytes("curand_init", |out| {
            curand::xorwow_states(backend, out, SEED, 0, 0)
        }),
        "megengine/beta/f32" => row.beside(
            "PyTorch Beta.sample",
            beta(backend, n)?,
            beta(&Cpu::new(), n)?,
        ),
        "cutlass/uniform/f32" => row.beside(
            "PyTorch uniform_",
            cutlass(backend, card, n)?,
            cutlass(&Cpu::new(), card, n)?,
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
                choice(&Cpu::new(), how)?,
            )
        }
        _ => bail!("there is no such row"),
    }
}

/// An operator with its inputs, on either back end.
trait Fill<B, T>: FnMut(&mut Buffer<B, T>) -> twinrand::Result<()> {}

impl<B, T, F: FnMut(&mut Buffer<B, T>) -> twinrand::Result<()>> Fill<B, T> for F {}

fn beta<B: Backend>(backend: &B, n: usize) -> Result<impl Fill<B, f32> + use<B>> {
    let (alpha, beta) = (
        tiled(backend, &SHAPES, n)?,
        tiled(backend, &SHAPES[..3], n)?,
    );
    let mut operator = megengine::Beta::new(backend.clone(), SEED);
    Ok(move |out: &mut Buffer<B, f32>| operator.fill(out, &alpha, &beta))
}

fn cutlass<B: Backend>(backend: &B, card: Card, n: usize) -> Result<impl Fill<B, f32> + use<B>> {
    let (backend, side) = (backend.clone(), n.isqrt());
    Ok(move |out: &mut Buffer<B, f32>| {
        TensorViewMut::new(&backend, out, Layout::matrix(side, side, side))?.uniform(
            Streams::new(SEED as i64, card),
            -4.0,
            4.0,
            None,
        )
    })
}

fn choice<B: Backend>(backend: &B, how: Replacement) -> Result<impl Fill<B, i64> + use<B>> {
    let (weights, mut rng) = (
        tiled(backend, &SHAPES, 1 << 22)?,
        ParallelGenerator::new(backend.clone(), SEED),
    );
    Ok(move |out: &mut Buffer<B, i64>| rng.weighted_choice(out, &weights, how))
}

struct Row<'a> {
    gpu: &'a Gpu,
    n: usize,
    peer_us: f64,
    digest: String,
}

impl Row<'_> {
    fn times<T>(
        &self,
        peer: &'static str,
        out: &mut Buffer<Cuda, T>,
        mut fill: impl Fill<Cuda, T>,
    ) -> Result<Times> {
        let limit_us = self.gpu.limit(out)?;
        Ok(Times {
            peer,
            peer_us: self.peer_us,
            ours_us: self.gpu.time(self.n, || Ok(fill(out)?))?,
            limit_us,
        })
    }

    /// The peer made the same calls, so the last outputs must agree.
    fn same_bytes<T: bytemuck::AnyBitPattern>(
        &self,
        peer: &'static str,
        fill: impl FnMut(&mut Buffer<Cuda, T>) -> twinrand::Result<()>,
    ) -> Result<Times> {
        let mut out = self.gpu.backend.zeros(self.n)?;
        let times = self.times(peer, &mut out, fill)?;
        ensure!(self.gpu.digest(&out)? == self.digest, "the outputs differ");
        Ok(times)
    }

    /// The peer has another stream, so the first output is compared with our CPU back end's.
    fn beside<T: Element>(
        &self,
        peer: &'static str,
        mut fill: impl Fill<Cuda, T>,
        mut twin: impl Fill<Cpu, T>,
    ) -> Result<Times> {
        let (mut out, mut expected) = (self.gpu.backend.zeros(self.n)?, Cpu::new().zeros(self.n)?);
        fill(&mut out)?;
        twin(&mut expected)?;
        ensure!(
            self.gpu.digest(&out)? == self.gpu.digest(&self.gpu.backend.upload(&expected)?)?,
            "the back ends differ"
        );
        self.times(peer, &mut out, fill)
    }
}
