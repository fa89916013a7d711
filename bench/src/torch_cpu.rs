//! PyTorch's CPU generator, beside PyTorch. Part of our work is on the host, so both sides go by the wall
//! clock. The last outputs are compared, or for a fill of the GPU, which takes PyTorch seconds, the first.

use anyhow::{Result, bail, ensure};
use twinrand::torch::{MtGenerator, Platform, Request};
use twinrand::{AnyView, Backend, Buffer, Cpu, Element, bf16};

use crate::Times;
use crate::cpu::wall_time;
use crate::frameworks::SEED;
use crate::gpu::{Gpu, digest_of};
use crate::python::Python;

/// The time of a fill into an existing buffer, and that buffer.
fn ours<T: Element>(backend: &impl Backend, operator: &str, n: usize) -> Result<(f64, Buffer<T>)> {
    let mut out = backend.zeros(n)?;
    let mut rng = MtGenerator::new(backend.clone(), SEED, Platform::Linux);
    let time = wall_time(n, || {
        rng.fill(
            Request::from_arguments(operator, Vec::new())?,
            AnyView::new(&mut out),
        )?;
        Ok(backend.synchronize()?)
    })?;
    Ok((time, out))
}

/// The time of a fill, the digest of its output, and the time of a memset.
fn on_cpu<T: Element>(cpu: Cpu, operator: &str, n: usize) -> Result<(f64, String, f64)> {
    let (time, out) = ours::<T>(&cpu, operator, n)?;
    let mut values = cpu.download(&out)?;
    let digest = digest_of(bytemuck::cast_slice(&values));
    let limit = wall_time(n, || {
        std::hint::black_box(&mut values).fill(T::default());
        Ok(())
    })?;
    Ok((time, digest, limit))
}

pub fn measure(
    gpu: &Gpu,
    python: &mut Python,
    device: &str,
    work: &str,
    n: usize,
) -> Result<Times> {
    let alone = Cpu::new().with_threads(1);
    let (ours_us, digest, limit_us) = match (device, &work.split('/').collect::<Vec<_>>()[..]) {
        ("cpu", ["torch_cpu", operator, "f32"]) => on_cpu::<f32>(alone, operator, n)?,
        ("cpu", ["torch_cpu", operator, "bf16"]) => on_cpu::<bf16>(alone, operator, n)?,
        ("cpu", ["all_cores", _, "normal", "f32"]) => on_cpu::<f32>(Cpu::new(), "normal", n)?,
        ("cuda", ["torch_cpu", "normal", "f32"]) => {
            let (time, mut out) = ours::<f32>(&gpu.backend, "normal", n)?;
            MtGenerator::new(gpu.backend.clone(), SEED, Platform::Linux).randn(&mut out)?;
            (time, gpu.digest(&out)?, gpu.limit(&mut out)?)
        }
        _ => bail!("there is no such row"),
    };
    let mut pytorch = || python.measure(&format!("{device}/{work}"), n);
    let (peer, (peer_us, expected)) = if work.starts_with("all_cores") {
        let (time, digest, _) = on_cpu::<f32>(alone, "normal", n)?;
        ("one thread", (time, digest))
    } else if device == "cpu" {
        ("PyTorch on the CPU", pytorch()?)
    } else {
        ("PyTorch on the CPU and a copy", pytorch()?)
    };
    ensure!(digest == expected, "the bytes differ from the peer's");
    Ok(Times {
        peer,
        peer_us,
        ours_us,
        limit_us,
    })
}
