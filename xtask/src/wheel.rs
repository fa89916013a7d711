//! Comparing PyTorch's CPU stream with PyTorch itself, on call sequences that are new in each run.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools;

/// PyPI has only the CUDA build for Linux. These are the parts of it that run without a GPU.
const PACKAGES: [&str; 4] = [
    "torch==2.11.0",
    "typing-extensions==4.16.0",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-cupti==13.0.85",
];

/// PyTorch links these gigabytes of GPU libraries, and calls none of them on a CPU.
const UNUSED_LIBRARIES: [&str; 10] = [
    "libcublas.so.13",
    "libcublasLt.so.13",
    "libcudnn.so.9",
    "libcufft.so.12",
    "libcufile.so.0",
    "libcurand.so.10",
    "libcusparse.so.12",
    "libcusparseLt.so.0",
    "libnccl.so.2",
    "libnvshmem_host.so.3",
];

/// An empty library can stand in for an unused one only if symbols are bound at their first call.
const BIND_LAZILY: &str = "import os, sys\nsys.setdlopenflags(os.RTLD_LAZY)\n";

/// A folder for both `PYTHONPATH` and `LD_LIBRARY_PATH`, in which `import torch` works.
pub fn install(sh: &Shell) -> Result<PathBuf> {
    let folder = tools::folder(sh, "torch");
    let done = folder.join("installed");
    if sh.read_file(&done).ok() != Some(PACKAGES.join(" ")) {
        sh.remove_path(&folder)?;
        cmd!(
            sh,
            "python3 -m pip install --quiet --no-deps --no-compile --target {folder} {PACKAGES...}"
        )
        .run()?;
        for library in UNUSED_LIBRARIES {
            cmd!(sh, "cc -shared -x c /dev/null -o {folder}/{library}")
                .quiet()
                .run()?;
        }
        sh.write_file(folder.join("sitecustomize.py"), BIND_LAZILY)?;
        sh.write_file(done, PACKAGES.join(" "))?;
    }
    Ok(folder)
}

/// Records new cases from the wheel, and verifies them. Their names hold the seed that makes them again.
pub fn compare(sh: &Shell) -> Result<()> {
    let (folder, cases) = (install(sh)?, "target/torch-cpu-fresh.jsonl");
    // The warning is that NumPy is missing.
    let recorded = cmd!(sh, "python3 -B -W ignore scripts/record_torch_cpu.py")
        .env("PYTHONPATH", &folder)
        .env("LD_LIBRARY_PATH", &folder)
        .read()?;
    sh.write_file(cases, recorded)?;
    // This builds the binary too. `cargo build` would compile the library again, for other features.
    cmd!(sh, "cargo test --workspace --no-run --quiet").run()?;
    Ok(cmd!(sh, "target/debug/twinrand verify {cases}").run()?)
}
