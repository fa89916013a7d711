//! `info`, and what a driver's failures look like.

use twinrand::Cpu;

use crate::run;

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
#[cfg(all(any(feature = "cuda", feature = "cuda-dynamic"), target_os = "linux"))]
#[test]
fn driver_failures_name_their_cause() {
    use std::process::Command;

    use crate::{command, outcome};

    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("libcuda.so.1");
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
    let (variable, path) = if cfg!(feature = "cuda") {
        ("LD_PRELOAD", library.as_path())
    } else {
        ("LD_LIBRARY_PATH", folder.path())
    };
    for (fault, cause) in [
        ("short_allocation", "its allocation ends after 8"),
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
                .env(variable, path)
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

#[cfg(all(feature = "cuda-dynamic", not(feature = "cuda"), target_os = "linux"))]
#[test]
fn a_driver_that_cannot_be_loaded_stops_only_the_gpu() {
    use crate::{command, outcome};

    // The loader stops at this file, so the machine's own driver, if it has one, is not reached.
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libcuda.so.1"), "").unwrap();
    let run_without_driver = |arguments| {
        let mut command = command(folder.path(), arguments);
        outcome(
            command
                .env("LD_LIBRARY_PATH", folder.path())
                .output()
                .unwrap(),
        )
    };
    let (status, _, errors) = run_without_driver("gen --device cuda");
    assert!(
        status == 2 && errors.contains("no NVIDIA driver") && errors.contains("libcuda.so.1"),
        "{errors}"
    );
    assert_eq!(run_without_driver("gen --device cpu"), run("gen"));
}

/// Runs a fill that is long enough for threads after each of some lines of shell.
#[cfg(target_os = "linux")]
fn assert_the_same_values_after(setups: impl IntoIterator<Item = String>) {
    let (_, expected, _) = run("gen -n 100000");
    for setup in setups {
        // Printing a backtrace with no memory left can hang.
        let script = format!(
            r#"unset RUST_BACKTRACE; {setup}; RAYON_NUM_THREADS=64 exec "$0" gen -n 100000"#
        );
        let (status, values, errors) = crate::shell(std::path::Path::new("."), &script);
        assert_eq!((status, errors.as_str()), (0, ""), "after {setup}");
        assert!(values == expected, "other values after {setup}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn threads_that_cannot_start_are_done_without() {
    assert_the_same_values_after([format!("export RUST_MIN_STACK={}", 1_u64 << 60)]);
}

#[cfg(target_os = "linux")]
#[test]
fn threads_that_would_use_up_the_address_space_are_done_without() {
    // The limits span one thread's stack, so that some leave next to nothing after the last that fits.
    let limits = (100_000..102_048).step_by(64);
    assert_the_same_values_after(limits.map(|limit| format!("ulimit -v {limit}")));
}
