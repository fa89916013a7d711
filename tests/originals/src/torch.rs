//! `torch::Generator`'s samplers on both back ends, beside PyTorch in `scripts/torch_sampler.py`.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use twinrand::torch::{Generator, Release};
use twinrand::{Backend, Card, Cpu, Cuda, Float, bf16, f16};

use crate::spread::{RATES, Regime, SHAPES};
use crate::tensors::{CALLS, Differences, LEN, SEED, parameters};

#[derive(Clone, Copy, Debug)]
enum Sampler {
    Poisson,
    Gamma,
}

pub fn trials() -> Vec<Trial> {
    let poisson = RATES.map(|rates| (Sampler::Poisson, rates));
    let gamma = SHAPES.map(|shapes| (Sampler::Gamma, shapes));
    // Each type has a kernel of its own, which nvcc may have fused in its own way.
    let types = [trial::<f32>, trial::<f64>, trial::<f16>, trial::<bf16>];
    (poisson.into_iter().chain(gamma))
        .flat_map(|(sampler, regime)| types.map(|trial| trial(sampler, regime)))
        .collect()
}

fn trial<T: Float>(sampler: Sampler, regime: Regime) -> Trial {
    let name = format!("torch::{sampler:?}_{}::{}", T::DTYPE, regime.name).to_lowercase();
    Trial::test(name, move || Ok(compare::<T>(sampler, regime)?))
}

/// The release of the PyTorch that is installed.
fn release() -> Result<Release> {
    static VERSION: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let program = "import torch; print(torch.__version__)";
        let output = Command::new("python3").args(["-c", program]).output();
        output.map(|output| output.stdout).unwrap_or_default()
    });
    Ok(str::from_utf8(&VERSION)?.parse()?)
}

/// A function that gives the values of each call in turn.
fn ours<T: Float>(
    backend: impl Backend,
    sampler: Sampler,
    parameters: &[T],
) -> Result<impl FnMut() -> Result<Vec<T>>> {
    let (parameters, mut out) = (backend.upload(parameters)?, backend.zeros(LEN)?);
    // Neither sampler depends on the card.
    let mut rng = Generator::new(backend.clone(), SEED, Card::A100).with_release(release()?);
    Ok(move || {
        match sampler {
            Sampler::Poisson => rng.poisson::<T>(&mut out, &parameters)?,
            Sampler::Gamma => rng.standard_gamma::<T>(&mut out, &parameters)?,
        }
        Ok(backend.download(&out)?)
    })
}

fn compare<T: Float>(sampler: Sampler, regime: Regime) -> Result<()> {
    let mut python = Command::new("python3")
        .arg("scripts/torch_sampler.py")
        .arg(format!("{sampler:?}").to_lowercase())
        .args([T::DTYPE.to_string(), SEED.to_string(), CALLS.to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("starting python3")?;
    let parameters = parameters::<T>(0, regime);
    let pipes = python.stdin.take().zip(python.stdout.take());
    let (mut input, mut output) = pipes.context("python3 has no pipes")?;
    input.write_all(bytemuck::cast_slice(&parameters))?;
    drop(input);

    let mut on_cpu = ours(Cpu::new(), sampler, &parameters)?;
    let mut on_gpu = ours(Cuda::new(0)?, sampler, &parameters)?;
    let (mut expected, mut differences) = (vec![T::default(); LEN], Differences::default());
    for call in 0..CALLS {
        output.read_exact(bytemuck::cast_slice_mut(&mut expected))?;
        for (backend, found) in [("CPU", on_cpu()?), ("GPU", on_gpu()?)] {
            let place = format!("In call {call} on the {backend}");
            differences.add(&place, &found, &expected, &parameters);
        }
    }
    ensure!(python.wait()?.success(), "PyTorch failed");
    differences.verdict()
}
