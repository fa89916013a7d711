//! MegEngine's samplers on both back ends, beside the kernels of `megengine.cu`.

use std::sync::LazyLock;

use anyhow::Result;
use libtest_mimic::Trial;
use twinrand::megengine::{Beta, Gamma, Poisson};
use twinrand::{Backend, Cpu, Float, bf16, f16};

use crate::nvcc::{self, Kernels};
use crate::spread::{RATES, Regime, SHAPES};
use crate::tensors::{CALLS, Differences, LEN, SEED, parameters};

/// MegEngine's launch for its Poisson on an H100: two elements a thread, and a third for the rest.
const BLOCK: u32 = 640;
const BLOCKS: u32 = LEN as u32 / (2 * BLOCK);
const SCALES: Regime = Regime::new("scale", 0.001, 1000.0);
/// A beta with either parameter above 1 is a ratio of gammas, and the other may be on either side.
const ANY_SHAPE: Regime = Regime::new("any", 0.01, 100.0);

static BUILT: LazyLock<Result<Vec<u8>>> = LazyLock::new(|| nvcc::build("megengine"));

#[derive(Clone, Copy, Debug)]
enum Sampler {
    Poisson,
    Gamma,
    Beta,
}

impl Sampler {
    /// How far a call moves the offset.
    fn words(self) -> u64 {
        match self {
            Self::Poisson => 20,
            Self::Gamma => 16,
            Self::Beta => 32,
        }
    }
}

pub fn trials() -> Vec<Trial> {
    let poisson = RATES.map(|rates| (Sampler::Poisson, [rates; 2]));
    let gamma = SHAPES.map(|shapes| (Sampler::Gamma, [shapes, SCALES]));
    let beta = [[SHAPES[0]; 2], [SHAPES[1]; 2], [ANY_SHAPE; 2]].map(|both| (Sampler::Beta, both));
    let types = [trial::<f32>, trial::<f16>, trial::<bf16>];
    (poisson.into_iter().chain(gamma).chain(beta))
        .flat_map(|(sampler, regimes)| types.map(|trial| trial(sampler, regimes)))
        .collect()
}

fn trial<T: Float<Real = f32>>(sampler: Sampler, regimes: [Regime; 2]) -> Trial {
    let kernel = format!("{sampler:?}_{}", T::DTYPE).to_lowercase();
    let name = format!("megengine::{kernel}::{}", regimes[0].name);
    Trial::test(name, move || Ok(compare::<T>(&kernel, sampler, regimes)?))
}

/// A function that gives the values of each call in turn.
fn ours<T: Float<Real = f32>>(
    backend: impl Backend,
    sampler: Sampler,
    [first, second]: &[Vec<T>; 2],
) -> Result<impl FnMut() -> Result<Vec<T>>> {
    let (first, second) = (backend.upload(first)?, backend.upload(second)?);
    let mut out = backend.zeros(LEN)?;
    let mut poisson = Poisson::new(backend.clone(), SEED);
    let mut gamma = Gamma::new(backend.clone(), SEED);
    let mut beta = Beta::new(backend.clone(), SEED);
    Ok(move || {
        match sampler {
            Sampler::Poisson => poisson.fill::<T>(&mut out, &first)?,
            Sampler::Gamma => gamma.fill::<T>(&mut out, &first, &second)?,
            Sampler::Beta => beta.fill::<T>(&mut out, &first, &second)?,
        }
        Ok(backend.download(&out)?)
    })
}

fn compare<T: Float<Real = f32>>(
    kernel: &str,
    sampler: Sampler,
    regimes: [Regime; 2],
) -> Result<()> {
    let tensors = [0, 1].map(|number| parameters::<T>(number as u64, regimes[number]));
    let kernels = Kernels::load(&BUILT)?;
    let gpu = &kernels.gpu;
    let (first, second) = (gpu.upload(&tensors[0])?, gpu.upload(&tensors[1])?);
    let out = gpu.zeros::<T>(LEN)?;
    gpu.synchronize()?;

    let mut on_cpu = ours(Cpu::new(), sampler, &tensors)?;
    let mut on_gpu = ours(gpu.clone(), sampler, &tensors)?;
    let mut differences = Differences::default();
    for call in 0..CALLS as u64 {
        let (out_at, offset) = (out.address(), call * sampler.words());
        let arguments = [
            out_at,
            first.address(),
            second.address(),
            SEED,
            offset,
            LEN as u64,
        ];
        // SAFETY: each buffer has `LEN` elements of the kernel's type.
        unsafe { kernels.run(kernel, BLOCKS, BLOCK, &arguments)? };
        let expected = gpu.download(&out)?;
        for (backend, found) in [("CPU", on_cpu()?), ("GPU", on_gpu()?)] {
            let place = format!("In call {call} on the {backend}");
            differences.add(&place, &found, &expected, &tensors[0]);
        }
    }
    differences.verdict()
}
