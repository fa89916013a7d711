//! What a GPU machine without Rust needs to run the GPU tests and the benchmark.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use xshell::{Cmd, Shell, cmd};

use crate::{dist, libcurand, tools};

const FOLDER: &str = "target/gpu-test";

#[derive(Deserialize)]
struct Artifact {
    executable: PathBuf,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

/// Runs a build, and copies each of its programs to `folder`, with `suffix` after its name.
fn build_into(sh: &Shell, cargo: Cmd, folder: &Path, suffix: &str) -> Result<()> {
    let messages = cargo
        .arg("--message-format=json-render-diagnostics")
        .read()?;
    for line in messages.lines() {
        if let Ok(Artifact { executable, target }) = serde_json::from_str(line) {
            sh.copy_file(executable, folder.join(target.name + suffix))?;
        }
    }
    Ok(())
}

pub fn build(sh: &Shell) -> Result<PathBuf> {
    if sh.var_os("CUDA_LIBRARY_PATH").is_none() && !Path::new("/usr/local/cuda").exists() {
        sh.set_var("CUDA_LIBRARY_PATH", tools::Cuda::install(sh)?.stub());
    }
    sh.set_var("TWINRAND_RUST_SRC", tools::rust_source(sh)?);
    sh.remove_path(FOLDER)?;
    let folder = sh.create_dir(FOLDER)?;
    let targets = [
        "--bins",
        "--test=suite",
        "--test=cudarc_streams",
        "--example=cudarc",
        "--example=cudarc_curand",
    ];
    let features = "twinrand-tests/cuda,twinrand-tests/cudarc,twinrand-cli/cuda,twinrand-bench/cuda,twinrand-originals/cuda,option-pricing/cuda,option-pricing/cuda-dynamic,ising/gpu,ecosystem/cudarc";
    let linked = cmd!(
        sh,
        "cargo build --release --workspace --exclude xtask {targets...} --features {features}"
    );
    build_into(sh, linked, &folder, "")?;
    let dynamic = cmd!(sh, "cargo build --release --bins --test=suite");
    build_into(sh, dynamic, &folder, "-dynamic")?;
    for source in [
        "tests/cases",
        "tests/states",
        "tests/originals/kernels",
        "crates/twinrand-curand/clients",
        "scripts",
    ] {
        let to = sh.create_dir(
            folder.join(
                Path::new(source)
                    .file_name()
                    .context("a folder has a name")?,
            ),
        )?;
        for file in sh.read_dir(source)?.iter().filter(|path| path.is_file()) {
            sh.copy_file(file, &to)?;
        }
    }
    sh.copy_file("examples/ising/ising.cu", folder.join("kernels"))?;
    libcurand::install(sh, &folder.join("libcurand"))?;
    // The benchmark's peers import the package from beside them.
    let wheel = dist::build(sh)?;
    cmd!(sh, "python3 -m zipfile --extract {wheel} {folder}/scripts").run()?;
    sh.copy_file("xtask/gpu-test.sh", folder.join("run"))?;
    Ok(folder)
}
