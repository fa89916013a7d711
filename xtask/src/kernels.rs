//! Building the kernels to PTX, and checking the committed PTX.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use twinrand_build::Builder;
use xshell::{Shell, cmd};

use crate::ptx::Module;
use crate::tools;

const LIBRARY_KERNELS: &str = "gpu-kernels";
const PTX_FOLDER: &str = "crates/twinrand/ptx";
/// The crates that hold kernels, and the folder that each one's PTX goes to.
const KERNEL_CRATES: [(&str, &str); 2] = [
    (LIBRARY_KERNELS, PTX_FOLDER),
    ("tests/kernels", "tests/ptx"),
];
/// Their build scripts make their PTX.
const EXAMPLES: [&str; 2] = ["examples/option-pricing", "examples/ising/kernels"];
/// The oldest GPU that ptxas still knows, the one that is tested, and the newest.
const GPUS: [u32; 3] = [75, 90, 120];
const BANNER: &str = "// Built by `cargo xtask kernels` with ";

/// Each GPU has its own target folder, so both stay built.
fn builder(sh: &Shell, krate: &str, gpu: u32) -> Result<Builder> {
    let root = sh.current_dir();
    Ok(Builder::new(root.join(krate))
        .compute_capability(gpu)
        .target_dir(root.join(format!("target/sm_{gpu}")))
        .rustc_wrapper(root.join("xtask/rustc-anywhere.sh"))
        .rust_src(tools::rust_source(sh)?))
}

pub fn lint(sh: &Shell) -> Result<()> {
    for krate in KERNEL_CRATES
        .map(|(krate, _)| krate)
        .iter()
        .chain(&EXAMPLES)
    {
        cmd!(sh, "cargo fmt --check --manifest-path {krate}/Cargo.toml").run()?;
        let mut clippy = builder(sh, krate, 70)?.cargo("clippy")?;
        let status = clippy.args(["--", "--deny", "warnings"]).status()?;
        ensure!(status.success(), "clippy has refused {krate}");
    }
    let manifest = format!("--manifest-path={LIBRARY_KERNELS}/Cargo.toml");
    cmd!(
        sh,
        "cargo clippy --quiet {manifest} --target-dir target/on-cpu/lints -- --deny warnings"
    )
    .run()?;
    Ok(())
}

fn compile(sh: &Shell, krate: &str, gpu: u32) -> Result<Module> {
    let checked = || -> Result<Module> {
        let module = Module::parse(&builder(sh, krate, gpu)?.compile()?)?;
        module.check(krate == LIBRARY_KERNELS)?;
        Ok(module)
    };
    checked().with_context(|| format!("building {krate} into target/sm_{gpu}"))
}

/// Every PTX file, by its path.
fn build(sh: &Shell) -> Result<BTreeMap<PathBuf, String>> {
    let banner = format!("{BANNER}{}", cmd!(sh, "rustc --version").read()?);
    let path = |folder: &str, name: &str| Path::new(folder).join(name).with_extension("ptx");
    let mut files = BTreeMap::new();
    for (krate, folder) in KERNEL_CRATES {
        let module = compile(sh, krate, 70)?;
        for family in module.families() {
            let chosen = |name: &str| name.split('_').next() == Some(family);
            files.insert(path(folder, family), module.file(&banner, chosen));
        }
    }
    let newer = compile(sh, LIBRARY_KERNELS, 80)?;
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

/// The library's kernels.
pub fn names(sh: &Shell) -> Result<BTreeSet<String>> {
    let files = committed(sh)?;
    let files = files
        .iter()
        .filter(|(path, _)| path.starts_with(PTX_FOLDER));
    let markers = files.flat_map(|(_, text)| {
        text.lines()
            .filter_map(|line| line.strip_prefix("// kernel "))
    });
    Ok(markers.map(String::from).collect())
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
    let is_recorded = || {
        cmd!(sh, "rustc --version")
            .read()
            .is_ok_and(|it| it == recorded)
    };
    if !is_recorded() {
        let _toolchain = sh.push_env("RUSTUP_TOOLCHAIN", tools::release(recorded)?);
        ensure!(
            is_recorded(),
            "the check needs {recorded}, which built the PTX"
        );
        return Ok(cmd!(sh, "cargo xtask kernels --check").run()?);
    }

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
