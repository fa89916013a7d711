//! The host generators beside cuRAND's, on the GPU.

use anyhow::{Result, anyhow, bail, ensure};
use twinrand::curand::{Generator, Kind};
use twinrand::{Backend, Buffer, Cuda, Element};
use twinrand_tests::libcurand::{Distribution, Reference, Status};

use crate::Times;
use crate::gpu::Gpu;

pub const STANDARD_NORMAL: Distribution = Distribution::Normal {
    mean: 0.0,
    std: 1.0,
};
const POISSON_RATE: f64 = 10.0;

pub fn checked(status: Status) -> Result<()> {
    status.map_err(|code| anyhow!("cuRAND failed with status {code}"))
}

pub fn measure(gpu: &Gpu, kind: Kind, distribution: &str, dtype: &str, n: usize) -> Result<Times> {
    let row = Row {
        gpu,
        kind,
        n,
        reseeds: distribution.starts_with("new_seed"),
    };
    match (distribution, dtype) {
        ("uniform" | "new_seed_then_uniform", "f32") => {
            row.race::<f32>(Distribution::Uniform, |rng, out| rng.uniform(out))
        }
        ("uniform", "f64") => row.race::<f64>(Distribution::Uniform, |rng, out| rng.uniform(out)),
        ("normal", "f32") => row.race::<f32>(STANDARD_NORMAL, |rng, out| rng.normal(out, 0.0, 1.0)),
        ("normal", "f64") => row.race::<f64>(STANDARD_NORMAL, |rng, out| rng.normal(out, 0.0, 1.0)),
        ("log_normal", "f32") => row.race::<f32>(
            Distribution::LogNormal {
                mean: 0.0,
                std: 1.0,
            },
            |rng, out| rng.log_normal(out, 0.0, 1.0),
        ),
        ("poisson", "u32") => row.race(Distribution::Poisson { rate: POISSON_RATE }, |rng, out| {
            rng.poisson(out, POISSON_RATE)
        }),
        _ => bail!("there is no such row"),
    }
}

struct Row<'a> {
    gpu: &'a Gpu,
    kind: Kind,
    n: usize,
    reseeds: bool,
}

impl Row<'_> {
    /// Both sides make the same calls, so their last outputs must agree.
    fn race<T: Element>(
        &self,
        distribution: Distribution,
        fill: impl Fn(&mut Generator<Cuda>, &mut Buffer<Cuda, T>) -> twinrand::Result<()>,
    ) -> Result<Times> {
        let Self {
            gpu,
            kind,
            n,
            reseeds,
        } = *self;
        let mut out = gpu.backend.zeros::<T>(n)?;
        let (mut peer, mut seeds) = (Reference::new(gpu.backend.clone(), kind), 1..);
        let peer_us = gpu.time(n, || {
            seeds
                .next()
                .filter(|_| reseeds)
                .map_or(Ok(()), |seed| checked(peer.set_seed(seed)))?;
            // SAFETY: `out` has `n` elements, and `time` waits before it returns.
            checked(unsafe { peer.generate(distribution, out.address() as *mut T, n) })
        })?;
        let expected = gpu.digest(&out)?;
        let limit_us = gpu.limit(&mut out)?;

        let (mut rng, mut seeds) = (Generator::new(gpu.backend.clone(), kind)?, 1..);
        let ours_us = gpu.time(n, || {
            seeds
                .next()
                .filter(|_| reseeds)
                .map_or(Ok(()), |seed| rng.set_seed_without_rewind(seed))?;
            Ok(fill(&mut rng, &mut out)?)
        })?;
        ensure!(gpu.digest(&out)? == expected, "the outputs differ");
        Ok(Times {
            peer: "cuRAND",
            peer_us,
            ours_us,
            limit_us,
        })
    }
}
