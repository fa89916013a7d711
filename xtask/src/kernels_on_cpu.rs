//! Running the suite's GPU tests with no GPU: `gpu-kernels`, built for the CPU, stands in for the driver.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::kernels;

/// The recordings, and the tests that reach the kernels which they leave out.
const TESTS: &[&str] = &[
    "gpu::recordings::",
    "gpu::kernel_variants::",
    "gpu::cutlass::",
    "gpu::cutlass4::",
    "gpu::dgl::",
    "gpu::lanes::halves",
    "gpu::megengine::shuffles_move",
    "gpu::paddle_3::a_strided",
    "gpu::poisson::boundaries",
    "gpu::run_time::every_request",
    "gpu::sampler_groups::",
    "gpu::shards::a_box_with_any_strides",
    "gpu::shards::long_column_shards",
    "gpu::sobol::fills_equal",
    "gpu::toolkits::",
    "gpu::torch_sampling::filtered_vocabularies",
    "gpu::torch_sampling::one_sample_is",
];

/// With no `filter` it runs CI's tests, and fails unless they have launched every kernel.
pub fn test(sh: &Shell, filter: Option<&str>) -> Result<()> {
    let folder = sh.current_dir().join("target/on-cpu");
    cmd!(sh, "cargo rustc --locked --manifest-path gpu-kernels/Cargo.toml --crate-type cdylib --target-dir {folder}")
        // Otherwise each kernel would be compiled twice, with and without FMA.
        .env("RUSTFLAGS", "-Ctarget-cpu=x86-64-v3")
        .run()?;
    sh.copy_file(
        folder.join("debug/libgpu_kernels.so"),
        folder.join("libcuda.so.1"),
    )?;
    let (log, others) = (
        folder.join("launched"),
        sh.var("LD_LIBRARY_PATH").unwrap_or_default(),
    );
    sh.write_file(&log, "")?;

    let suite = |filter: &str| {
        cmd!(
            sh,
            "cargo test --quiet --workspace --test=suite -- {filter}"
        )
        .env("LD_LIBRARY_PATH", format!("{}:{others}", folder.display()))
        .env("TWINRAND_REQUIRE", "gpu")
        .env("TWINRAND_LAUNCHED", &log)
        .run()
    };
    if let Some(filter) = filter {
        return Ok(suite(filter)?);
    }
    TESTS.iter().copied().try_for_each(suite)?;

    let (all, launched) = (kernels::names(sh)?, sh.read_file(&log)?);
    let launched = BTreeSet::from_iter(launched.lines().map(String::from));
    let missed = Vec::from_iter(all.difference(&launched));
    ensure!(missed.is_empty(), "no test has launched {missed:?}");
    println!("all {} kernels have run on the CPU", all.len());
    Ok(())
}
