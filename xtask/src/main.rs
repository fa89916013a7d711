//! twinrand's build tasks: `cargo xtask --help`.

mod fit_sfu;

use std::path::PathBuf;

use clap::Parser;

/// twinrand's build tasks.
#[derive(Parser)]
enum Task {
    /// Fits the special function unit's tables to dumps of a GPU's outputs.
    FitSfu {
        /// The folder with sin.f32, lg2.f32, ex2.f32, rcp.f32 and rsqrt.f32.
        dumps: PathBuf,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::FitSfu { dumps } => fit_sfu::run(&dumps),
    }
}
