//! The CPU back end. Its peers give other normals, so each row is compared with our scalar path.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use twinrand::curand::Generator;
use twinrand::{Card, Cpu, Isa, torch};
use twinrand_tests::libcurand::{Distribution, Reference};

use crate::curand::{STANDARD_NORMAL, checked};
use crate::{Times, median};

type Fill = Box<dyn FnMut(&mut [f32]) -> Result<()> + Send>;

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

fn ours(cpu: Cpu, generator: &str, normal: bool) -> Result<Fill> {
    if generator == "torch" {
        let mut rng = torch::Generator::new(cpu, 0, Card::H100_SXM);
        return Ok(Box::new(move |out| Ok(rng.randn(out)?)));
    }
    let mut rng = Generator::new(cpu, generator.parse()?)?;
    Ok(Box::new(move |out| {
        Ok(if normal {
            rng.normal(out, 0.0, 1.0)
        } else {
            rng.uniform(out)
        }?)
    }))
}

/// The median time of a `call` that makes `n` values, after one to warm up.
pub fn wall_time(n: usize, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let calls = if n > 1 << 24 { 5 } else { 15 };
    let mut once = |_| {
        let start = Instant::now();
        call()?;
        Ok(start.elapsed().as_secs_f64() * 1e6)
    };
    once(0)?;
    Ok(median((0..calls).map(once).collect::<Result<_>>()?))
}

fn time(out: &mut [f32], mut fill: impl FnMut(&mut [f32]) -> Result<()>) -> Result<f64> {
    wall_time(out.len(), || fill(black_box(out)))
}

pub fn measure(parts: &[&str], n: usize) -> Result<Times> {
    let (generator, normal) = (parts[parts.len() - 3], parts[parts.len() - 2] == "normal");
    let (mut out, mut expected) = (vec![0.0; n], vec![0.0; n]);
    let mut fill = ours(Cpu::new(), generator, normal)?;
    fill(&mut out)?;
    ours(Cpu::with_isa(Isa::Scalar)?, generator, normal)?(&mut expected)?;
    ensure!(
        bytemuck::cast_slice::<f32, u32>(&out) == bytemuck::cast_slice::<f32, u32>(&expected),
        "the scalar path differs"
    );

    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let alone_us = one_thread.install(|| time(&mut out, &mut fill))?;
    let (peer, peer_us, ours_us) = if parts[0] == "all_cores" {
        ("one thread", alone_us, time(&mut out, &mut fill)?)
    } else if generator == "torch" {
        let mut rng = StdRng::seed_from_u64(0);
        let sample = |out: &mut [f32]| {
            out.fill_with(|| rng.sample(StandardNormal));
            Ok(())
        };
        ("rand_distr", time(&mut out, sample)?, alone_us)
    } else {
        let mut peer = Reference::new(Cpu::new(), generator.parse()?);
        let distribution = if normal {
            STANDARD_NORMAL
        } else {
            Distribution::Uniform
        };
        // SAFETY: `out` has `n` elements, and a CPU generator is done when it returns.
        let generate =
            |out: &mut [f32]| checked(unsafe { peer.generate(distribution, out.as_mut_ptr(), n) });
        ("cuRAND", time(&mut out, generate)?, alone_us)
    };
    let limit_us = time(&mut out, |out| {
        out.fill(0.0);
        Ok(())
    })?;
    Ok(Times {
        peer,
        peer_us,
        ours_us,
        limit_us,
    })
}
