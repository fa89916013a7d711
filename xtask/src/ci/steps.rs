//! Everything that CI checks. None of it needs a GPU.
//!
//! A test is chosen with `--workspace --test`. With `--package`, the dependencies would have other features,
//! and cargo would compile them and the library again.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{book, cross, kernels, kernels_on_cpu, libcurand, outside, python, tools, wheel};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Step {
    /// rustfmt, clippy and rustdoc on the workspace.
    Lints,
    /// `cargo test --workspace`, the examples, and the stand-in for libcurand as it is installed.
    Tests,
    /// The suite and the binary's tests through cust, with overflow checks and debug assertions.
    CheckedTests,
    /// twinrand-build's tests that compile kernels.
    Builder,
    /// The kernels' lints, and the check of the committed PTX.
    Kernels,
    /// The kernels' bodies on the CPU, against the recordings.
    KernelsOnCpu,
    /// The manual, and its links.
    Book,
    /// A build for WebAssembly.
    Wasm,
    /// twinrand-candle's lints and tests.
    Candle,
    /// ruff and mypy, the wheel, and pytest.
    Python,
    /// The download of PyTorch, ahead of the steps that need it.
    InstallTorch,
    /// New call sequences from PyTorch's CPU generator.
    TorchCpu,
    /// Slow: the same from each of PyTorch's other releases.
    TorchReleases,
    /// Slow: the long recordings and jumps, and the math routines on all inputs.
    SlowTests,
    /// Slow: every crate and the wheel, installed outside the checkout.
    Outside,
    /// Slow: the suite for aarch64, with its vector code.
    Arm,
}

impl Step {
    pub fn is_slow(self) -> bool {
        matches!(
            self,
            Self::TorchReleases | Self::SlowTests | Self::Outside | Self::Arm
        )
    }

    pub fn run(self, sh: &Shell) -> Result<()> {
        sh.set_var("RUSTDOCFLAGS", "--deny warnings");
        match self {
            Self::Lints => lints(sh),
            Self::Tests => tests(sh),
            Self::CheckedTests => checked_tests(sh),
            Self::Builder => ignored_tests(sh, &["--test=build"]),
            Self::Kernels => kernels::lint(sh).and_then(|()| kernels::check(sh)),
            Self::KernelsOnCpu => provide_tools(sh).and_then(|()| kernels_on_cpu::test(sh, None)),
            Self::Book => book::build(sh),
            Self::Wasm => cross::build_for_wasm(sh),
            Self::Candle => candle(sh),
            Self::Python => python::check(sh),
            Self::InstallTorch => wheel::install(sh, wheel::TESTED).map(drop),
            Self::TorchCpu => wheel::compare(sh, wheel::TESTED, None),
            Self::TorchReleases => wheel::compare_other_releases(sh),
            Self::SlowTests => ignored_tests(sh, &["--lib", "--test=suite", "--test=math"]),
            Self::Outside => outside::check(sh),
            Self::Arm => cross::test_on_arm(sh, &["--skip".into(), "scalar::".into()]),
        }
    }
}

/// Lets cust link and kernels build, and lets no test be skipped for want of cuRAND.
fn provide_tools(sh: &Shell) -> Result<()> {
    let cuda = tools::Cuda::install(sh)?;
    sh.set_var("CUDA_LIBRARY_PATH", cuda.stub());
    sh.set_var("LD_LIBRARY_PATH", cuda.library_path()?);
    sh.set_var("TWINRAND_CURAND_INCLUDE", tools::curand_headers(sh)?);
    sh.set_var("TWINRAND_REQUIRE", "libcurand,curand_header");
    sh.set_var("TWINRAND_RUST_SRC", tools::rust_source(sh)?);
    Ok(())
}

fn lints(sh: &Shell) -> Result<()> {
    let clippy =
        |selection: &[&str]| cmd!(sh, "cargo clippy --locked {selection...} -- -D warnings").run();
    cmd!(sh, "cargo fmt --all --check").run()?;
    clippy(&["--workspace", "--all-targets"])?;
    // With no feature on.
    clippy(&["--package=twinrand"])?;
    clippy(&["--package=twinrand-core", "--no-default-features"])?;
    provide_tools(sh)?;
    clippy(&["--workspace", "--all-targets", "--all-features"])?;
    let published = [
        "twinrand",
        "twinrand-core",
        "twinrand-kernel",
        "twinrand-build",
    ];
    cmd!(sh, "cargo doc --locked --no-deps --all-features")
        .args(published.map(|name| format!("--package={name}")))
        // The feature `cudarc` leaves these two choices to its user.
        .arg("--features=cudarc/dynamic-loading,cudarc/cuda-12000")
        .run()?;
    Ok(())
}

fn tests(sh: &Shell) -> Result<()> {
    provide_tools(sh)?;
    // The README's command.
    cmd!(sh, "cargo test --workspace").run()?;
    // The tests have built these. `cargo run` would compile the library again.
    for example in ["rand", "ndarray"] {
        cmd!(sh, "target/debug/examples/{example}").run()?;
    }
    libcurand::check(sh)
}

fn ignored_tests(sh: &Shell, targets: &[&str]) -> Result<()> {
    provide_tools(sh)?;
    Ok(cmd!(sh, "cargo test --workspace {targets...} -- --ignored").run()?)
}

/// A user's debug build checks for overflow and runs the debug assertions, in our code too.
fn checked_tests(sh: &Shell) -> Result<()> {
    provide_tools(sh)?;
    // Generic code is compiled where it is used, so the packages that use it need the checks as well.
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
    cmd!(sh, "cargo test {checks...} --workspace")
        .args(["--test=suite", "--test=cli"])
        // The same build goes through cust, so with the driver's stub it reaches that feature's errors.
        .arg("--features=twinrand-tests/cuda,twinrand-cli/cuda")
        .args(["--", "--skip", "avx"])
        .run()?;
    Ok(())
}

/// twinrand-candle is outside the workspace. Its feature `cuda` is left out, since that needs nvcc and a GPU.
fn candle(sh: &Shell) -> Result<()> {
    sh.set_var("CARGO_TARGET_DIR", sh.current_dir().join("target/candle"));
    sh.set_var("TWINRAND_UNOPTIMISED", "1");
    sh.change_dir("crates/twinrand-candle");
    cmd!(sh, "cargo fmt --check").run()?;
    // clippy compiles the tests. `cargo clippy` would go through candle and the library a second time.
    cmd!(sh, "cargo test")
        .env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver")
        .env("CLIPPY_ARGS", "--deny=warnings")
        .run()?;
    Ok(())
}
