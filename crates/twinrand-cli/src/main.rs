//! The `twinrand` binary.

mod check;
mod generate;
mod info;

use std::io::{ErrorKind, Write, stderr};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use twinrand::{Backend, Cpu, Cuda};

/// cuRAND's and PyTorch's exact random numbers, on a GPU or on any CPU.
#[derive(Parser)]
#[command(name = "twinrand", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Where to run. Both give the same bytes, and neither falls back to the other.
    #[arg(long, global = true, value_enum, default_value_t = Device::Cpu)]
    device: Device,
    /// Which GPU `--device cuda` means.
    #[arg(long, global = true, default_value_t = 0, value_name = "ORDINAL")]
    gpu: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Device {
    Cpu,
    Cuda,
}

#[derive(Subcommand)]
enum Command {
    /// Print random numbers, or stream any number of them to a file.
    Gen(generate::Options),
    /// Run a case file, and print the SHA-256 of each call's output.
    Replay { file: PathBuf },
    /// Run case files, and compare each call's output with the recorded one.
    Verify {
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Show the back ends, instruction sets and cards.
    Info,
}

/// Whether everything that was asked for worked.
fn run<B: Backend>(
    command: &Command,
    backend: impl FnOnce() -> twinrand::Result<B>,
) -> Result<bool> {
    match command {
        Command::Gen(options) => generate::run(&backend()?, options).map(|()| true),
        Command::Replay { file } => check::replay(file, backend()?),
        Command::Verify { files } => check::verify(files, backend()?),
        Command::Info => info::print().map(|()| true),
    }
}

fn main() -> ExitCode {
    let Arguments {
        command,
        device,
        gpu,
    } = Arguments::parse();
    let result = match device {
        Device::Cpu => run(&command, || Ok(Cpu::new())),
        Device::Cuda => run(&command, || Cuda::new(gpu)),
    };
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        // The reader has all that it wants.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|io: &std::io::Error| io.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(stderr(), "error: {error:#}");
            ExitCode::from(2)
        }
    }
}
