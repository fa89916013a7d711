//! The files that go into a build of kernels, and the one that comes out.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Error;

/// The flag that makes cargo print the messages that are read here.
pub const MESSAGES: &str = "--message-format=json-render-diagnostics";

fn artifacts(messages: &str) -> impl Iterator<Item = Value> {
    let messages = messages.lines().flat_map(serde_json::from_str::<Value>);
    messages.filter(|message| message["reason"] == "compiler-artifact")
}

fn files(artifact: Value) -> Vec<PathBuf> {
    serde_json::from_value(artifact["filenames"].clone()).unwrap_or_default()
}

/// What the crate of this name was compiled to.
pub fn files_of(messages: &str, name: &str) -> Vec<PathBuf> {
    let named = artifacts(messages).filter(|artifact| artifact["target"]["name"] == name);
    named.flat_map(files).collect()
}

/// The kernels' static library, which is only a by-product.
fn static_library(messages: &str) -> PathBuf {
    let is_static = |artifact: &Value| artifact["target"]["crate_types"][0] == "staticlib";
    let library = artifacts(messages).filter(is_static).last();
    library
        .and_then(|library| files(library).into_iter().next())
        .unwrap_or_default()
}

/// The PTX. rustc cannot be given a path for it that has a comma, so it lies in `deps`, under a hash that no
/// message tells. The static library there has the same hash, and the bytes of the one that is told.
pub fn ptx(messages: &str) -> Result<String, Error> {
    let library = static_library(messages);
    let bytes = fs::read(&library).map_err(Error::at(&library))?;
    let folder = library.with_file_name("deps");
    let entries = fs::read_dir(&folder).map_err(Error::at(&folder))?;
    let is_own =
        |name: &str| fs::read(folder.join(format!("lib{name}.a"))).is_ok_and(|it| it == bytes);
    let mut names = entries
        .flatten()
        .flat_map(|entry| entry.file_name().into_string());
    let name = names.find(|name| name.strip_suffix(".s").is_some_and(is_own));
    let file = folder.join(name.unwrap_or_else(|| "*.s".into()));
    fs::read_to_string(&file).map_err(Error::at(&file))
}

/// The sources, manifests and lock files of the local crates, from cargo's JSON messages.
pub fn sources(messages: &str) -> Result<BTreeSet<PathBuf>, Error> {
    let rule = static_library(messages).with_extension("d");
    let rule = fs::read_to_string(&rule).map_err(Error::at(&rule))?;
    let mut sources = BTreeSet::from_iter(prerequisites(&rule));
    for artifact in artifacts(messages) {
        let text = |key: &str| artifact[key].as_str().unwrap_or_default();
        if text("package_id").starts_with("path+") {
            // The workspace's manifest and lock file are in one of the folders above.
            for folder in Path::new(text("manifest_path")).ancestors().skip(1) {
                let files = ["Cargo.toml", "Cargo.lock"].map(|name| folder.join(name));
                sources.extend(files.into_iter().filter(|file| file.exists()));
            }
        }
    }
    Ok(sources)
}

/// The files after the colon of a Makefile's rule, in which cargo escapes only spaces.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule = rule.replace("\\ ", "\0");
    let files = rule.split_ascii_whitespace().skip(1);
    files.map(|file| file.replace('\0', " ").into()).collect()
}
