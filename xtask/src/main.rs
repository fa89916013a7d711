//! twinrand's build tasks: `cargo xtask --help`.

mod fit_sfu;
mod kernels;
mod ptx;
mod tables;
mod tools;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the kernels to the committed PTX files.
    Kernels {
        /// Write nothing: fail unless the committed PTX is fresh and ptxas accepts it.
        #[arg(long)]
        check: bool,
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
        Task::Tables(tables) => tables.run(&sh.current_dir()),
        Task::FitSfu { dumps } => fit_sfu::run(&dumps),
    }
}
