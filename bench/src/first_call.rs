//! The first call of a process, with the driver's cache of compiled kernels empty, and then with what that
//! call has left there. The clock starts once the context and the buffer exist.

use std::collections::HashMap;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use twinrand::curand::Generator;
use twinrand::{Backend, Card, torch};
use twinrand_tests::libcurand::Reference;

use crate::Times;
use crate::curand::{STANDARD_NORMAL, checked};
use crate::gpu::{Clock, Gpu};
use crate::python::Python;

/// The argument that makes this program one of the timed processes.
pub const CHILD: &str = "--first-call";

/// For each generator, the peer's time, and ours with the cache empty and full.
#[derive(Default)]
pub struct Runs(HashMap<String, [f64; 3]>);

impl Runs {
    pub fn measure(
        &mut self,
        gpu: &Gpu,
        python: &mut Python,
        generator: &str,
        is_cached: bool,
        n: usize,
    ) -> Result<Times> {
        if !self.0.contains_key(generator) {
            self.0
                .insert(generator.into(), three_runs(python, generator, n)?);
        }
        let [peer_us, empty_us, cached_us] = self.0[generator];
        Ok(Times {
            peer: if generator == "torch" {
                "PyTorch"
            } else {
                "cuRAND"
            },
            peer_us,
            ours_us: if is_cached { cached_us } else { empty_us },
            limit_us: gpu.limit(&mut gpu.backend.zeros::<f32>(n)?)?,
        })
    }
}

fn three_runs(python: &mut Python, generator: &str, n: usize) -> Result<[f64; 3]> {
    let cache = tempfile::tempdir()?;
    let run = |side: &str| -> Result<(f64, String)> {
        let output = Command::new(std::env::current_exe()?)
            .args([CHILD, side, generator, &n.to_string()])
            .env("CUDA_CACHE_PATH", cache.path())
            .env_remove("CUDA_CACHE_DISABLE")
            .output()?;
        let text = String::from_utf8(output.stdout)?;
        let (time, digest) = text
            .trim()
            .split_once(' ')
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        Ok((time.parse()?, digest.into()))
    };
    let ours = [run("ours")?, run("ours")?];
    let (peer_us, expected) = match generator {
        "torch" => python.measure_by(Clock::Wall, "first_call", n)?,
        // A machine's first use of cuRAND may have to read the library from the disk, so it does not count.
        _ => run("peer").and_then(|_| run("peer"))?,
    };
    ensure!(
        ours.iter().all(|(_, digest)| *digest == expected),
        "the outputs differ"
    );
    Ok([peer_us, ours[0].0, ours[1].0])
}

pub fn child(arguments: &[String]) -> Result<()> {
    let [side, generator, n] = arguments else {
        anyhow::bail!("expected a side, a generator and a size")
    };
    let (gpu, n) = (Gpu::new()?, n.parse()?);
    let (backend, mut out) = (gpu.backend.clone(), gpu.backend.zeros::<f32>(n)?);
    backend.synchronize()?;
    let start = Instant::now();
    if side == "peer" {
        let mut peer = Reference::new(backend, generator.parse()?);
        // SAFETY: `out` has `n` elements, and outlives the wait.
        checked(unsafe { peer.generate(STANDARD_NORMAL, out.address() as *mut f32, n) })?;
    } else if generator == "torch" {
        torch::Generator::new(backend, 0, Card::of(&gpu.backend)?).randn(&mut out)?;
    } else {
        Generator::new(backend, generator.parse()?)?.normal(&mut out, 0.0, 1.0)?;
    }
    gpu.backend.synchronize()?;
    let time = start.elapsed().as_secs_f64() * 1e6;
    println!("{time} {}", gpu.digest(&out)?);
    Ok(())
}
