//! twinrand's build tasks: `cargo xtask --help`.

mod book;
mod bundle;
mod ci;
mod cross;
mod dist;
mod example;
mod fit_sfu;
mod kernels;
mod kernels_on_cpu;
mod libcurand;
mod outside;
mod ptx;
mod python;
mod report;
mod tables;
mod tools;
mod wheel;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the kernels to the committed PTX files.
    Kernels {
        /// Write nothing: fail unless the committed PTX is fresh and ptxas accepts it.
        #[arg(long)]
        check: bool,
    },
    /// Run the suite's GPU tests on the CPU, through the kernels' own bodies.
    KernelsOnCpu {
        /// The tests to run, such as `gpu::lanes::`, in place of CI's.
        filter: Option<String>,
    },
    /// Copy an example out of the checkout, as the start of a program of your own.
    Example {
        /// Its folder in examples/.
        #[arg(value_parser = ["ising", "option-pricing"])]
        name: String,
        /// The folder to make.
        to: PathBuf,
    },
    /// Run everything that CI checks.
    Ci(ci::Ci),
    /// What `ci` starts for each step.
    #[command(hide = true)]
    CiStep {
        step: ci::Step,
    },
    /// Compare PyTorch's CPU generator with a PyTorch wheel, on new call sequences.
    TorchCpu {
        /// The wheel's version on PyPI.
        #[arg(default_value = wheel::TESTED)]
        version: String,
        /// For a new release: the version whose stream it should have. Their sources' differences are shown too.
        #[arg(long, value_name = "VERSION")]
        like: Option<String>,
    },
    /// Build the Python wheel, install it in a fresh environment, and run ruff, mypy and pytest.
    Python {
        /// Write the generators' methods from the library's operators instead.
        #[arg(long)]
        write: bool,
    },
    /// Build the Python package's source distribution, and from it a manylinux wheel, in target/dist.
    Dist,
    /// Build the manual in target/book, and check its links.
    Book,
    /// Install every crate and the wheel outside the checkout, from packages and from the last commit.
    Outside,
    /// Run the suite for aarch64. It needs qemu-user and gcc-aarch64-linux-gnu.
    Arm {
        /// Arguments for the suite.
        #[arg(last = true)]
        arguments: Vec<String>,
    },
    /// Build target/gpu-test, a folder that runs the GPU tests and the benchmark without Rust.
    GpuTest,
    /// Build the stand-in for libcurand, with its header and its pkg-config file.
    Libcurand {
        /// The folder that gets lib/ and include/.
        #[arg(default_value = "target/libcurand")]
        folder: PathBuf,
    },
    /// Write the stand-in's committed header from its source.
    Header,
    /// Run the benchmark, and write its tables and chart in docs/.
    Bench {
        /// Take the output of a run on another machine instead.
        #[arg(long, value_name = "JSON")]
        from: Option<PathBuf>,
    },
    Tables(tables::Tables),
    /// Fit the special function unit's tables to dumps from a GPU.
    FitSfu {
        /// The folder with sin.f32, lg2.f32, ex2.f32, rcp.f32 and rsqrt.f32.
        dumps: PathBuf,
    },
}

fn main() -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .parent()
            .expect("xtask is in the workspace"),
    );
    match Task::parse() {
        Task::Kernels { check: false } => kernels::write(&sh),
        Task::Kernels { check: true } => kernels::check(&sh),
        Task::KernelsOnCpu { filter } => kernels_on_cpu::test(&sh, filter.as_deref()),
        Task::Example { name, to } => {
            let root = sh.current_dir();
            let dependency = |krate: &str| format!("path = {:?}", root.join("crates").join(krate));
            example::copy(
                &sh,
                &root.join("examples").join(name),
                &std::path::absolute(to)?,
                &dependency,
            )
        }
        Task::Ci(ci) => ci.run(&sh),
        Task::CiStep { step } => step.run(&sh),
        Task::TorchCpu { version, like } => wheel::compare(&sh, &version, like.as_deref()),
        Task::Python { write: false } => python::check(&sh),
        Task::Python { write: true } => python::write(&sh),
        Task::Dist => dist::build(&sh).map(drop),
        Task::Book => book::build(&sh),
        Task::Outside => outside::check(&sh),
        Task::Arm { arguments } => cross::test_on_arm(&sh, &arguments),
        Task::GpuTest => {
            println!(
                "copy {} to a GPU machine, and start `run` in it",
                bundle::build(&sh)?.display()
            );
            Ok(())
        }
        Task::Libcurand { folder } => {
            let folder = std::path::absolute(folder)?;
            libcurand::install(&sh, &folder)?;
            println!("the stand-in for libcurand is in {}", folder.display());
            Ok(())
        }
        Task::Header => libcurand::write_header(&sh),
        Task::Bench { from: Some(json) } => report::write(&sh, &std::fs::read_to_string(json)?),
        Task::Bench { from: None } => {
            let run = bundle::build(&sh)?.join("run");
            report::write(&sh, &(cmd!(sh, "{run} bench").read()? + "\n"))
        }
        Task::Tables(tables) => tables.run(&sh.current_dir()),
        Task::FitSfu { dumps } => fit_sfu::run(&dumps),
    }
}
