//! PyTorch's wheels: running them without a GPU, and comparing them with our streams.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::tools;

/// The release that the tests run.
pub const TESTED: &str = "2.11.0";
/// The last patch of each release.
const RELEASES: &[&str] = &[
    "2.1.2", "2.2.2", "2.3.1", "2.4.1", "2.5.1", "2.6.0", "2.7.1", "2.8.0", "2.9.1", "2.10.0",
    "2.11.0", "2.12.1", "2.13.0", "2.14.1", "2.15.0", "2.16.0",
];

/// The wheel's files that say how either generator draws.
const DEFINITIONS: [&str; 9] = [
    "include/ATen/core/DistributionsHelper.h",
    "include/ATen/core/MT19937RNGEngine.h",
    "include/ATen/core/TransformationHelper.h",
    "include/ATen/native/DistributionTemplates.h",
    "include/ATen/native/Distributions.h",
    "include/ATen/native/cpu/DistributionTemplates.h",
    "include/ATen/native/cuda/DistributionTemplates.h",
    "include/ATen/native/cuda/Randperm.cuh",
    "nn/init.py",
];

/// A folder for both `PYTHONPATH` and `LD_LIBRARY_PATH`, in which `import torch` works.
///
/// PyPI has only the CUDA build for Linux. It links gigabytes of GPU libraries, of which a run on the CPU calls
/// only the runtime and the profiler's.
pub fn install(sh: &Shell, version: &str) -> Result<PathBuf> {
    let name = format!("torch-{version}");
    let _lock = tools::lock(sh, &name)?;
    let folder = tools::folder(sh, &name);
    if folder.join("installed").exists() {
        return Ok(folder);
    }
    sh.remove_path(&folder)?;
    let pip = |packages: &[&str], to: &Path| {
        cmd!(
            sh,
            "python3 -m pip install --quiet --no-deps --no-compile --target {to} {packages...}"
        )
        .run()
    };
    pip(
        &[&format!("torch=={version}"), "typing-extensions"],
        &folder,
    )?;
    let mut libraries = sh.read_dir(folder.join("torch/lib"))?;
    libraries.retain(|file| file.extension().is_some_and(|it| it == "so"));
    let libraries = &libraries[..];
    let headers = cmd!(sh, "readelf --dynamic {libraries...}")
        .quiet()
        .read()?;
    let is_nvidias = |name: &&str| {
        ["libcu", "libnv", "libnccl"]
            .iter()
            .any(|it| name.starts_with(it))
    };
    let mut missing: BTreeSet<_> = headers.split(['[', ']']).filter(is_nvidias).collect();

    let runtime = folder.join("runtime");
    if missing.contains("libcudart.so.12") {
        pip(
            &["nvidia-cuda-runtime-cu12", "nvidia-cuda-cupti-cu12"],
            &runtime,
        )?;
    } else {
        pip(&["nvidia-cuda-runtime", "nvidia-cuda-cupti"], &runtime)?;
    }
    for package in sh.read_dir(runtime.join("nvidia"))? {
        for file in sh.read_dir(package.join("lib")).unwrap_or_default() {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if missing.remove(&*name) {
                sh.hard_link(&file, folder.join(&*name))?;
            }
        }
    }
    // Without a driver, PyTorch must find none.
    missing.remove("libcuda.so.1");
    let stub = build_stub(sh, &folder, libraries)?;
    for name in missing {
        sh.hard_link(&stub, folder.join(name))?;
    }
    sh.write_file(folder.join("installed"), "")?;
    Ok(folder)
}

/// A library that has every symbol which `libraries` want from the unused ones, under its version.
fn build_stub(sh: &Shell, folder: &Path, libraries: &[PathBuf]) -> Result<PathBuf> {
    let wanted = cmd!(sh, "nm --dynamic --undefined-only {libraries...}")
        .quiet()
        .read()?;
    let is_unused = |symbol: &&str| {
        ["cu", "nv", "nccl"].iter().any(|it| symbol.starts_with(it))
            && !["@libcudart", "@libcupti"]
                .iter()
                .any(|it| symbol.contains(it))
    };
    let (mut source, mut versions) = (String::new(), BTreeMap::<_, String>::new());
    for symbol in BTreeSet::from_iter(wanted.split_whitespace().filter(is_unused)) {
        let (name, version) = symbol.split_once('@').unwrap_or((symbol, "UNVERSIONED"));
        source += &format!("void {name}(void) {{ __builtin_trap(); }}\n");
        *versions.entry(version).or_default() += &format!("{name};");
    }
    let script = versions
        .iter()
        .map(|(version, names)| format!("{version} {{ {names} }};\n"));
    let _folder = sh.push_dir(folder);
    sh.write_file("stub.map", String::from_iter(script))?;
    cmd!(
        sh,
        "cc -shared -fPIC -Wl,--version-script=stub.map -o stub.so -x c -"
    )
    .stdin(source)
    .quiet()
    .run()?;
    Ok(folder.join("stub.so"))
}

/// Records new cases from a wheel, with and without its vector kernels, and verifies them. Their names hold
/// the seed that makes them again. With `like`, they are held to that other release's stream.
pub fn compare(sh: &Shell, version: &str, like: Option<&str>) -> Result<()> {
    let (folder, release) = (install(sh, version)?, like.unwrap_or(version));
    if let Some(like) = like {
        let other = install(sh, like)?;
        for file in DEFINITIONS {
            cmd!(
                sh,
                "git --no-pager diff --no-index -w {other}/torch/{file} {folder}/torch/{file}"
            )
            .ignore_status()
            .quiet()
            .run()?;
        }
    }
    let (file, mut cases) = (format!("target/torch-cpu-{version}.jsonl"), String::new());
    for capability in ["avx2", "default"] {
        for choice in ["--changes", "--cases=100"] {
            // The warning is that NumPy is missing.
            cases += &cmd!(
                sh,
                "python3 -B -W ignore scripts/record_torch_cpu.py {choice} --release={release}"
            )
            .env("PYTHONPATH", &folder)
            .env("LD_LIBRARY_PATH", &folder)
            .env("ATEN_CPU_CAPABILITY", capability)
            .read()?;
            cases.push('\n');
        }
    }
    sh.write_file(&file, cases)?;
    // This builds the binary too. `cargo build` would compile the library again, for other features.
    cmd!(sh, "cargo test --workspace --no-run --quiet").run()?;
    let verdict = cmd!(sh, "target/debug/twinrand verify {file}").run();
    ensure!(
        verdict.is_ok(),
        "PyTorch {version} is not our {release}: see docs/testing.md"
    );
    Ok(())
}

/// Each wheel takes 2 GB, so it is removed once it has passed.
pub fn compare_other_releases(sh: &Shell) -> Result<()> {
    for version in RELEASES.iter().filter(|&&version| version != TESTED) {
        let folder = install(sh, version)?;
        compare(sh, version, None)?;
        sh.remove_path(folder)?;
    }
    Ok(())
}
