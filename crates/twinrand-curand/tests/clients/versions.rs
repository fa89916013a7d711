//! Which cuRAND the library takes itself to replace.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::linux::{EDGES, assert_lines_say};
use crate::program::{Library, Program, compile};

/// Whether a search would end at NVIDIA's library, whatever the program is.
pub fn system_has_curand() -> bool {
    let cache = std::fs::read("/etc/ld.so.cache").unwrap_or_default();
    String::from_utf8_lossy(&cache).contains("libcurand") || Path::new("/usr/local/cuda").exists()
}

/// A library that has nothing but a name and a version, in a folder of its own.
fn mock(name: &str, function: &str, version: u32) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(name);
    compile(|cc| {
        cc.args(["-shared", "-fPIC", "tests/clients/version_only.c"]);
        cc.arg(format!("-DFUNCTION={function}"))
            .arg(format!("-DVERSION={version}"));
        cc.arg(format!("-Wl,-soname,{name}")).arg("-o").arg(&file)
    });
    (folder, file)
}

fn mock_curand(version: u32) -> (TempDir, PathBuf) {
    mock("libcurand.so.10", "curandGetVersion", version)
}

pub fn it_has_the_version_of_the_curand_that_it_replaces() {
    let build = |flags: &[&OsStr]| Program::build_with(EDGES, &Library::ours(), flags);
    let assert_version = |program: &Program, variables: &[(&str, &Path)], version: u32| {
        let expected = (format!("{version} 0 passed\n"), String::new());
        assert_eq!(program.run(&["version"], variables), expected);
    };
    let (plain, keep) = (build(&[]), "-Wl,--no-as-needed".as_ref());
    let (folder, file) = mock_curand(10_307);
    let run_path = format!("-Wl,-rpath,{}", folder.path().display());
    let (_other_folder, other) = mock_curand(10_402);

    // Loaded after it, as when it is preloaded.
    let loaded = build(&[keep, file.as_ref(), run_path.as_ref()]);
    assert_version(&loaded, &[("TWINRAND_LIBCURAND", &other)], 10_307);
    assert_version(
        &loaded,
        &[("TWINRAND_CURAND_VERSION", "10.3.2.106".as_ref())],
        10_302,
    );
    // Hidden by it, on the program's run path or further along the library path.
    assert_version(&build(&[run_path.as_ref()]).install_ours(), &[], 10_307);
    let path = std::env::join_paths([Library::ours().folder(), folder.path()]).unwrap();
    assert_version(&plain, &[("LD_LIBRARY_PATH", path.as_ref())], 10_307);
    assert_version(&plain, &[("TWINRAND_LIBCURAND", &other)], 10_402);

    if !system_has_curand() {
        assert_version(&plain, &[], 10_400);
        for (runtime, curand) in [
            (11_070, 10_210),
            (11_080, 10_300),
            (12_080, 10_309),
            (13_020, 10_402),
        ] {
            let (_folder, file) = mock("libcudart.so", "cudaRuntimeGetVersion", runtime);
            assert_version(&plain, &[("LD_PRELOAD", &file)], curand);
        }
    }
}

pub fn unknown_versions_and_settings_are_refused() {
    let program = Program::build(EDGES, &Library::ours());
    let (_folder, newer) = mock_curand(10_406);
    for (name, value, printed, lines, cause) in [
        (
            "TWINRAND_LIBCURAND",
            newer.to_str().unwrap(),
            "10406 100",
            1,
            "cuRAND 10.4.6",
        ),
        (
            "TWINRAND_LIBCURAND",
            "/absent/libcurand.so",
            "0 203",
            3,
            "can be loaded",
        ),
        (
            "TWINRAND_CURAND_VERSION",
            "10.2.4",
            "10204 100",
            1,
            "10.2.9 to 10.4.5",
        ),
        (
            "TWINRAND_CURAND_VERSION",
            "12.8",
            "0 203",
            3,
            "such as 10.3.9",
        ),
        ("TWINRAND_HOST", "cuda", " 203", 1, "`gpu` or unset"),
    ] {
        let (text, errors) = program.run(&["version"], &[(name, value.as_ref())]);
        assert!(
            text.ends_with(&format!("{printed} passed\n")),
            "{value}: {text}"
        );
        assert_lines_say(&errors, lines, cause);
    }
}
