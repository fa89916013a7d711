//! The Python package's source distribution, and the wheel that is built from it.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::tools;

const FOLDER: &str = "target/dist";
/// Clusters run old systems.
const POLICY: &str = "manylinux_2_28";
const MOST_BYTES: u64 = 15_000_000;

/// Builds both, and returns the wheel.
pub fn build(sh: &Shell) -> Result<PathBuf> {
    let (builders, sysroot) = (tools::python_builders(sh)?, tools::old_glibc(sh)?);
    let work = sh.create_dir("target/wheel")?;
    let (linker, libraries) = (work.join("linker"), sysroot.join("usr/lib64"));
    // Only this system's libgcc_s is linked against, and what that needs of its own glibc is its own matter.
    let script = "#!/bin/sh\nexec cc --sysroot=\"$SYSROOT\" -B\"$LIBRARIES\" -L\"$LIBRARIES\" \"$@\" -Wl,--allow-shlib-undefined\n";
    sh.write_file(&linker, script)?;
    std::fs::set_permissions(&linker, PermissionsExt::from_mode(0o755))?;

    sh.remove_path(FOLDER)?;
    // The files of a source distribution all have one date, so Cargo would take a changed crate for fresh.
    cmd!(
        sh,
        "cargo clean --quiet --workspace --release --target-dir {work}"
    )
    .run()?;
    // With no option, `build` makes the wheel from the source distribution.
    cmd!(sh, "{builders}/python -m build --outdir {FOLDER} .")
        .env("CARGO_TARGET_DIR", &work)
        .env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", linker)
        .envs([("SYSROOT", &sysroot), ("LIBRARIES", &libraries)])
        .env("MATURIN_PEP517_ARGS", format!("--compatibility {POLICY}"))
        .run()?;
    let files = sh.read_dir(FOLDER)?.into_iter();
    let wheel = (files.into_iter())
        .find(|file| file.extension().is_some_and(|it| it == "whl"))
        .context("no wheel was built")?;

    // maturin looks only at the native module. This fails if the stand-in needs a newer system.
    let platform = format!("--plat={POLICY}_x86_64");
    cmd!(
        sh,
        "{builders}/python -m auditwheel repair {platform} --wheel-dir {work} {wheel}"
    )
    .env(
        "PATH",
        format!("{}:{}", builders.display(), sh.var("PATH")?),
    )
    .run()?;
    let bytes = wheel.metadata()?.len();
    ensure!(bytes < MOST_BYTES, "the wheel has {bytes} bytes");
    println!("{} has {:.1} MB", wheel.display(), bytes as f64 / 1e6);
    Ok(wheel)
}
