//! Other targets. Their standard library is built from source, so rustup need not have it.

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::tools;

fn cargo<'a>(sh: &'a Shell, command: &str, target: &str, std: &str) -> Result<Cmd<'a>> {
    let cargo = cmd!(
        sh,
        "cargo {command} --target {target} -Zbuild-std={std} --target-dir target/cross"
    );
    Ok(cargo
        .env("RUSTC_BOOTSTRAP", "1")
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", tools::rust_source(sh)?))
}

pub fn build_for_wasm(sh: &Shell) -> Result<()> {
    let cargo = cargo(sh, "build", "wasm32-unknown-unknown", "std,panic_abort")?;
    // Optimising would only take time.
    let plain = ["--config", "profile.dev.package.twinrand.opt-level=0"];
    Ok(cargo
        .args(["--package", "twinrand", "--features", "serde"])
        .args(plain)
        .run()?)
}

pub fn test_on_arm(sh: &Shell, filter: &[String]) -> Result<()> {
    let cargo = cargo(sh, "test", "aarch64-unknown-linux-gnu", "std")?
        .env(
            "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER",
            "aarch64-linux-gnu-gcc",
        )
        .env(
            "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
            "qemu-aarch64 -L /usr/aarch64-linux-gnu",
        );
    Ok(cargo
        .args(["--package", "twinrand-tests", "--test", "suite", "--"])
        .args(filter)
        .run()?)
}
