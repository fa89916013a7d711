//! The files that `release/SHA256SUMS` lists: the last release's case files, states and examples.
//!
//! Other tests replay the case files, go on from each state and run the examples. That shows that they
//! still work only as long as nobody has edited them.

use std::path::Path;

use sha2::{Digest, Sha256};
use twinrand_cli::cases::Recording;

/// Each file, with its digest.
fn listed() -> impl Iterator<Item = (&'static Path, &'static str)> {
    include_str!("release/SHA256SUMS").lines().map(|line| {
        let (digest, path) = line.split_once("  ").unwrap();
        (Path::new(path), digest)
    })
}

#[test]
fn no_file_has_changed() {
    for (path, digest) in listed() {
        let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let found = hex::encode(Sha256::digest(bytes));
        assert_eq!(
            found, digest,
            "{path:?} is released: add a new file instead"
        );
    }
}

/// The suite does not even read the large ones, unless it is asked to.
#[test]
fn every_case_file_opens() {
    let files: Vec<_> = listed()
        .filter(|(path, _)| path.starts_with("cases"))
        .collect();
    assert!(!files.is_empty());
    for (path, _) in files {
        Recording::read(path).unwrap();
    }
}

#[test]
fn every_state_is_listed() {
    for entry in std::fs::read_dir("states").unwrap() {
        let path = entry.unwrap().path();
        assert!(listed().any(|(file, _)| file == path), "{path:?}");
    }
}
