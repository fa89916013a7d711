//! Everything that CI checks. None of it needs a GPU.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{cross, kernels, libcurand, python, tools, wheel};

pub fn run(sh: &Shell) -> Result<()> {
    let cuda = tools::Cuda::install(sh)?;
    sh.set_var("CUDA_LIBRARY_PATH", cuda.stub());
    sh.set_var("LD_LIBRARY_PATH", cuda.library_path()?);
    sh.set_var("TWINRAND_CURAND_INCLUDE", tools::curand_headers(sh)?);
    sh.set_var("TWINRAND_REQUIRE", "libcurand,curand_header");
    sh.set_var("TWINRAND_RUST_SRC", tools::rust_source(sh)?);
    sh.set_var("RUSTDOCFLAGS", "--deny warnings");

    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(
        sh,
        "cargo clippy --locked --workspace --all-targets -- --deny warnings"
    )
    .run()?;
    cmd!(
        sh,
        "cargo clippy --locked --workspace --all-targets --all-features -- --deny warnings"
    )
    .run()?;
    // With no feature on.
    cmd!(
        sh,
        "cargo clippy --locked --package twinrand -- --deny warnings"
    )
    .run()?;
    cmd!(
        sh,
        "cargo clippy --locked --package twinrand-core --no-default-features -- --deny warnings"
    )
    .run()?;
    kernels::lint(sh)?;
    cmd!(
        sh,
        "cargo doc --locked --no-deps --all-features --package twinrand --package twinrand-core --package twinrand-build"
    )
    // The feature `cudarc` leaves these two choices to its user.
    .args(["--features", "cudarc/dynamic-loading,cudarc/cuda-12000"])
    .run()?;
    let python = tools::python(sh)?;
    cmd!(sh, "{python}/ruff check scripts").run()?;
    cmd!(sh, "{python}/ruff format --check scripts").run()?;
    cmd!(sh, "{python}/mypy scripts").run()?;
    kernels::check(sh)?;
    cross::build_for_wasm(sh)?;

    // The README's command.
    cmd!(sh, "cargo test --workspace").run()?;
    wheel::compare(sh, wheel::TESTED, None)?;
    libcurand::check(sh)?;
    python::check(sh)?;
    // The tests have built these. `cargo run` would compile the library again, for other features.
    for example in ["rand", "ndarray"] {
        cmd!(sh, "target/debug/examples/{example}").run()?;
    }
    candle(sh)?;
    cmd!(
        sh,
        "cargo test --package twinrand-build --test build -- --ignored"
    )
    .run()?;
    // A user's debug build checks for overflow and runs the debug assertions, in our code too.
    // Generic code is compiled where it is used, so the packages that use it need them as well.
    let packages = [
        "twinrand-core",
        "twinrand",
        "twinrand-cli",
        "twinrand-tests",
    ];
    let checks = packages.iter().flat_map(|package| {
        ["overflow-checks", "debug-assertions"]
            .map(|check| format!("--config=profile.dev.package.{package}.{check}=true"))
    });
    // The same build goes through cust, so with the driver's stub it reaches that feature's errors.
    cmd!(
        sh,
        "cargo test {checks...} --package twinrand-tests --package twinrand-cli"
    )
    .args([
        "--features=twinrand-tests/cuda,twinrand-cli/cuda",
        "--test=suite",
        "--test=cli",
    ])
    .args(["--", "--skip", "avx"])
    .run()?;
    Ok(())
}

/// twinrand-candle is outside the workspace. Its feature `cuda` is left out, since that needs nvcc and a GPU.
fn candle(sh: &Shell) -> Result<()> {
    let _target = sh.push_env("CARGO_TARGET_DIR", sh.current_dir().join("target/candle"));
    let _folder = sh.push_dir("crates/twinrand-candle");
    cmd!(sh, "cargo fmt --check").run()?;
    cmd!(sh, "cargo clippy --all-targets -- --deny warnings").run()?;
    Ok(cmd!(sh, "cargo test").run()?)
}
