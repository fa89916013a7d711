//! Compiling `core` for the GPU.
//!
//! cargo's own `-Zbuild-std` resolves all of the standard library's dependencies, and so fails offline and
//! with vendored sources. The two crates that a kernel needs have none.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{Error, TARGET, artifacts, output};

/// Builds a sysroot in `folder` from the source in `library`, with a `cargo build` that is set up for the GPU.
pub fn build(mut cargo: Command, library: &Path, folder: &Path) -> Result<PathBuf, Error> {
    // JSON's strings are TOML's too.
    let path = |name: &str| Value::from(library.join(name).to_string_lossy());
    let (core, builtins) = (path("core"), path("compiler-builtins/compiler-builtins"));
    let manifest = format!(
        "package = {{ name = 'sysroot', edition = '2024' }}
         lib.path = 'lib.rs'
         dependencies.core.path = {core}
         dependencies.compiler_builtins = {{ path = {builtins}, features = ['rustc-dep-of-std'] }}
         [workspace]"
    );
    put(&folder.join("Cargo.toml"), manifest.as_bytes())?;
    put(&folder.join("lib.rs"), b"#![feature(no_core)] #![no_core]")?;
    cargo.arg("--manifest-path").arg(folder.join("Cargo.toml"));
    let messages = output(cargo.args(["--offline", artifacts::MESSAGES]))?;

    // The libraries' names hold a hash of the compiler and the flags. With it in the sysroot's path, cargo
    // builds the kernels again when that changes.
    let libraries = ["core", "compiler_builtins"].map(|name| artifacts::files_of(&messages, name));
    let mut names = libraries
        .iter()
        .flatten()
        .filter_map(|file| file.file_stem());
    let sysroot = folder.join(names.next().unwrap_or_default());
    for file in libraries.iter().flatten() {
        let to = sysroot.join("lib/rustlib").join(TARGET).join("lib");
        let bytes = fs::read(file).map_err(Error::at(file))?;
        put(&to.join(file.file_name().unwrap_or_default()), &bytes)?;
    }
    Ok(sysroot)
}

/// Writes a file unless it has these bytes, since a new date would make cargo build again.
pub fn put(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(path)).map_err(Error::at(path))?;
    fs::write(path, bytes).map_err(Error::at(path))
}
