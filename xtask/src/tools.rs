//! The tools that the tasks need beyond cargo. What is missing comes from conda-forge, into `target/`.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const CUDA_PACKAGES: [&str; 3] = [
    "cuda-driver-dev=13.0",
    "cuda-nvcc-tools=13.0",
    "libcurand=10.4.0.35",
];

/// A conda environment with these packages, installed on first use.
fn conda(sh: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let root = env::var_os("TWINRAND_TOOLS")
        .map_or_else(|| sh.current_dir().join("target/tools"), PathBuf::from);
    let prefix = root.join(name);
    let done = prefix.join("installed");
    if sh.read_file(&done).ok() != Some(packages.join(" ")) {
        cmd!(sh, "micromamba create --yes --quiet --prefix {prefix} --override-channels --channel conda-forge {packages...}")
            .run()
            .with_context(|| format!("installing {} needs micromamba on the PATH", packages.join(", ")))?;
        sh.write_file(done, packages.join(" "))?;
    }
    Ok(prefix)
}

/// CUDA's assembler, a stub of its driver to link against, and cuRAND.
pub struct Cuda(PathBuf);

impl Cuda {
    pub fn install(sh: &Shell) -> Result<Self> {
        let prefix = conda(sh, "cuda", &CUDA_PACKAGES)?;
        // cust looks for `lib64/libcuda.so`, and a program linked with it for `libcuda.so.1`.
        for name in ["libcuda.so", "libcuda.so.1"] {
            let stub = prefix.join("stub/lib64").join(name);
            if !stub.exists() {
                sh.create_dir(prefix.join("stub/lib64"))?;
                sh.copy_file(prefix.join("lib/stubs/libcuda.so"), stub)?;
            }
        }
        Ok(Self(prefix))
    }

    pub fn ptxas(&self) -> PathBuf {
        self.0.join("bin/ptxas")
    }

    /// The value of `CUDA_LIBRARY_PATH` that lets cust link.
    pub fn stub(&self) -> PathBuf {
        self.0.join("stub")
    }

    /// The value of `LD_LIBRARY_PATH` that finds cuRAND, and the stub in place of a driver.
    pub fn library_path(&self) -> Result<OsString> {
        Ok(env::join_paths([
            self.0.join("stub/lib64"),
            self.0.join("targets/x86_64-linux/lib"),
        ])?)
    }
}

/// The folder of `ruff` and `mypy`.
pub fn python(sh: &Shell) -> Result<PathBuf> {
    Ok(conda(sh, "python", &["ruff", "mypy"])?.join("bin"))
}

/// The standard library's source: rustup's `rust-src` if it is there, or else conda-forge's.
pub fn rust_source(sh: &Shell, release: &str) -> Result<PathBuf> {
    let library = Path::new("lib/rustlib/src/rust/library");
    let own = Path::new(&cmd!(sh, "rustc --print sysroot").read()?).join(library);
    if own.exists() {
        return Ok(own);
    }
    let prefix = conda(sh, "rust-src", &[&format!("rust-src={release}")]);
    Ok(prefix
        .context("run `rustup component add rust-src`")?
        .join(library))
}
