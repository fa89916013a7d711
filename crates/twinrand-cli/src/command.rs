//! The command line, which the binary and the Python package both run.

use std::ffi::OsString;
use std::io::{ErrorKind, Write, stderr};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Parser, Subcommand};
use twinrand::{Cuda, Device};

use crate::{check, generate, info};

/// cuRAND's and PyTorch's exact random numbers, on a GPU or on any CPU.
#[derive(Parser)]
#[command(name = "twinrand", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    place: DeviceOptions,
}

#[derive(Args)]
struct DeviceOptions {
    /// Where to run: cpu, cuda, cuda:N, or best for a GPU if there is one. All give the same bytes.
    #[arg(long, global = true, default_value = "cpu")]
    device: String,
    /// Which GPU `--device cuda` means [default: 0]
    #[arg(long, global = true, value_name = "ORDINAL")]
    gpu: Option<u32>,
    /// The most threads that the CPU uses. The bytes are the same for any number [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl DeviceOptions {
    fn open(&self) -> Result<Device> {
        let device = match (&self.device.trim().to_lowercase()[..], self.gpu) {
            ("cuda", Some(ordinal)) => Cuda::new(ordinal)?.into(),
            (name, None) => name.parse()?,
            (name, Some(_)) => bail!("--gpu goes with --device cuda, but the device is {name:?}"),
        };
        Ok(match (device, self.threads) {
            (Device::Cpu(cpu), Some(threads)) => cpu.with_threads(threads.get()).into(),
            (device, _) => device,
        })
    }
}

#[derive(Subcommand)]
enum Command {
    /// Print random numbers, or stream any number of them to a file.
    Gen(Box<generate::Options>),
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
fn run(Arguments { command, place }: &Arguments) -> Result<bool> {
    match command {
        Command::Gen(options) => generate::run(&place.open()?, options).map(|()| true),
        Command::Replay { file } => check::replay(file, &place.open()?),
        Command::Verify { files } => check::verify(files, &place.open()?),
        Command::Info => info::print().map(|()| true),
    }
}

/// The first argument is the program's name.
pub fn run_and_exit(arguments: impl IntoIterator<Item = OsString>) -> ! {
    let status = match run(&Arguments::parse_from(arguments)) {
        Ok(true) => 0,
        Ok(false) => 1,
        // The reader has all that it wants.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|io: &std::io::Error| io.kind() == ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => {
            let _ = writeln!(stderr(), "error: {error:#}");
            2
        }
    };
    std::process::exit(status)
}
