//! The binary, as a user runs it.

mod arguments;
mod case_files;
#[cfg(unix)]
mod destinations;
mod devices;
mod formats;
mod released_manual;
mod replay;
mod values;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const BINARY: &str = env!("CARGO_BIN_EXE_twinrand");

/// cuRAND's first eight XORWOW words for seed 42.
const CASE: &str = r#"{"id": "a", "api": "curand", "setup": {"generator": "xorwow", "seed": 42}, "calls": [{"op": "set_offset", "value": 0}, {"op": "bits", "dtype": "u32", "n": 8, "expect": {"sha256": "d80ebbe4837ad30b1ec489c4ef434a6145c9d74f300fff4d30d0a51f292fbfd7"}}]}"#;
const REPLAYED: &str = "a 1 d80ebbe4837ad30b1ec489c4ef434a6145c9d74f300fff4d30d0a51f292fbfd7\n";

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(arguments.split(' ')).current_dir(folder);
    command
}

/// The exit status, the output and the errors.
fn outcome(
    Output {
        status,
        stdout,
        stderr,
    }: Output,
) -> (i32, String, String) {
    (
        status.code().unwrap(),
        String::from_utf8(stdout).unwrap(),
        String::from_utf8(stderr).unwrap(),
    )
}

fn run(arguments: &str) -> (i32, String, String) {
    on_file(arguments, "")
}

fn on_file(arguments: &str, cases: impl AsRef<[u8]>) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("cases"), cases).unwrap();
    let result = outcome(command(folder.path(), arguments).output().unwrap());
    assert_eq!(
        fs::read_dir(folder.path()).unwrap().count(),
        1,
        "{arguments} left a file"
    );
    result
}

fn raw<T: bytemuck::Pod>(arguments: &str) -> Vec<T> {
    let output = command(Path::new("."), arguments)
        .args(["--format", "raw"])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    bytemuck::pod_collect_to_vec(&output.stdout)
}

/// Runs a shell script in which `$0` is the binary.
#[cfg(unix)]
fn shell(folder: &Path, script: &str) -> (i32, String, String) {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, BINARY]).current_dir(folder);
    outcome(shell.output().unwrap())
}
