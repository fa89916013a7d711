//! The arguments of `gen`.
//!
//! Numbers have `allow_hyphen_values`, because clap's `allow_negative_numbers` misses `-1e-3` and `-.5`.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, anyhow, bail, ensure};
use clap::{Args, Subcommand};
use twinrand::Card;
use twinrand::curand::{Kind, Ordering};

use super::element::ElementType;
use super::extent::{Extent, Shape, Slice};
use super::format::Format;
use super::integer;

const USUAL_COUNT: u64 = 10;

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    pub distribution: Option<Distribution>,
    /// How many values, up to 2^48, as in 1000 or 1e6 [default: 10]
    #[arg(short = 'n', long, global = true, allow_hyphen_values = true, value_parser = Shape::parse_count)]
    count: Option<Shape>,
    /// The tensor's shape in place of a count, as in 4,64,64. The last axis runs fastest.
    #[arg(long, global = true, allow_hyphen_values = true)]
    shape: Option<Shape>,
    /// Write only this part of the whole's first axis, as Python's whole[START:END].
    #[arg(
        long,
        global = true,
        allow_hyphen_values = true,
        value_name = "START:END"
    )]
    window: Option<Slice>,
    #[arg(short, long, global = true, default_value = "philox", help = Source::names())]
    pub generator: Source,
    /// For torch it may be negative [default: 0]
    #[arg(short, long, global = true, allow_hyphen_values = true)]
    pub seed: Option<Seed>,
    /// The generator's offset, as the original counts it.
    #[arg(long, global = true, allow_hyphen_values = true, value_parser = integer::parse::<u64>)]
    pub offset: Option<u64>,
    /// f16, bf16, f32, f64, an integer type or bool, or a name from PyTorch or NumPy such as float16.
    /// As in PyTorch, float and int have 32 bits [default: the distribution's usual one]
    #[arg(long, global = true)]
    pub dtype: Option<ElementType>,
    /// For cuRAND's generators: default, best, legacy or seeded; for Sobol: default or interleaved.
    #[arg(long, global = true)]
    pub ordering: Option<Ordering>,
    /// For Sobol: 1 to 20000. The count must be a multiple of it.
    #[arg(long, global = true, allow_hyphen_values = true, value_parser = integer::parse::<u32>)]
    pub dimensions: Option<u32>,
    /// For torch: the GPU whose stream to give. A name from `twinrand info`, or SMs and
    /// threads per SM, as in 132x2048.
    #[arg(long, global = true)]
    pub card: Option<Card>,
    /// Write to this file, which appears only when it is whole. `-` is standard output.
    #[arg(short, long, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// [default: npy for FILE.npy, safetensors for FILE.safetensors, raw for FILE.bin or FILE.raw, otherwise text]
    #[arg(long, global = true)]
    pub format: Option<Format>,
    /// The tensor's name in a safetensors file [default: values]
    #[arg(long, global = true)]
    pub name: Option<String>,
}

impl Options {
    pub(super) fn extent(&self) -> Result<Extent> {
        if let (Some(count), Some(shape)) = (&self.count, &self.shape) {
            let (count, held) = (count.count(), shape.count());
            ensure!(
                count == held,
                "the count is {count}, but the shape holds {held} values"
            );
        }
        let usual = Shape::new(vec![USUAL_COUNT])?;
        let whole = self.shape.as_ref().or(self.count.as_ref());
        Extent::new(whole.unwrap_or(&usual), self.window)
    }

    /// The Rust name of the type that holds the values.
    pub(super) fn dtype_or(&self, usual: &'static str) -> &'static str {
        self.dtype.map_or(usual, |dtype| dtype.storage().name())
    }
}

#[derive(Clone, Copy)]
pub enum Seed {
    Unsigned(u64),
    Negative(i64),
}

impl Seed {
    pub fn for_curand(self) -> Result<u64> {
        match self {
            Self::Unsigned(seed) => Ok(seed),
            Self::Negative(seed) => bail!(
                "cuRAND's seeds are not negative: C would turn {seed} into {}",
                seed.cast_unsigned()
            ),
        }
    }

    /// As `torch.manual_seed` takes it.
    pub fn for_torch(self) -> u64 {
        match self {
            Self::Unsigned(seed) => seed,
            Self::Negative(seed) => seed.cast_unsigned(),
        }
    }
}

impl FromStr for Seed {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if integer::parse::<i128>(text)? < 0 {
            integer::parse(text).map(Self::Negative)
        } else {
            integer::parse(text).map(Self::Unsigned)
        }
    }
}

#[derive(Clone, Copy, Subcommand)]
#[command(
    subcommand_value_name = "DISTRIBUTION",
    subcommand_help_heading = "Distributions"
)]
pub enum Distribution {
    /// The default. In (0, 1] from cuRAND's generators; torch takes bounds.
    #[command(visible_alias = "rand")]
    Uniform {
        #[arg(long, default_value_t = 0.0, allow_hyphen_values = true)]
        low: f64,
        #[arg(long, default_value_t = 1.0, allow_hyphen_values = true)]
        high: f64,
    },
    /// Normal values.
    #[command(visible_alias = "randn")]
    Normal(Moments),
    /// The exponential of a normal.
    #[command(aliases = ["log_normal", "lognormal"])]
    LogNormal(Moments),
    /// The words of one of cuRAND's generators.
    Bits,
    /// Poisson counts. From torch, the whole is made in memory.
    Poisson(Rate),
    /// From torch.
    Exponential(Rate),
    /// From torch.
    Cauchy {
        #[arg(long, default_value_t = 0.0, allow_hyphen_values = true)]
        median: f64,
        #[arg(long, default_value_t = 1.0, allow_hyphen_values = true)]
        sigma: f64,
    },
    /// From torch.
    Geometric(Probability),
    /// From torch.
    Bernoulli(Probability),
    /// Integers from LOW up to, but not including, HIGH, from torch.
    Randint {
        #[arg(long, default_value_t = 0, allow_hyphen_values = true, value_parser = integer::parse::<i64>)]
        low: i64,
        #[arg(long, allow_hyphen_values = true, value_parser = integer::parse::<i64>)]
        high: i64,
    },
    /// The numbers below the count in a random order, from torch. The whole is made in memory.
    Randperm,
}

#[derive(Clone, Copy, Args)]
pub struct Moments {
    #[arg(long, default_value_t = 0.0, allow_hyphen_values = true)]
    pub mean: f64,
    #[arg(long, default_value_t = 1.0, allow_hyphen_values = true)]
    pub std: f64,
}

#[derive(Clone, Copy, Args)]
pub struct Rate {
    #[arg(
        long,
        alias = "lambda",
        default_value_t = 1.0,
        allow_hyphen_values = true
    )]
    pub rate: f64,
}

#[derive(Clone, Copy, Args)]
pub struct Probability {
    #[arg(short, long, default_value_t = 0.5, allow_hyphen_values = true)]
    pub p: f64,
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
