//! Building the kernels to PTX, and checking the committed PTX.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use xshell::{Cmd, Shell, cmd};

use crate::ptx::Module;
use crate::tools;

const LIBRARY_KERNELS: &str = "gpu-kernels";
const PTX_FOLDER: &str = "crates/twinrand/ptx";
/// The crates that hold kernels, and the folder that each one's PTX goes to.
const KERNEL_CRATES: [(&str, &str); 3] = [
    (LIBRARY_KERNELS, PTX_FOLDER),
    ("tests/kernels", "tests/ptx"),
    ("examples/option-pricing", "examples/option-pricing/ptx"),
];
/// The oldest GPU that ptxas still knows, the one that is tested, and the newest.
const GPUS: [u32; 3] = [75, 90, 120];
const BANNER: &str = "// Built by `cargo xtask kernels` with ";

fn target_folder(sh: &Shell, gpu: &str) -> PathBuf {
    sh.current_dir().join("target").join(gpu)
}

/// A cargo command on a kernel crate. Each GPU has its own target folder, so both stay built.
fn cargo<'a>(sh: &'a Shell, command: &str, krate: &str, gpu: &str) -> Result<Cmd<'a>> {
    let cargo = cmd!(
        sh,
        "cargo {command} --quiet --lib --release --manifest-path {krate}/Cargo.toml"
    )
    .args([
        "--target",
        "nvptx64-nvidia-cuda",
        "-Zbuild-std=core",
        "--target-dir",
    ])
    .arg(target_folder(sh, gpu))
    .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")
    .env("CARGO_PROFILE_RELEASE_LTO", "fat")
    .env("CARGO_PROFILE_RELEASE_PANIC", "abort")
    // Two kernels with the same code must stay two entry points.
    .env(
        "RUSTFLAGS",
        format!("-Ctarget-cpu={gpu} -Zmerge-functions=disabled"),
    );
    tools::with_rust_source(sh, cargo.quiet())
}

pub fn lint(sh: &Shell) -> Result<()> {
    for (krate, _) in KERNEL_CRATES {
        cmd!(sh, "cargo fmt --check --manifest-path {krate}/Cargo.toml").run()?;
        cargo(sh, "clippy", krate, "sm_70")?
            .args(["--", "--deny", "warnings"])
            .run()?;
    }
    Ok(())
}

fn compile(sh: &Shell, krate: &str, gpu: &str) -> Result<Module> {
    let ptx = target_folder(sh, gpu)
        .join(krate.replace('/', "-"))
        .with_extension("ptx");
    let emit = format!("--emit=asm={}", ptx.display());
    cargo(sh, "rustc", krate, gpu)?
        .args(["--crate-type", "staticlib", "--", &emit])
        .run()?;
    let module = Module::parse(&sh.read_file(&ptx)?)?;
    module
        .check(krate == LIBRARY_KERNELS)
        .with_context(|| format!("in {}", ptx.display()))?;
    Ok(module)
}

/// Every PTX file, by its path.
fn build(sh: &Shell) -> Result<BTreeMap<PathBuf, String>> {
    let banner = format!("{BANNER}{}", cmd!(sh, "rustc --version").read()?);
    let path = |folder: &str, name: &str| Path::new(folder).join(name).with_extension("ptx");
    let mut files = BTreeMap::new();
    for (krate, folder) in KERNEL_CRATES {
        let module = compile(sh, krate, "sm_70")?;
        for family in module.families() {
            let chosen = |name: &str| name.split('_').next() == Some(family);
            files.insert(path(folder, family), module.file(&banner, chosen));
        }
    }
    let newer = compile(sh, LIBRARY_KERNELS, "sm_80")?;
    files.insert(
        path(PTX_FOLDER, "sm80"),
        newer.file(&banner, |name| name.contains("bf16")),
    );
    Ok(files)
}

fn committed(sh: &Shell) -> Result<BTreeMap<PathBuf, String>> {
    let mut files = BTreeMap::new();
    for (_, folder) in KERNEL_CRATES {
        for path in sh.read_dir(sh.create_dir(folder)?)? {
            files.insert(
                path.strip_prefix(sh.current_dir())?.to_owned(),
                sh.read_file(&path)?,
            );
        }
    }
    Ok(files)
}

/// Rebuilds the PTX. A file that has not changed is left alone, so that cargo does not rebuild.
pub fn write(sh: &Shell) -> Result<()> {
    let (old, new) = (committed(sh)?, build(sh)?);
    for path in old.keys().filter(|path| !new.contains_key(*path)) {
        sh.remove_path(path)?;
    }
    for (path, text) in new
        .iter()
        .filter(|(path, text)| old.get(*path) != Some(text))
    {
        sh.write_file(path, text)?;
        println!("wrote {}", path.display());
    }
    Ok(())
}

/// Fails unless the committed PTX is what the source builds, and ptxas accepts it.
pub fn check(sh: &Shell) -> Result<()> {
    let old = committed(sh)?;
    let banner = old
        .values()
        .next()
        .and_then(|text| text.lines().next()?.strip_prefix(BANNER));
    let recorded = banner.context("there is no PTX: run `cargo xtask kernels`")?;
    // Another rustc writes other PTX, so ask rustup for the one that is recorded.
    let (release, current) = (tools::release(recorded)?, || {
        cmd!(sh, "rustc --version").read().ok()
    });
    let is_recorded = || current().as_deref() == Some(recorded);
    let _toolchain = (!is_recorded()).then(|| sh.push_env("RUSTUP_TOOLCHAIN", release));
    ensure!(
        is_recorded(),
        "the check needs {recorded}, which built the PTX"
    );

    let new = build(sh)?;
    let stale: Vec<_> = old
        .keys()
        .chain(new.keys())
        .filter(|path| old.get(*path) != new.get(*path))
        .collect();
    ensure!(
        stale.is_empty(),
        "{} is stale: run `cargo xtask kernels`",
        stale[0].display()
    );

    assemble(sh, &old)?;
    println!(
        "the {} PTX files are fresh, and ptxas accepts them",
        old.len()
    );
    Ok(())
}

/// Has ptxas assemble each file for each of [`GPUS`] that can run it, on every core.
fn assemble(sh: &Shell, files: &BTreeMap<PathBuf, String>) -> Result<()> {
    let (ptxas, root) = (tools::Cuda::install(sh)?.ptxas(), sh.current_dir());
    let jobs = files.iter().flat_map(|(path, text)| {
        let least = if text.contains(".target sm_80") {
            80
        } else {
            70
        };
        let gpus = GPUS.into_iter().filter(move |&gpu| gpu >= least);
        gpus.map(move |gpu| (path, format!("sm_{gpu}")))
    });
    jobs.par_bridge().try_for_each(|(path, gpu)| {
        let sh = Shell::new()?;
        sh.change_dir(&root);
        let scratch = sh.create_temp_dir()?;
        let cubin = scratch.path().join("check.cubin");
        let ptxas = cmd!(
            sh,
            "{ptxas} --gpu-name {gpu} --warning-as-error {path} --output-file {cubin}"
        );
        Ok(ptxas.quiet().run()?)
    })
}
