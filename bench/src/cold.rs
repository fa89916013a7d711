//! The first call of a process, with the driver's cache of compiled kernels switched off. The clock
//! starts once the context and the buffer exist.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use twinrand::curand::Generator;
use twinrand::{Backend, Card, torch};
use twinrand_tests::libcurand::Reference;

use crate::Times;
use crate::curand::{STANDARD_NORMAL, checked};
use crate::gpu::Gpu;

/// The argument that makes this program one of the timed processes.
pub const CHILD: &str = "--first-call";

pub fn measure(gpu: &Gpu, generator: &str, n: usize) -> Result<Times> {
    let run = |command: &mut Command, side: &str| -> Result<(f64, String)> {
        let output = command
            .args([CHILD, side, generator, &n.to_string()])
            .env("CUDA_CACHE_DISABLE", "1")
            .output()?;
        let text = String::from_utf8(output.stdout)?;
        let (time, digest) = text
            .trim()
            .split_once(' ')
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        Ok((time.parse()?, digest.into()))
    };
    let this = || std::env::current_exe().map(Command::new);
    let (peer, (peer_us, expected)) = match generator {
        "torch" => (
            "PyTorch",
            run(
                Command::new("python3").arg("scripts/bench_peers.py"),
                "peer",
            )?,
        ),
        _ => ("cuRAND", run(&mut this()?, "peer")?),
    };
    let (ours_us, digest) = run(&mut this()?, "ours")?;
    ensure!(digest == expected, "the outputs differ");
    Ok(Times {
        peer,
        peer_us,
        ours_us,
        limit_us: gpu.limit(&mut gpu.backend.zeros::<f32>(n)?)?,
    })
}

pub fn child() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(2).collect();
    let [side, generator, n] = &arguments[..] else {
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
