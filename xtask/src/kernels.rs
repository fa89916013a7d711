//! Building the kernels to PTX, and checking the committed PTX.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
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
const BANNER: &str = "// Built by `cargo xtask kernels` with ";

/// The compiler on the PATH, with the source that `-Zbuild-std` needs.
pub struct Compiler<'a> {
    sh: &'a Shell,
    version: String,
    source: PathBuf,
}

impl<'a> Compiler<'a> {
    pub fn find(sh: &'a Shell) -> Result<Self> {
        let version = cmd!(sh, "rustc --version").read()?;
        let release = version
            .split(' ')
            .nth(1)
            .context("rustc printed no version")?;
        Ok(Self {
            sh,
            source: tools::rust_source(sh, release)?,
            version,
        })
    }

    fn target_folder(&self, gpu: &str) -> PathBuf {
        self.sh.current_dir().join("target").join(gpu)
    }

    /// A cargo command on a kernel crate. Each GPU has its own target folder, so both stay built.
    fn cargo(&self, command: &str, krate: &str, gpu: &str) -> Cmd<'a> {
        let folder = self.target_folder(gpu);
        cmd!(
            self.sh,
            "cargo {command} --quiet --lib --release --manifest-path {krate}/Cargo.toml"
        )
        .args([
            "--target",
            "nvptx64-nvidia-cuda",
            "-Zbuild-std=core",
            "--target-dir",
        ])
        .arg(folder)
        .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")
        .env("CARGO_PROFILE_RELEASE_LTO", "fat")
        .env("CARGO_PROFILE_RELEASE_PANIC", "abort")
        .env("RUSTC_BOOTSTRAP", "1")
        .env(
            "RUSTFLAGS",
            format!("-Ctarget-cpu={gpu} -Zmerge-functions=disabled"),
        )
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", &self.source)
        .quiet()
    }

    pub fn clippy(&self) -> Result<()> {
        for (krate, _) in KERNEL_CRATES {
            cmd!(
                self.sh,
                "cargo fmt --check --manifest-path {krate}/Cargo.toml"
            )
            .run()?;
            self.cargo("clippy", krate, "sm_70")
                .args(["--", "--deny", "warnings"])
                .run()?;
        }
        Ok(())
    }

    fn compile(&self, krate: &str, gpu: &str) -> Result<Module> {
        let ptx = self
            .target_folder(gpu)
            .join(krate.replace('/', "-"))
            .with_extension("ptx");
        let emit = format!("--emit=asm={}", ptx.display());
        self.cargo("rustc", krate, gpu)
            .args(["--crate-type", "staticlib", "--", &emit])
            .run()?;
        let module = Module::parse(&self.sh.read_file(&ptx)?);
        let checked =
            module.and_then(|module| module.check(krate == LIBRARY_KERNELS).map(|()| module));
        checked.with_context(|| format!("in {}", ptx.display()))
    }

    /// Every PTX file, by its path.
    fn build(&self) -> Result<BTreeMap<PathBuf, String>> {
        let banner = format!("{BANNER}{}", self.version);
        let path = |folder: &str, name: &str| Path::new(folder).join(name).with_extension("ptx");
        let mut files = BTreeMap::new();
        for (krate, folder) in KERNEL_CRATES {
            let module = self.compile(krate, "sm_70")?;
            for family in module.families() {
                let chosen = |name: &str| name.split('_').next() == Some(family);
                files.insert(path(folder, family), module.file(&banner, chosen));
            }
        }
        let newer = self.compile(LIBRARY_KERNELS, "sm_80")?;
        files.insert(
            path(PTX_FOLDER, "sm80"),
            newer.file(&banner, |name| name.contains("bf16")),
        );
        Ok(files)
    }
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
    let (old, new) = (committed(sh)?, Compiler::find(sh)?.build()?);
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
    let release = recorded
        .split(' ')
        .nth(1)
        .context("the PTX names no rustc version")?;
    let other = cmd!(sh, "rustc --version").read()? != recorded;
    let _toolchain = other.then(|| sh.push_env("RUSTUP_TOOLCHAIN", release));
    let compiler = Compiler::find(sh)?;
    ensure!(
        compiler.version == recorded,
        "the check needs {recorded}, which built the PTX"
    );

    let new = compiler.build()?;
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

    let (ptxas, scratch) = (tools::Cuda::install(sh)?.ptxas(), sh.create_temp_dir()?);
    let cubin = scratch.path().join("check.cubin");
    for path in old.keys() {
        cmd!(
            sh,
            "{ptxas} --gpu-name sm_90 --warning-as-error {path} --output-file {cubin}"
        )
        .quiet()
        .run()?;
    }
    println!(
        "the {} PTX files are fresh, and ptxas accepts them",
        old.len()
    );
    Ok(())
}
