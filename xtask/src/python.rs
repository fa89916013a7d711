//! Building the Python package's wheel, and checking it in a fresh environment.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{dist, tools, wheel};

const CRATE: &str = "crates/twinrand-python";
const ENVIRONMENT: &str = "target/python";
const PYTHON: &str = "target/python/bin/python";

/// Makes an environment that has only the wheel and NumPy.
fn install(sh: &Shell) -> Result<()> {
    cmd!(sh, "python3 -m venv --clear {ENVIRONMENT}").run()?;
    let wheel = dist::build(sh)?;
    Ok(cmd!(sh, "{PYTHON} -m pip install --quiet {wheel}").run()?)
}

/// Writes the generators' methods from the library's operators.
pub fn write(sh: &Shell) -> Result<()> {
    install(sh)?;
    let methods = cmd!(sh, "{PYTHON} {CRATE}/write_methods.py").read()?;
    let path = format!("{CRATE}/python/twinrand/_methods.py");
    Ok(sh.write_file(path, methods + "\n")?)
}

pub fn check(sh: &Shell) -> Result<()> {
    let linters = tools::python(sh)?;
    cmd!(sh, "{linters}/ruff check {CRATE} scripts").run()?;
    cmd!(sh, "{linters}/ruff format --check {CRATE} scripts").run()?;
    cmd!(sh, "{linters}/mypy scripts").run()?;
    install(sh)?;
    // Before transformers is there, which mypy would take minutes to read.
    let sources = [
        "python",
        "examples",
        "benchmark.py",
        "build_backend.py",
        "write_methods.py",
    ];
    let sources = sources.map(|source| format!("{CRATE}/{source}"));
    cmd!(
        sh,
        "{linters}/mypy --python-executable {PYTHON} {sources...}"
    )
    .run()?;

    let pip = || cmd!(sh, "{PYTHON} -m pip install --quiet --no-compile -r");
    pip().arg(format!("{CRATE}/tests/requirements.txt")).run()?;
    let on_torch = format!("{CRATE}/tests/requirements-on-torch.txt");
    pip().args([&on_torch, "--no-deps"]).run()?;
    cmd!(sh, "{PYTHON} -m mypy.stubtest twinrand._native").run()?;
    let (cuda, headers) = (tools::Cuda::install(sh)?, tools::curand_headers(sh)?);
    let torch = wheel::install(sh, wheel::TESTED)?;
    // Without its bytecode, each of the tests' processes would compile PyTorch again.
    Ok(cmd!(sh, "{PYTHON} -m pytest --quiet")
        .env_remove("PYTHONDONTWRITEBYTECODE")
        .env("TWINRAND_CURAND_INCLUDE", headers)
        .env("TWINRAND_CURAND_LIB", cuda.curand_folder())
        .env("PYTHONPATH", &torch)
        .env("LD_LIBRARY_PATH", &torch)
        .run()?)
}
