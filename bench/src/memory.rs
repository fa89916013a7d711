//! The GPU memory that an operator needs, beyond its input and its output.

use anyhow::Result;
use cust::memory::mem_get_info;
use serde::Serialize;
use twinrand::{Backend, Card, torch};

use crate::frameworks::{Draws, SEED, SHAPES, tiled};
use crate::gpu::Gpu;
use crate::python::Python;

#[derive(Serialize)]
pub struct Peaks {
    pub peer_bytes: u64,
    /// As the driver counts it, in pages of 2 MiB. A generator keeps its memory, so this is its peak.
    pub ours_bytes: u64,
}

pub fn measure(gpu: &Gpu, python: &mut Python, work: &str, n: usize) -> Result<Peaks> {
    let (backend, draws) = (&gpu.backend, Draws::named(work, n));
    let peer_bytes = python.measure(work, n)?.0 as u64;
    let weights = tiled::<f32>(backend, &SHAPES, if draws.is_some() { n } else { 1 })?;
    let mut out = backend.zeros::<i64>(draws.map_or(n, Draws::len))?;
    let mut growth = || -> Result<usize> {
        let before = mem_get_info()?.0;
        let mut rng = torch::Generator::new(backend.clone(), SEED, Card::of(backend)?);
        match draws {
            Some(Draws { rows, .. }) => rng.multinomial(&mut out, &weights, rows)?,
            None => rng.randperm(&mut out)?,
        }
        Ok(before.saturating_sub(mem_get_info()?.0))
    };
    // The first call also loads the kernels.
    growth()?;
    Ok(Peaks {
        peer_bytes,
        ours_bytes: growth()? as u64,
    })
}
