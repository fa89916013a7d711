//! The tools that the tasks need beyond cargo. What is missing comes from conda-forge, into `target/`.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const CUDA_PACKAGES: [&str; 3] = [
    "cuda-driver-dev=13.0",
    "cuda-nvcc-tools=13.0",
    "libcurand=10.4.0.35",
];

/// Where the tool of this name is installed.
pub fn folder(sh: &Shell, name: &str) -> PathBuf {
    let root = env::var_os("TWINRAND_TOOLS")
        .map_or_else(|| sh.current_dir().join("target/tools"), PathBuf::from);
    root.join(name)
}

/// Waits until no other task is using this installer, and keeps the others out while the file is open.
pub fn lock(sh: &Shell, installer: &str) -> Result<File> {
    let file = File::create(sh.create_dir(folder(sh, "locks"))?.join(installer))?;
    file.lock()?;
    Ok(file)
}

/// A conda environment with these packages, installed on first use.
fn conda(sh: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let _lock = lock(sh, "micromamba")?;
    let prefix = folder(sh, name);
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
            self.curand_folder(),
        ])?)
    }

    pub fn curand_folder(&self) -> PathBuf {
        self.0.join("targets/x86_64-linux/lib")
    }
}

/// The folder of cuRAND's header, and of the CUDA headers that it includes.
pub fn curand_headers(sh: &Shell) -> Result<PathBuf> {
    // Their dependencies are the libraries, which `Cuda` has.
    let packages = [
        "--no-deps",
        "libcurand-dev=10.4.0.35",
        "cuda-cudart-dev_linux-64=13.0",
        "cuda-crt-dev_linux-64=13.0",
    ];
    Ok(conda(sh, "curand-header", &packages)?.join("targets/x86_64-linux/include"))
}

/// The folder of `ruff` and `mypy`.
pub fn python(sh: &Shell) -> Result<PathBuf> {
    Ok(conda(sh, "python", &["ruff", "mypy"])?.join("bin"))
}

/// The folder of a Python that builds and audits wheels.
pub fn python_builders(sh: &Shell) -> Result<PathBuf> {
    let packages = ["python=3.12", "python-build", "auditwheel", "patchelf"];
    Ok(conda(sh, "builders", &packages)?.join("bin"))
}

/// A sysroot with glibc 2.28.
pub fn old_glibc(sh: &Shell) -> Result<PathBuf> {
    Ok(conda(sh, "glibc", &["sysroot_linux-64=2.28"])?.join("x86_64-conda-linux-gnu/sysroot"))
}

/// The folder of `mdbook` and `lychee`.
pub fn book(sh: &Shell) -> Result<PathBuf> {
    Ok(conda(sh, "book", &["mdbook=0.5", "lychee"])?.join("bin"))
}

/// The number in what `rustc --version` prints.
pub fn release(version: &str) -> Result<&str> {
    version
        .split(' ')
        .nth(1)
        .with_context(|| format!("{version:?} is no rustc version"))
}

/// The `library` folder of Rust's source: `TWINRAND_RUST_SRC`, or rustup's `rust-src`, or else conda-forge's.
pub fn rust_source(sh: &Shell) -> Result<PathBuf> {
    const LIBRARY: &str = "lib/rustlib/src/rust/library";
    if let Some(library) = env::var_os("TWINRAND_RUST_SRC") {
        return Ok(library.into());
    }
    let of_rustup = Path::new(&cmd!(sh, "rustc --print sysroot").read()?).join(LIBRARY);
    if of_rustup.exists() {
        return Ok(of_rustup);
    }
    let package = format!(
        "rust-src={}",
        release(&cmd!(sh, "rustc --version").read()?)?
    );
    let prefix =
        conda(sh, "rust-src", &[&package]).context("run `rustup component add rust-src`")?;
    Ok(prefix.join(LIBRARY))
}
