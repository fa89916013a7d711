//! The files that go into a build of kernels, and the one that comes out.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Error;

/// Each crate and GPU has its own, because cargo does not write it again while the crate is fresh.
pub fn ptx_name(kernel_crate: &Path, compute_capability: u32) -> String {
    let mut hasher = DefaultHasher::new();
    kernel_crate.hash(&mut hasher);
    format!("{:016x}-sm_{compute_capability}.ptx", hasher.finish())
}

/// The sources, manifests and lock files of the local crates, from cargo's JSON messages.
pub fn sources(messages: &str) -> Result<BTreeSet<PathBuf>, Error> {
    let mut sources = BTreeSet::new();
    let messages = messages.lines().map(serde_json::from_str::<Value>);
    for artifact in messages.flatten() {
        let text = |key: &str| artifact[key].as_str().unwrap_or_default();
        if text("reason") != "compiler-artifact" || !text("package_id").starts_with("path+") {
            continue;
        }
        let manifest = Path::new(text("manifest_path"));
        // The workspace's manifest and lock file are in one of the folders above.
        for folder in manifest.ancestors().skip(1) {
            let files = ["Cargo.toml", "Cargo.lock"].map(|name| folder.join(name));
            sources.extend(files.into_iter().filter(|file| file.exists()));
        }
        if artifact["target"]["crate_types"][0] == "staticlib" {
            let library = artifact["filenames"][0].as_str().unwrap_or_default();
            let rule = Path::new(library).with_extension("d");
            let rule = fs::read_to_string(&rule).map_err(Error::at(&rule))?;
            sources.extend(prerequisites(&rule));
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
