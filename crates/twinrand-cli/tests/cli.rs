//! The binary, as a user runs it.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use twinrand::curand::{Generator, Kind};
use twinrand::{Card, Cpu, torch};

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

fn on_file(arguments: &str, cases: &str) -> (i32, String, String) {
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

#[test]
fn gen_prints_curands_values() {
    assert_eq!(
        run("gen bits -n 2 --seed 1234").1,
        format!("{}\n{}\n", 0x2090_b348_u32, 0xda7c_f0ab_u32)
    );
    assert_eq!(
        run("gen poisson --rate 3 -n 4 -s 1234 -g xorwow").1,
        "5\n2\n3\n4\n"
    );
    assert_eq!(run("gen").1.lines().count(), 10);
    assert_eq!(run("gen -n 0"), (0, String::new(), String::new()));
}

#[test]
fn text_reads_back_as_the_same_bits() {
    let arguments = "gen log-normal --mean -3 --std 9 -n 1000";
    let read: Vec<u32> = run(arguments)
        .1
        .lines()
        .map(|line| line.parse::<f32>().unwrap().to_bits())
        .collect();
    assert_eq!(read, raw::<u32>(arguments));
}

#[test]
fn a_long_stream_is_one_fill() {
    const N: usize = (1 << 22) + 7001;
    let mut whole = vec![0.0f32; N];
    let same = |arguments: &str, whole: &[f32]| {
        assert!(
            raw::<u32>(&format!("gen normal -n {N} {arguments}")) == bytemuck::cast_slice(whole),
            "{arguments}"
        );
    };
    for kind in [Kind::Xorwow, Kind::Mtgp32] {
        Generator::new(Cpu::new(), kind)
            .unwrap()
            .normal(&mut whole, 0.0, 1.0)
            .unwrap();
        same(&format!("-g {kind}"), &whole);
    }
    let mut sobol = Generator::new(Cpu::new(), Kind::Sobol32).unwrap();
    sobol
        .set_dimensions(5)
        .and_then(|()| sobol.set_offset(9))
        .and_then(|()| sobol.normal(&mut whole, 0.0, 1.0))
        .unwrap();
    same("-g sobol32 --dimensions 5 --offset 9", &whole);
    torch::Generator::new(Cpu::new(), 3, Card::A100)
        .randn(&mut whole)
        .unwrap();
    same("-g torch --card A100 --seed 3", &whole);
}

#[test]
fn npy_files_hold_the_values() {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        command(folder.path(), "gen -n 999 --dtype f64 -o x.npy")
            .status()
            .unwrap()
            .success()
    );
    let file = npyz::NpyFile::new(fs::File::open(folder.path().join("x.npy")).unwrap()).unwrap();
    assert_eq!(file.shape(), [999]);
    assert_eq!(
        file.into_vec::<f64>().unwrap(),
        raw::<f64>("gen -n 999 --dtype f64")
    );
}

#[test]
fn bad_arguments_name_their_cause_and_write_nothing() {
    for (arguments, cause) in [
        (
            "gen -o x --ordering seeded",
            "philox has no seeded ordering",
        ),
        ("gen -o x --ordering dynamic", "no portable definition"),
        ("gen -o x normal --std nan", "finite"),
        ("gen -o x -g sobol32 --dimensions 3", "multiple"),
        ("gen -o x -g mt19937 --offset 1", "has no offset"),
        ("gen -o x -g torch", "--card"),
        ("gen -o x --card a100", "--card"),
        ("gen -o x --dtype u8", "f16, bf16, f32, f64"),
        ("gen -o x.npy --dtype bf16", "NumPy has no bf16"),
        ("gen -o x -n 18446744073709551615", "not in"),
        ("gen -o missing/x", "cannot write missing/x"),
        ("gen -o x --device cuda --gpu 99", "GPU"),
        ("replay missing", "cannot read missing"),
        ("verify cases", "has no cases"),
    ] {
        let (status, output, errors) = run(arguments);
        assert!(
            status == 2 && output.is_empty() && errors.contains(cause),
            "{arguments}: {errors}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let mut endless = command(Path::new("."), "gen -n 100000000000");
    let mut child = endless
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    assert_eq!(
        outcome(child.wait_with_output().unwrap()),
        (0, String::new(), String::new())
    );
}

#[cfg(unix)]
#[test]
fn a_failed_or_interrupted_write_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, files) = (folder.path().join("x.bin"), || {
        fs::read_dir(folder.path()).unwrap().flatten()
    });
    let untouched = || {
        assert_eq!(
            (fs::read_to_string(&path).unwrap(), files().count()),
            ("old".into(), 1)
        )
    };
    fs::write(&path, "old").unwrap();

    // A limit on file size fails a write as a full disk does.
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" gen -n 1000000 -o x.bin";
    let (status, _, errors) = outcome(
        Command::new("sh")
            .args(["-c", script, BINARY])
            .current_dir(&folder)
            .output()
            .unwrap(),
    );
    assert!(
        status == 2 && errors.contains("cannot write x.bin"),
        "{errors}"
    );
    untouched();

    let mut child = command(folder.path(), "gen -n 1000000000 -o x.bin --format text")
        .spawn()
        .unwrap();
    while !files().any(|file| file.metadata().unwrap().len() > 3) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
    untouched();
}

#[test]
fn replay_reads_no_expect() {
    let bare = CASE.replace(r#""expect": {"sha256""#, r#""expect": {"other""#);
    assert_eq!(
        on_file("replay cases --device cpu", &bare),
        (0, REPLAYED.into(), String::new())
    );
}

#[test]
fn replay_goes_on_after_what_it_cannot_run() {
    let cases = [
        CASE.replace("set_offset", "levitate"),
        CASE.replace("curand", "other"),
        CASE.replace("u32", "u64"),
        CASE.into(),
    ];
    let (status, output, errors) = on_file("replay cases", &cases.join("\n"));
    assert!(
        errors.contains(r#"op "levitate": there is no such op"#),
        "{errors}"
    );
    assert_eq!(
        (status, output),
        (
            1,
            format!("a 0 unsupported\na 0 unsupported\na 1 unsupported\n{REPLAYED}")
        )
    );
}

#[test]
fn verify_compares() {
    assert_eq!(
        on_file("verify cases", CASE),
        (0, "cases: 1 calls match, 0 do not\n".into(), String::new())
    );
    for (from, to, cause) in [
        ("d80e", "0000", "other bytes"),
        ("\"}}]", "\", \"offset\": 4}}]", "offset"),
        (
            "\"value\": 0",
            "\"value\": 0, \"expect\": {\"sha256\": \"\"}",
            "no output",
        ),
    ] {
        let (status, output, _) = on_file("verify cases", &CASE.replace(from, to));
        assert!(status == 1 && output.contains(cause), "{output}");
    }
}

#[cfg(unix)]
#[test]
fn verify_reads_a_pipe() {
    let script = "echo \"$1\" | \"$0\" verify /dev/stdin";
    let output = Command::new("sh")
        .args(["-c", script, BINARY, CASE])
        .output();
    assert_eq!(
        outcome(output.unwrap()).1,
        "/dev/stdin: 1 calls match, 0 do not\n"
    );
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let saved = format!("\u{FEFF}{CASE}\r\n\r\n  \r\n{CASE} \r\n\r\n");
    assert_eq!(on_file("replay cases", &saved).1, REPLAYED.repeat(2));
}

#[test]
fn a_malformed_file_is_refused_with_its_line() {
    for (bad, cause) in [
        (CASE[..50].to_owned(), "column"),
        (CASE.replace("42", "4.5"), "expected u64"),
        (CASE.replace("42", "null"), "`seed` is null"),
        (CASE.replace("42", "18446744073709551616"), "expected u64"),
        (CASE.replace("\"seed\"", "\"sead\""), "unknown field `sead`"),
        (CASE.replace("\"n\": 8, ", ""), "call 1: missing field `n`"),
        (
            CASE.replace("\"n\": 8", "\"n\": 99999999999999"),
            "past the limit",
        ),
        (CASE.replace("\"a\"", "\"a\\nb\""), "one word"),
        (
            format!("{{\"setup\": {{\"x\": {}", "[".repeat(100_000)),
            "recursion limit",
        ),
    ] {
        let (status, output, errors) = on_file("replay cases", &format!("{CASE}\n\n{bad}\n"));
        assert!(
            status == 2 && output.is_empty() && errors.contains("line 3") && errors.contains(cause),
            "{errors}"
        );
    }
}

#[test]
fn info_lists_back_ends_and_cards() {
    let (status, output, _) = run("info");
    assert!(
        status == 0
            && [&Cpu::new().isa().to_string(), "cuda", "a100"]
                .iter()
                .all(|part| output.contains(part)),
        "{output}"
    );
}

/// The driver's failures, from a stand-in that is loaded in front of it.
#[cfg(all(feature = "cuda", target_os = "linux"))]
#[test]
fn driver_failures_name_their_cause() {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("fake.so");
    let build = Command::new("rustc")
        .args([
            "--edition=2024",
            "--crate-type=cdylib",
            "tests/fake_driver/lib.rs",
            "-o",
        ])
        .arg(&library)
        .status();
    assert!(build.unwrap().success());
    for (fault, cause) in [
        ("no_gpu", "no NVIDIA GPU is available"),
        ("old_driver", "too old: it supports CUDA 10.2"),
        ("old_gpu", "compute capability 6.0"),
        ("no_memory", "out of memory"),
        ("other_context", "belongs to another CUDA context"),
        (
            "other_gpu",
            "the buffer is on GPU 1, but the generator runs on GPU 0",
        ),
        (
            "new_code",
            "cuModuleLoadData failed with an unnamed error (12345)",
        ),
    ] {
        let mut faulty = command(folder.path(), "gen --device cuda");
        let (status, output, errors) = outcome(
            faulty
                .env("LD_PRELOAD", &library)
                .env("FAULT", fault)
                .output()
                .unwrap(),
        );
        assert!(
            status == 2 && output.is_empty() && errors.contains(cause),
            "{fault}: {errors}"
        );
    }
}
