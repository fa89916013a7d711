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
#[cfg(all(feature = "cuda", target_os = "linux"))]
#[test]
fn driver_failures_name_their_cause() {
    use std::process::Command;

    use crate::{command, outcome};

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
