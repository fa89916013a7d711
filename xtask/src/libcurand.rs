//! The stand-in for libcurand: its header, and the folder that it is installed from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use xshell::{Shell, cmd};

const PACKAGE: &str = "crates/twinrand-curand";
const HEADER: &str = "crates/twinrand-curand/include/curand.h";
const LIBRARY: &str = "libtwinrand_curand.so";
/// The cargo command that builds the library for use.
const RELEASE: &[&str] = &["build", "--release", "--package", "twinrand-curand"];

const PKG_CONFIG: &str = concat!(
    "prefix=${pcfiledir}/../..

Name: twinrand-curand
Description: cuRAND's C functions and its bytes, from twinrand
Version: ",
    env!("CARGO_PKG_VERSION"),
    "
Cflags: -I${prefix}/include
Libs: -L${prefix}/lib -ltwinrand_curand
"
);

#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

fn header(sh: &Shell) -> Result<Vec<u8>> {
    let package = sh.current_dir().join(PACKAGE);
    let config =
        cbindgen::Config::from_file(package.join("cbindgen.toml")).map_err(anyhow::Error::msg)?;
    let builder = cbindgen::Builder::new().with_config(config);
    let mut text = Vec::new();
    builder
        .with_src(package.join("src/lib.rs"))
        .generate()?
        .write(&mut text);
    Ok(text)
}

pub fn write_header(sh: &Shell) -> Result<()> {
    Ok(sh.write_file(HEADER, header(sh)?)?)
}

pub fn install(sh: &Shell, folder: &Path) -> Result<()> {
    lay_out(sh, RELEASE, folder)
}

/// The library goes in twice, because the copy with cuRAND's soname could not be linked by its own name, and
/// when preloaded it would hide NVIDIA's, which has the scramble.
fn lay_out(sh: &Shell, cargo: &[&str], folder: &Path) -> Result<()> {
    let lib = sh.create_dir(folder.join("lib"))?;
    let as_libcurand = ["--features", "twinrand-curand/as-libcurand"];
    for (name, features) in [("libcurand.so.10", &as_libcurand[..]), (LIBRARY, &[])] {
        let format = "--message-format=json-render-diagnostics";
        let messages = cmd!(sh, "cargo {cargo...} {features...} {format}").read()?;
        let artifacts = messages
            .lines()
            .filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
        let built = artifacts
            .flat_map(|it| it.filenames)
            .find(|file| file.ends_with(LIBRARY));
        // Writing over the old file would crash the programs that are running from it.
        sh.remove_path(lib.join(name))?;
        sh.copy_file(
            built.context("the stand-in is built only for Linux")?,
            lib.join(name),
        )?;
    }
    cmd!(sh, "ln -sf libcurand.so.10 {lib}/libcurand.so")
        .quiet()
        .run()?;
    sh.write_file(folder.join("include/curand.h"), sh.read_file(HEADER)?)?;
    Ok(sh.write_file(lib.join("pkgconfig/twinrand-curand.pc"), PKG_CONFIG)?)
}

/// Checks that the header is fresh, and that a program can be built from the folder in both ways. It takes the
/// library that `cargo test --workspace` has built.
pub fn check(sh: &Shell) -> Result<()> {
    ensure!(
        sh.read_binary_file(HEADER)? == header(sh)?,
        "{HEADER} is stale: run `cargo xtask header`"
    );
    let temporary = sh.create_temp_dir()?;
    let folder = temporary.path();
    lay_out(sh, &["test", "--workspace", "--no-run"], folder)?;

    let pkg_config = cmd!(
        sh,
        "pkg-config --cflags --libs {folder}/lib/pkgconfig/twinrand-curand.pc"
    )
    .read()?;
    let by_curands_name = pkg_config.replace("-ltwinrand_curand", "-lcurand");
    let recording = sh.read_file(format!("{PACKAGE}/tests/recorded/calls-h100.txt"))?;
    for (flags, needed) in [(pkg_config, LIBRARY), (by_curands_name, "libcurand.so.10")] {
        let flags = flags.split_whitespace();
        cmd!(
            sh,
            "cc {PACKAGE}/clients/calls.c {flags...} -o {folder}/calls"
        )
        .run()?;
        let dynamic = cmd!(sh, "readelf --dynamic {folder}/calls").read()?;
        ensure!(
            dynamic.contains(&format!("[{needed}]")),
            "the program does not need {needed}"
        );
        let calls = cmd!(sh, "{folder}/calls philox")
            .env("LD_LIBRARY_PATH", folder.join("lib"))
            .env("TWINRAND_HOST", "gpu");
        let printed = calls.read()?;
        ensure!(
            !printed.is_empty() && recording.contains(&printed),
            "{needed} differs from cuRAND"
        );
    }
    Ok(())
}
