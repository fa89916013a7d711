//! The commands that the released manual shows.

use std::fs;

use crate::{CASE, command, outcome};

#[test]
fn every_command_runs() {
    let manual = fs::read_to_string("../../tests/release/manual.md").unwrap();
    let starts = ["twinrand ", "cargo run --release -p twinrand-cli -- "];
    let commands: Vec<_> = manual
        .lines()
        .filter_map(|line| starts.iter().find_map(|start| line.strip_prefix(start)))
        .collect();
    assert_eq!(commands.len(), 11);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("fresh.jsonl"), CASE).unwrap();
    for line in commands {
        let arguments = line.split('#').next().unwrap().trim();
        // The whole would be 40 GB.
        let arguments = arguments.replace("-n 1e10", "-n 1e10 --window :1000");
        let (status, output, errors) =
            outcome(command(folder.path(), &arguments).output().unwrap());
        assert_eq!(status, 0, "{line}: {errors}");
        let written = match arguments.split_once(" -o ") {
            Some((_, file)) => fs::read(folder.path().join(file)).unwrap(),
            None => output.into_bytes(),
        };
        assert!(!written.is_empty(), "{line}");
    }
}
