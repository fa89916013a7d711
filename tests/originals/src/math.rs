//! The math routines that only users' kernels call, on all 2^32 inputs.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use twinrand::Backend;

use crate::nvcc::{self, Kernels};

static BUILT: LazyLock<Result<Vec<u8>>> = LazyLock::new(|| nvcc::build("math"));
const OURS: &str = include_str!("../../ptx/tests.ptx");

const THREADS: u32 = 1 << 20;
const BLOCK: u32 = 256;
/// The results of a thread in one launch.
const ROWS: u32 = 1 << 6;

pub fn trials() -> Vec<Trial> {
    let trial = |name: &'static str| {
        let test = move || Ok(compare(name).map_err(|error| format!("{error:#}"))?);
        Trial::test(format!("math::{name}"), test)
    };
    ["sinf", "cosf", "erff", "erfcf", "normcdff"]
        .map(trial)
        .into()
}

/// Compares the GPU build value by value. The checksum is for the host build, in twinrand-core's tests.
fn compare(name: &str) -> Result<()> {
    let (theirs, ours) = (Kernels::load(&BUILT)?, Kernels::from_ptx(OURS)?);
    let results = theirs.gpu.zeros::<f32>((THREADS * ROWS) as usize)?;
    let totals = theirs.gpu.zeros::<[u64; 2]>(THREADS as usize)?;
    let (kernel, judge) = (format!("tests_{name}"), format!("judge_{name}"));
    for first in (0..1 << 32).step_by((THREADS * ROWS) as usize) {
        let arguments = [first, ROWS.into(), results.address(), totals.address()];
        // SAFETY: the buffers have `ROWS` results and two totals for each thread.
        unsafe {
            ours.run(&kernel, THREADS / BLOCK, BLOCK, &arguments[..3])?;
            theirs.run(&judge, THREADS / BLOCK, BLOCK, &arguments)?;
        }
    }
    let totals = theirs.gpu.download(&totals)?;
    let [agreeing, checksum] =
        [0, 1].map(|which| totals.iter().map(|it| it[which]).fold(0, u64::wrapping_add));
    println!("CUDA's line for sweeps.txt: {name} 0 1 100000000 {checksum:x}");
    ensure!(agreeing == 1 << 32, "only {agreeing} agree");
    Ok(())
}
