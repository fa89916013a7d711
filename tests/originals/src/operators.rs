//! PyTorch's operators that call a routine which CUDA has changed, beside each toolkit's build of their arithmetic.

use anyhow::Result;
use libtest_mimic::Trial;
use twinrand::torch::{Generator, Release};
use twinrand::{Backend, Card, Cpu};

use crate::spread::SHAPES;
use crate::tensors::{CALLS, Differences, LEN, SEED, parameters};
use crate::toolkit::Toolkit;

const BLOCK: u32 = 256;
const BLOCKS: u32 = (LEN as u32).div_ceil(BLOCK);

pub fn trials(toolkits: &[Toolkit]) -> Vec<Trial> {
    let trial = |toolkit: &Toolkit, name, compare: fn(&Toolkit) -> Result<()>| {
        let (name, toolkit) = (
            format!("operators::{name}::cuda_{toolkit}"),
            toolkit.clone(),
        );
        Trial::test(name, move || Ok(compare(&toolkit)?))
    };
    let both = |it| {
        [
            trial(it, "gamma", gamma),
            trial(it, "trunc_normal", trunc_normal),
        ]
    };
    toolkits.iter().flat_map(both).collect()
}

fn generator(backend: &impl Backend, toolkit: &Toolkit) -> Result<Generator> {
    let (major, minor) = toolkit.version;
    let release: Release = format!("2.7+cu{major}{minor}").parse()?;
    Ok(Generator::new(backend.clone(), SEED, Card::A100).with_release(release))
}

fn gamma(toolkit: &Toolkit) -> Result<()> {
    let kernels = toolkit.operators()?;
    let (gpu, shapes) = (&kernels.gpu, parameters::<f32>(0, SHAPES[0]));
    let (uploaded, mut out) = (gpu.upload(&shapes)?, gpu.zeros::<f32>(LEN)?);
    let (mut on_cpu, mut on_gpu) = (generator(&Cpu::new(), toolkit)?, generator(gpu, toolkit)?);
    let (mut found, mut differences) = (vec![0.0; LEN], Differences::default());
    for _ in 0..CALLS {
        let arguments = [
            SEED,
            on_cpu.offset()?,
            LEN as u64,
            uploaded.address(),
            out.address(),
        ];
        // SAFETY: both buffers have `LEN` elements, and the kernel leaves out the threads beyond.
        unsafe { kernels.run("standard_gamma", BLOCKS, BLOCK, &arguments)? };
        let expected = gpu.download(&out)?;
        on_cpu.standard_gamma(&mut found, &shapes)?;
        differences.add("On the CPU", &found, &expected, &shapes);
        on_gpu.standard_gamma(&mut out, &uploaded)?;
        differences.add("On the GPU", &gpu.download(&out)?, &expected, &shapes);
    }
    differences.verdict()
}

fn trunc_normal(toolkit: &Toolkit) -> Result<()> {
    let kernels = toolkit.operators()?;
    let gpu = &kernels.gpu;
    let (mut of_uniforms, mut out) = (generator(gpu, toolkit)?, gpu.zeros::<f32>(LEN)?);
    let (mut on_cpu, mut on_gpu) = (generator(&Cpu::new(), toolkit)?, generator(gpu, toolkit)?);
    let (mut found, mut differences) = (vec![0.0; LEN], Differences::default());
    for _ in 0..CALLS {
        of_uniforms.uniform(&mut out, -1.0, 1.0)?;
        let uniforms = gpu.download(&out)?;
        // SAFETY: the buffer has `LEN` elements, and the kernel leaves out the threads beyond.
        unsafe { kernels.run("trunc_normal", BLOCKS, BLOCK, &[LEN as u64, out.address()])? };
        let expected = gpu.download(&out)?;
        on_cpu.trunc_normal(&mut found, 0.0, 1.0, -6.0, 6.0)?;
        differences.add("On the CPU", &found, &expected, &uniforms);
        on_gpu.trunc_normal(&mut out, 0.0, 1.0, -6.0, 6.0)?;
        differences.add("On the GPU", &gpu.download(&out)?, &expected, &uniforms);
    }
    differences.verdict()
}
