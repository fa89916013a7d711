//! Every case file in `cases/`, on every back end.

use std::path::Path;

use twinrand::Device;
use twinrand_cli::cases::Recording;
use twinrand_tests::harness::{Needs, Suite};

pub fn register(suite: &mut Suite) {
    let mut files: Vec<_> = std::fs::read_dir("cases")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    assert!(!files.is_empty(), "there are no case files");
    for path in files {
        let stem = path.file_stem().unwrap().to_string_lossy();
        let needs = match &*stem {
            stem if stem.starts_with("large") || stem == "torch-cpu-long" => Needs::Time,
            stem if stem.contains("scrambled") => Needs::Libcurand,
            _ => Needs::Nothing,
        };
        let (name, copy) = (format!("recordings::{stem}"), path.clone());
        suite.on_every_cpu(&name, needs, move |cpu| matches(&copy, cpu));
        suite.on_gpu(&name, needs, move |gpu| matches(&path, gpu));
    }
}

fn matches(path: &Path, backend: Device) {
    let tally = Recording::read(path).unwrap().verify(&backend);
    let first: Vec<_> = tally
        .findings
        .iter()
        .take(10)
        .map(ToString::to_string)
        .collect();
    assert!(
        first.is_empty(),
        "{} calls differ:\n{}",
        tally.findings.len(),
        first.join("\n")
    );
    assert!(tally.matched > 0);
}
