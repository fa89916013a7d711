//! Installing every crate and the wheel outside the checkout, from packages and from a git URL.
//!
//! Only `cargo xtask ci --all` has the time for it. Everything is built unoptimised, since only the main job of each is run.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::{example, tools};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES: [&str; 8] = [
    "twinrand-core",
    "twinrand-kernel-macros",
    "twinrand-kernel",
    "twinrand",
    "twinrand-cli",
    "twinrand-curand",
    "twinrand-build",
    "twinrand-candle",
];
/// The first two words of cuRAND's Philox for seed 1234.
const WORDS: &str = "546353992 3665621163";
const UNOPTIMISED: &str = "[profile.dev]
debug = false
incremental = false
package = { twinrand.opt-level = 0, twinrand-core.opt-level = 0, twinrand-cli.opt-level = 0 }
";

/// Where a user gets twinrand from.
enum Source {
    /// The folder of the unpacked crates and of Python's source distribution.
    Packages(PathBuf),
    Git(String),
}

impl Source {
    fn packages(sh: &Shell, folder: &Path) -> Result<Self> {
        let into = sh.create_dir(folder.join("packages"))?;
        for name in CRATES {
            // A lock file would need the other crates to be in a registry already.
            let flags = [
                "--quiet",
                "--no-verify",
                "--exclude-lockfile",
                "--allow-dirty",
            ];
            cmd!(sh, "cargo package {flags...} --manifest-path crates/{name}/Cargo.toml --target-dir {into}").run()?;
            cmd!(
                sh,
                "tar -xzf {into}/package/{name}-{VERSION}.crate -C {into}"
            )
            .run()?;
        }
        let python = environment(sh, &folder.join("maturin"))?;
        cmd!(sh, "{python} -m pip install --quiet maturin").run()?;
        cmd!(sh, "{python} -m maturin sdist --out {into}").run()?;
        Ok(Self::Packages(into))
    }

    fn git(sh: &Shell, folder: &Path) -> Result<Self> {
        cmd!(sh, "git clone --quiet --bare . {folder}/twinrand.git").run()?;
        Ok(Self::Git(format!(
            "file://{}/twinrand.git",
            folder.display()
        )))
    }

    /// The key and the value that name a crate in `Cargo.toml`.
    fn location(&self, name: &str) -> (&str, String) {
        match self {
            Self::Packages(folder) => ("path", format!("{}/{name}-{VERSION}", folder.display())),
            Self::Git(url) => ("git", url.clone()),
        }
    }

    fn dependency(&self, name: &str) -> String {
        let (key, value) = self.location(name);
        format!("{key} = {value:?}")
    }

    /// Packages ask a registry for each other, so cargo is sent to their folders instead.
    fn cargo_config(&self) -> String {
        let patches = CRATES.map(|name| format!("{name} = {{ {} }}\n", self.dependency(name)));
        match self {
            Self::Packages(_) => format!("{UNOPTIMISED}[patch.crates-io]\n{}", patches.concat()),
            Self::Git(_) => UNOPTIMISED.into(),
        }
    }
}

pub fn check(sh: &Shell) -> Result<()> {
    let root = sh.current_dir();
    sh.set_var("TWINRAND_RUST_SRC", tools::rust_source(sh)?);
    sh.set_var("CARGO_TARGET_DIR", root.join("target/candle"));
    cmd!(
        sh,
        "cargo publish --dry-run --workspace --allow-dirty --registry crates-io"
    )
    .run()?;
    for source in [Source::packages, Source::git] {
        let scratch = sh.create_temp_dir()?;
        let source = source(sh, scratch.path())?;
        let _outside = sh.push_dir(scratch.path());
        sh.write_file("config.toml", source.cargo_config())?;
        for install in [libraries, kernel, binary, wheel] {
            install(sh, &root, &source)?;
        }
    }
    println!("every crate and the wheel install and run, from packages and from git");
    Ok(())
}

fn expect(what: &str, printed: &str, expected: &str) -> Result<()> {
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    ensure!(
        words == expected,
        "{what} printed {printed:?}, not {expected:?}"
    );
    Ok(())
}

/// The Rust libraries in one program, and the C library in another.
fn libraries(sh: &Shell, root: &Path, source: &Source) -> Result<()> {
    let names = [
        "twinrand",
        "twinrand-core",
        "twinrand-curand",
        "twinrand-candle",
    ];
    let ours = names.map(|name| format!("{name} = {{ {} }}\n", source.dependency(name)));
    let head = "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\ncandle-core = '0.11'\n";
    sh.write_file("user/Cargo.toml", head.to_owned() + &ours.concat())?;
    sh.copy_file(
        root.join("tests/outside/main.rs"),
        sh.create_dir("user/src")?,
    )?;
    let packages = ["--package=user", "--package=twinrand-curand"];
    let printed = cmd!(
        sh,
        "cargo build --config config.toml --manifest-path user/Cargo.toml {packages...}"
    )
    .read_stderr()?;
    ensure!(
        printed.contains("built unoptimised"),
        "a debug build has no warning: {printed}"
    );
    let built = root.join("target/candle/debug");
    let normals = "0.3367 0.1288 0.2345";
    expect(
        "Rust",
        &cmd!(sh, "{built}/user").read()?,
        &format!("{WORDS} 546353992 {normals}"),
    )?;

    let include = match source {
        Source::Packages(_) => source.location("twinrand-curand").1 + "/include",
        Source::Git(url) => {
            cmd!(sh, "git clone --quiet {url} clone").run()?;
            "clone/crates/twinrand-curand/include".into()
        }
    };
    cmd!(
        sh,
        "cc {root}/tests/outside/main.c -I{include} -L{built} -ltwinrand_curand -o c"
    )
    .run()?;
    let program = sh.current_dir().join("c");
    expect(
        "C",
        &cmd!(sh, "{program}").env("LD_LIBRARY_PATH", built).read()?,
        WORDS,
    )
}

/// Copies of the examples with kernels, in which only the paths of twinrand's crates are changed.
fn kernel(sh: &Shell, root: &Path, source: &Source) -> Result<()> {
    let run = |name: &str, arguments: &[&str]| -> Result<String> {
        let (from, to) = (
            root.join("examples").join(name),
            sh.current_dir().join(name),
        );
        example::copy(sh, &from, &to, &|krate| source.dependency(krate))?;
        // The build script's own cargo does not get our `--config`.
        sh.write_file(to.join(".cargo/config.toml"), source.cargo_config())?;
        Ok(cmd!(
            sh,
            "cargo run --config config.toml --manifest-path {to}/Cargo.toml {arguments...}"
        )
        .read()?)
    };
    let printed = run("option-pricing", &["--features=cuda-dynamic"])?;
    let has_run = printed.starts_with("CPU: 8.0607") && printed.contains("GPU");
    ensure!(has_run, "the example printed {printed:?}");
    let recorded = sh.read_file(root.join("examples/ising/tests/original.txt"))?;
    let printed = run("ising", &["--features=gpu", "32", "5"])?;
    ensure!(
        recorded.contains(&format!("32 5 {printed}\n")),
        "the example printed {printed:?}"
    );
    Ok(())
}

fn binary(sh: &Shell, _: &Path, source: &Source) -> Result<()> {
    let (key, value) = source.location("twinrand-cli");
    let folder = sh.current_dir();
    cmd!(sh, "cargo install --debug --config {folder}/config.toml --root {folder} --{key} {value} twinrand-cli").run()?;
    let command = cmd!(
        sh,
        "{folder}/bin/twinrand gen bits -g philox --seed 1234 -n 2"
    );
    expect("the binary", &command.read()?, WORDS)
}

fn wheel(sh: &Shell, _: &Path, source: &Source) -> Result<()> {
    let requirement = match source {
        Source::Packages(folder) => format!("{}/twinrand-{VERSION}.tar.gz", folder.display()),
        Source::Git(url) => format!("git+{url}"),
    };
    // The source distribution holds its crates, and needs no patches.
    sh.write_file("plain.toml", UNOPTIMISED)?;
    let folder = sh.current_dir();
    let python = environment(sh, &folder.join("python"))?;
    let arguments = format!("--profile dev --config {}/plain.toml", folder.display());
    cmd!(
        sh,
        "{python} -m pip install --quiet --no-cache-dir --no-compile {requirement}"
    )
    .env("MATURIN_PEP517_ARGS", arguments)
    .run()?;
    let program = "import twinrand; print(*twinrand.Curand('philox', seed=1234).bits(2))";
    expect("Python", &cmd!(sh, "{python} -c {program}").read()?, WORDS)
}

/// The interpreter of a new virtual environment.
fn environment(sh: &Shell, folder: &Path) -> Result<PathBuf> {
    cmd!(sh, "python3 -m venv {folder}").run()?;
    Ok(folder.join("bin/python"))
}
