//! Kernels that are written with twinrand-kernel: beside nvcc's on a GPU, and beside plain loops on a CPU. Each
//! row has its peer's bits.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::{Pod, cast_slice};
use cust::prelude::*;
use ising::{COLDEST, Lattice};
use option_pricing::{Call, option_payoffs};
use rayon::prelude::*;
use twinrand::device::State;
use twinrand::engine::Xorwow;
use twinrand::math::{fma, tanhf};
use twinrand::{Backend, Cpu, Shape};
use twinrand_kernel::{Global, kernel, thread};

use crate::Times;
use crate::cpu::wall_time;
use crate::gpu::{Clock, Gpu};

const SEED: u64 = 2024;
const BLOCK: u32 = 256;
/// The elements of one of rayon's tasks.
const CHUNK: usize = 4096;

fn require_same<T: Pod>(ours: &[T], theirs: &[T]) -> Result<()> {
    ensure!(
        cast_slice::<T, u8>(ours) == cast_slice::<T, u8>(theirs),
        "the outputs differ"
    );
    Ok(())
}

fn original() -> Result<Module> {
    let folder = tempfile::tempdir()?;
    std::fs::write(
        folder.path().join("ising.cu"),
        include_str!("../../examples/ising/ising.cu"),
    )?;
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["--cubin", "-arch=native", "ising.cu"])
        .current_dir(&folder);
    ensure!(
        nvcc.status().context("starting nvcc")?.success(),
        "nvcc could not build ising.cu"
    );
    Ok(Module::from_file(folder.path().join("ising.cubin"))?)
}

/// One sweep of `n` sites.
pub fn ising_on_gpu(gpu: &Gpu, n: usize) -> Result<Times> {
    let (device, side, module) = (gpu.backend.clone().into(), n.isqrt() as u32, original()?);
    let (mut ours, theirs) = (
        Lattice::new(&device, side, SEED)?,
        Lattice::new(&device, side, SEED)?,
    );
    let (mut our_sum, their_sum) = (device.zeros::<i32>(1)?, device.zeros::<i32>(1)?);
    let (half_sweep, stream) = (
        module.get_function("half_sweep")?,
        crate::gpu::default_stream(),
    );
    let peer_us = gpu.time(Clock::Events, n, || {
        for colour in 0..2u32 {
            let (states, spins, warming) = (
                theirs.states.address(),
                theirs.spins.address(),
                COLDEST / side as f32,
            );
            // SAFETY: these are the shape and the arguments of the original's `main`.
            unsafe {
                launch!(half_sweep<<<(side / 32, side / 16), (16, 16), 0, stream>>>(
                    colour, COLDEST, warming, states, spins, their_sum.address()
                ))?;
            }
        }
        Ok(())
    })?;
    let ours_us = gpu.time(Clock::Events, n, || Ok(ours.sweep(&mut our_sum)?))?;
    require_same(
        &device.download(&ours.spins)?,
        &device.download(&theirs.spins)?,
    )?;
    require_same(&device.download(&our_sum)?, &device.download(&their_sum)?)?;
    Ok(Times {
        peer: "nvcc",
        peer_us,
        ours_us,
        limit_us: gpu.limit(&mut ours.spins)?,
    })
}

/// Gives a plain loop the instructions that a launch gives a kernel.
#[inline(always)]
fn with_fma<T>(body: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if Cpu::new().isa() != twinrand::Isa::Scalar {
        #[target_feature(enable = "avx2,fma")]
        fn run<T>(body: impl FnOnce() -> T) -> T {
            body()
        }
        // SAFETY: every other level has the instructions.
        return unsafe { run(body) };
    }
    body()
}

#[kernel]
fn saxpy(a: f32, x: &[f32], y: Global<f32>) {
    let index = thread::index_1d();
    if let Some(&x) = x.get(index as usize) {
        y.write(index, fma(a, x, y.read(index)));
    }
}

/// The row for a `kernel` that sets each element of its output as `element` does.
fn elementwise(
    n: usize,
    kernel: impl Fn(Shape, &mut Vec<f32>) -> twinrand::Result<()>,
    element: impl Fn(usize, &mut f32) + Sync,
) -> Result<Times> {
    let (mut ours, mut theirs) = (vec![0.0; n], vec![0.0; n]);
    let peer_us = wall_time(n, || {
        theirs
            .par_chunks_mut(CHUNK)
            .enumerate()
            .for_each(|(chunk, values)| {
                with_fma(
                    #[inline(always)]
                    || {
                        for (offset, value) in values.iter_mut().enumerate() {
                            element(chunk * CHUNK + offset, value);
                        }
                    },
                );
            });
        Ok(())
    })?;
    let ours_us = wall_time(n, || {
        Ok(kernel(Shape::covering(n as u32, BLOCK), &mut ours)?)
    })?;
    require_same(&ours, &theirs)?;
    beside_rayon(peer_us, ours_us, &mut ours)
}

fn beside_rayon<T: Pod + Send>(peer_us: f64, ours_us: f64, out: &mut [T]) -> Result<Times> {
    let limit_us = wall_time(out.len(), || {
        out.par_chunks_mut(CHUNK).for_each(bytemuck::fill_zeroes);
        Ok(())
    })?;
    Ok(Times {
        peer: "a rayon loop",
        peer_us,
        ours_us,
        limit_us,
    })
}

/// Half a sweep as one would write it for a CPU: row by row, with no tiles. Returns the sum of the new spins.
fn plain_half_sweep(
    colour: usize,
    side: usize,
    states: &mut [State<Xorwow>],
    spins: &mut [i8],
) -> i32 {
    let before = spins.to_vec();
    let at = |x: usize, y: usize| i32::from(before[(y & (side - 1)) * side + (x & (side - 1))]);
    let rows = spins
        .par_chunks_mut(side)
        .zip(states.par_chunks_mut(side / 2));
    let update = |(y, (row, states)): (usize, (&mut [i8], &mut [State<Xorwow>]))| {
        with_fma(
            #[inline(always)]
            || {
                let mut sum = 0;
                for (pair, state) in states.iter_mut().enumerate() {
                    let x = 2 * pair + (y + colour) % 2;
                    let field =
                        at(x + side - 1, y) + at(x + 1, y) + at(x, y + side - 1) + at(x, y + 1);
                    let temperature = fma(COLDEST / side as f32, x as f32, COLDEST);
                    let up = fma(0.5, tanhf(field as f32 / temperature), 0.5);
                    row[x] = if state.uniform() <= up { 1 } else { -1 };
                    sum += i32::from(row[x]);
                }
                sum
            },
        )
    };
    rows.enumerate().map(update).sum()
}

fn ising_on_cpu(n: usize) -> Result<Times> {
    let (side, mut our_sum, mut their_sum) = (n.isqrt(), [0], 0);
    let mut ours = Lattice::new(&Cpu::new().into(), side as u32, SEED)?;
    let (mut states, mut spins) = (ours.states[..].to_vec(), ours.spins[..].to_vec());
    let peer_us = wall_time(n, || {
        (0..2).for_each(|colour| {
            their_sum += plain_half_sweep(colour, side, &mut states, &mut spins)
        });
        Ok(())
    })?;
    let ours_us = wall_time(n, || Ok(ours.sweep(&mut our_sum)?))?;
    require_same(&ours.spins[..], &spins)?;
    require_same(&our_sum, &[their_sum])?;
    beside_rayon(peer_us, ours_us, &mut spins)
}

pub fn on_cpu(name: &str, n: usize) -> Result<Times> {
    let cpu = Cpu::new();
    match name {
        "ising" => ising_on_cpu(n),
        "payoffs" => {
            let call = std::hint::black_box(Call::EXAMPLE);
            elementwise(
                n,
                |shape, out| cpu.launch(option_payoffs(), shape, (call, SEED, out)),
                #[inline(always)]
                |path, payoff| *payoff = call.payoff(SEED, path as u32),
            )
        }
        "saxpy" => {
            let x = Vec::from_iter((0..n).map(|index| index as f32));
            elementwise(
                n,
                |shape, y| cpu.launch(saxpy(), shape, (0.3, &x, y)),
                #[inline(always)]
                |index, y| *y = fma(0.3, x[index], *y),
            )
        }
        _ => bail!("there is no such row"),
    }
}
