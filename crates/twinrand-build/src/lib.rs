//! Compiles a crate of Rust kernels to PTX, with a stable Rust toolchain and without CUDA.
//!
//! The crate is a `no_std` library of `twinrand-kernel`'s `#[kernel]` functions. With this `build.rs`, each kernel
//! carries its PTX, and twinrand's `Backend::launch` can run it on a GPU. `examples/ising` has one.
//!
//! ```no_run
//! fn main() -> Result<(), twinrand_build::Error> {
//!     twinrand_build::Builder::new(".").embed()
//! }
//! ```
//!
//! [`Builder::build`] writes the PTX to a file instead, for cust or cudarc. It also takes a crate with a panic handler
//! and `extern "ptx-kernel"` functions of its own.
//!
//! rustc's GPU target needs the source of `core`. That is rustup's component `rust-src`, or else the
//! `library` folder of the same release's source, named by the variable `TWINRAND_RUST_SRC`.
//!
//! That target is itself unstable. So the kernels, and nothing else of your build, are compiled with
//! `RUSTC_BOOTSTRAP=1`, which gives a stable toolchain the features of a nightly one. A new Rust can therefore
//! break this crate.

mod artifacts;
mod calls;
mod error;
mod sysroot;

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use error::Error;

const TARGET: &str = "nvptx64-nvidia-cuda";
const RUST_SRC: &str = "TWINRAND_RUST_SRC";

/// How to compile one crate of kernels.
#[derive(Clone, Debug)]
pub struct Builder {
    kernel_crate: PathBuf,
    compute_capability: u32,
    target_dir: Option<PathBuf>,
    rust_src: Option<PathBuf>,
    rustc_wrapper: Option<PathBuf>,
    allows_panics: bool,
    /// In place of the default ones.
    features: Option<OsString>,
}

impl Builder {
    /// For the crate in this folder. In a build script, a relative path starts at the package.
    #[doc(alias = "CudaBuilder")]
    pub fn new(kernel_crate: impl Into<PathBuf>) -> Self {
        Self {
            kernel_crate: kernel_crate.into(),
            compute_capability: 70,
            target_dir: env::var_os("OUT_DIR").map(|out| Path::new(&out).join("target")),
            rust_src: env::var_os(RUST_SRC)
                .filter(|folder| !folder.is_empty())
                .map(PathBuf::from),
            rustc_wrapper: None,
            allows_panics: false,
            features: None,
        }
    }

    /// The oldest GPU to run on, such as 80 for `sm_80`. It is 70 unless set.
    #[must_use]
    pub fn compute_capability(mut self, capability: u32) -> Self {
        self.compute_capability = capability;
        self
    }

    /// Where cargo keeps its work: under `OUT_DIR` unless set. It cannot be the folder of a running build.
    #[must_use]
    pub fn target_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.target_dir = Some(folder.into());
        self
    }

    /// The `library` folder of Rust's source, in place of `TWINRAND_RUST_SRC` and rustup's.
    #[must_use]
    pub fn rust_src(mut self, library: impl Into<PathBuf>) -> Self {
        self.rust_src = Some(library.into());
        self
    }

    /// A program that cargo runs rustc through, in place of `RUSTC_WRAPPER`.
    #[must_use]
    pub fn rustc_wrapper(mut self, program: impl Into<PathBuf>) -> Self {
        self.rustc_wrapper = Some(program.into());
        self
    }

    /// Takes kernels that can panic, such as by an index into a slice. On a GPU a panic ends the kernel, with no
    /// message, and its whole context.
    #[must_use]
    pub fn allow_panics(mut self) -> Self {
        self.allows_panics = true;
        self
    }

    /// For the kernel crate's own build script: compiles it with the features that it has in this build, and gives the
    /// PTX to each of its `#[kernel]` functions.
    ///
    /// # Errors
    /// As [`build`](Self::build), and if the crate is another package.
    pub fn embed(&self) -> Result<(), Error> {
        const FILE: &str = "embedded.ptx";

        let out = env::var_os("OUT_DIR").ok_or(Error::NoOutDir)?;
        let package = env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
        if fs::canonicalize(package).ok() != fs::canonicalize(&self.kernel_crate).ok() {
            return Err(Error::NotOwnPackage);
        }
        let features = Some(env::var_os("CARGO_CFG_FEATURE").unwrap_or_default());
        Self {
            features,
            ..self.clone()
        }
        .build(FILE)?;
        println!(
            "cargo::rustc-env=TWINRAND_PTX={}",
            Path::new(&out).join(FILE).display()
        );
        Ok(())
    }

    /// For a build script: writes the PTX to `file` in `OUT_DIR`, and has cargo run the script again when
    /// the kernels change, or a crate that they depend on by path.
    ///
    /// # Errors
    /// As [`compile`](Self::compile), and outside a build script.
    pub fn build(&self, file: impl AsRef<Path>) -> Result<(), Error> {
        // A package that is its own kernel crate comes here again while it is compiled for the GPU.
        if env::var_os("TARGET").is_some_and(|target| target == TARGET) {
            println!("cargo::rerun-if-changed=build.rs");
            return Ok(());
        }
        let file = Path::new(&env::var_os("OUT_DIR").ok_or(Error::NoOutDir)?).join(file);
        let (ptx, messages) = self.run_cargo()?;
        println!("cargo::rerun-if-env-changed={RUST_SRC}");
        for source in artifacts::sources(&messages)? {
            println!("cargo::rerun-if-changed={}", source.display());
        }
        fs::write(&file, ptx).map_err(Error::at(&file))
    }

    /// The PTX, with one entry point for each kernel.
    ///
    /// # Errors
    /// If `rust-src` or the crate is missing, or the crate does not compile. If it has no kernel, or one
    /// that can panic, or one that calls a function that nothing defines.
    pub fn compile(&self) -> Result<String, Error> {
        Ok(self.run_cargo()?.0)
    }

    /// A cargo command on the kernels as they are compiled for the GPU, such as `clippy` or `check`.
    ///
    /// # Errors
    /// If `rust-src` or the crate is missing, if there is no [`target_dir`](Self::target_dir), or if
    /// `core`, which is compiled first, fails to.
    pub fn cargo(&self, subcommand: &str) -> Result<Command, Error> {
        let manifest = self.kernel_crate.join("Cargo.toml");
        fs::metadata(&manifest).map_err(Error::at(&manifest))?;
        let folder = self.absolute_target_dir()?;
        let mut flags = OsString::from("--sysroot=");
        let for_core = OsStr::new("-Zforce-unstable-if-unmarked\x1f-Awarnings");
        let for_core = self.for_gpu("build", for_core)?;
        flags.push(sysroot::build(
            for_core,
            &self.library()?,
            &folder.join("sysroot"),
        )?);

        // cargo gets a copy of the lock file, so that it writes nothing into the crate.
        let (lock_file, copy) = (self.lock_file(), folder.join("lock/Cargo.lock"));
        let locked = lock_file.and_then(|file| fs::read(file).ok());
        sysroot::put(&copy, &locked.unwrap_or_default())?;
        let on_crate = |subcommand| {
            let mut cargo = self.for_gpu(subcommand, &flags)?;
            cargo.arg("--manifest-path").arg(&manifest);
            cargo
                .arg("-Zlockfile-path")
                .env("CARGO_RESOLVER_LOCKFILE_PATH", &copy);
            Ok::<_, Error>(cargo)
        };
        // A build script is not told of `--offline`, so the network is used only if something is missing.
        let fetched = on_crate("fetch")?.arg("--offline").output();
        let mut cargo = on_crate(subcommand)?;
        if let Some(features) = &self.features {
            cargo
                .args(["--no-default-features", "--features"])
                .arg(features);
        }
        cargo.args(
            fetched
                .is_ok_and(|it| it.status.success())
                .then_some("--offline"),
        );
        Ok(cargo)
    }

    /// The nearest lock file above the kernels. If it is only the outer package's, it still has the versions
    /// that were fetched or vendored.
    fn lock_file(&self) -> Option<PathBuf> {
        let folder = fs::canonicalize(&self.kernel_crate).ok()?;
        let mut files = folder.ancestors().map(|folder| folder.join("Cargo.lock"));
        files.find(|file| file.exists())
    }

    /// A cargo command that compiles for the GPU, with further flags for rustc.
    fn for_gpu(&self, subcommand: &str, more_flags: &OsStr) -> Result<Command, Error> {
        let target_dir = self.absolute_target_dir()?;
        // Two kernels with the same code must stay two entry points.
        let mut flags = OsString::from(format!(
            "-Ctarget-cpu=sm_{}\x1f-Zmerge-functions=disabled\x1f",
            self.compute_capability
        ));
        flags.push(more_flags);
        let mut cargo = tool("CARGO", "cargo");
        cargo
            .args([subcommand, "--quiet", "--target", TARGET])
            .args(if subcommand == "fetch" {
                &[][..]
            } else {
                &["--lib", "--release"]
            })
            // The outer build has locked its own folders.
            .env("CARGO_TARGET_DIR", &target_dir)
            .env("CARGO_BUILD_BUILD_DIR", &target_dir)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", flags)
            .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")
            .env("CARGO_PROFILE_RELEASE_LTO", "fat")
            .env("CARGO_PROFILE_RELEASE_PANIC", "abort")
            .env("CARGO_PROFILE_RELEASE_DEBUG", "false")
            .envs(self.rustc_wrapper.iter().map(|it| ("RUSTC_WRAPPER", it)))
            // An outer `cargo clippy` would otherwise stand in for the compiler.
            .env_remove("RUSTC_WORKSPACE_WRAPPER");
        for (name, _) in env::vars_os() {
            // The outer package's features and target are not those of the kernels' build scripts.
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_FEATURE_") || text.starts_with("CARGO_CFG_") {
                cargo.env_remove(name);
            }
        }
        Ok(cargo)
    }

    /// The checked PTX, and cargo's messages about what it built.
    fn run_cargo(&self) -> Result<(String, String), Error> {
        fs::metadata(&self.kernel_crate).map_err(Error::at(&self.kernel_crate))?;
        let arguments = [
            "--crate-type=staticlib",
            artifacts::MESSAGES,
            "--",
            "--emit=asm",
        ];
        let messages = output(self.cargo("rustc")?.args(arguments))?;
        let ptx = artifacts::ptx(&messages)?;
        calls::check(&ptx, self.allows_panics)?;
        Ok((ptx, messages))
    }

    fn absolute_target_dir(&self) -> Result<PathBuf, Error> {
        let folder = self.target_dir.as_ref().ok_or(Error::NoOutDir)?;
        std::path::absolute(folder).map_err(Error::at(folder))
    }

    /// The folder with the source of `core`.
    fn library(&self) -> Result<PathBuf, Error> {
        let library = match &self.rust_src {
            Some(library) => std::path::absolute(library).map_err(Error::at(library))?,
            None => {
                let sysroot = output(tool("RUSTC", "rustc").args(["--print", "sysroot"]))?;
                Path::new(sysroot.trim_end()).join("lib/rustlib/src/rust/library")
            }
        };
        if library.join("core/Cargo.toml").exists() {
            Ok(library)
        } else {
            Err(Error::NoRustSrc { tried: library })
        }
    }
}

/// The program that cargo names in this variable, so that the kernels get the outer build's toolchain.
fn tool(variable: &str, otherwise: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or_else(|| otherwise.into()))
}

/// What a command prints. Its diagnostics go straight to the user.
fn output(command: &mut Command) -> Result<String, Error> {
    let program = PathBuf::from(command.get_program());
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.map_err(Error::at(&program))?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(Error::Failed { program })
    }
}
