//! The arguments of `gen`.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand, ValueEnum};
use twinrand::Card;
use twinrand::curand::{Kind, Ordering};

/// What a `Window` takes.
const MOST_VALUES: u64 = 1 << 48;

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    pub distribution: Option<Distribution>,
    /// How many values, up to 2^48.
    #[arg(short = 'n', long, global = true, default_value_t = 10, value_parser = clap::value_parser!(u64).range(..=MOST_VALUES))]
    pub count: u64,
    #[arg(short, long, global = true, default_value = "philox", help = Source::names())]
    pub generator: Source,
    /// [default: 0]
    #[arg(short, long, global = true)]
    pub seed: Option<u64>,
    /// The generator's offset, as the original counts it.
    #[arg(long, global = true)]
    pub offset: Option<u64>,
    /// f16, bf16, f32, f64, or an integer type [default: the distribution's usual one]
    #[arg(long, global = true)]
    pub dtype: Option<String>,
    /// For cuRAND's generators: default, best, legacy or seeded; for Sobol: default or interleaved.
    #[arg(long, global = true)]
    pub ordering: Option<Ordering>,
    /// For Sobol: 1 to 20000. The count must be a multiple of it.
    #[arg(long, global = true)]
    pub dimensions: Option<u32>,
    /// For torch: the GPU whose stream to give. A name from `twinrand info`, or SMs and
    /// threads per SM, as in 132x2048.
    #[arg(long, global = true)]
    pub card: Option<Card>,
    /// Write to this file, which appears only when it is whole.
    #[arg(short, long, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// [default: npy for FILE.npy, raw for FILE.bin or FILE.raw, otherwise text]
    #[arg(long, global = true)]
    pub format: Option<Format>,
}

#[derive(Clone, Copy, Subcommand)]
#[command(
    subcommand_value_name = "DISTRIBUTION",
    subcommand_help_heading = "Distributions"
)]
pub enum Distribution {
    /// The default. In (0, 1] from cuRAND's generators; torch takes bounds.
    #[command(allow_negative_numbers = true)]
    Uniform {
        #[arg(long, default_value_t = 0.0)]
        low: f64,
        #[arg(long, default_value_t = 1.0)]
        high: f64,
    },
    /// Normal values.
    Normal(Moments),
    /// The exponential of a normal.
    LogNormal(Moments),
    /// The words of one of cuRAND's generators.
    Bits,
    /// Poisson counts, from cuRAND's generators.
    Poisson(Rate),
    /// From torch.
    Exponential(Rate),
    /// From torch.
    #[command(allow_negative_numbers = true)]
    Cauchy {
        #[arg(long, default_value_t = 0.0)]
        median: f64,
        #[arg(long, default_value_t = 1.0)]
        sigma: f64,
    },
    /// From torch.
    Geometric(Probability),
    /// From torch.
    Bernoulli(Probability),
    /// Integers from LOW up to, but not including, HIGH, from torch.
    #[command(allow_negative_numbers = true)]
    Randint {
        #[arg(long, default_value_t = 0)]
        low: i64,
        #[arg(long)]
        high: i64,
    },
}

#[derive(Clone, Copy, Args)]
#[command(allow_negative_numbers = true)]
pub struct Moments {
    #[arg(long, default_value_t = 0.0)]
    pub mean: f64,
    #[arg(long, default_value_t = 1.0)]
    pub std: f64,
}

#[derive(Clone, Copy, Args)]
#[command(allow_negative_numbers = true)]
pub struct Rate {
    #[arg(long, alias = "lambda", default_value_t = 1.0)]
    pub rate: f64,
}

#[derive(Clone, Copy, Args)]
#[command(allow_negative_numbers = true)]
pub struct Probability {
    #[arg(short, long, default_value_t = 0.5)]
    pub p: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// One value a line, with the fewest digits that read back as the same bits.
    Text,
    /// Little-endian bytes.
    Raw,
    /// A NumPy array of one dimension.
    Npy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Curand(Kind),
    Torch,
}

impl Source {
    fn names() -> String {
        let curand: Vec<_> = Kind::ALL.iter().map(Kind::to_string).collect();
        format!("One of {}, torch", curand.join(", "))
    }
}

impl FromStr for Source {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match &name.to_lowercase().replace('-', "_")[..] {
            "torch" => Self::Torch,
            name => Self::Curand(
                name.parse()
                    .map_err(|_| anyhow!("there is no such generator. {}", Self::names()))?,
            ),
        })
    }
}
