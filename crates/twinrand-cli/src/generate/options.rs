//! The arguments of `gen`.
//!
//! Numbers have `allow_hyphen_values`, because clap's `allow_negative_numbers` misses `-1e-3` and `-.5`.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use clap::Args;
use twinrand::curand::Ordering;
use twinrand::request::dtype_named;
use twinrand::torch::Platform;
use twinrand::{Card, DType};

use super::distribution::Distribution;
use super::extent::{Extent, Shape, Slices};
use super::format::Format;
use super::integer;
use super::source::Source;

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
    /// Write only this part, as Python's whole[START:END]. It may cut any axis, as in :,16:32.
    #[arg(
        long,
        global = true,
        allow_hyphen_values = true,
        value_name = "START:END"
    )]
    window: Option<Slices>,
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
    #[arg(long, global = true, value_parser = dtype_named)]
    pub dtype: Option<DType>,
    /// For cuRAND's generators: default, best, legacy or seeded; for Sobol: default or interleaved.
    #[arg(long, global = true)]
    pub ordering: Option<Ordering>,
    /// For Sobol: 1 to 20000. The count must be a multiple of it.
    #[arg(long, global = true, allow_hyphen_values = true, value_parser = integer::parse::<u32>)]
    pub dimensions: Option<u32>,
    /// For torch, paddle and cutlass4_device: the GPU whose stream to give. A name such as 4090, one from `twinrand info` or
    /// nvidia-smi, or SMs and threads per SM, as in 132x2048.
    #[arg(long, global = true)]
    pub card: Option<Card>,
    /// For torch and torch_cpu: the release of PyTorch whose stream to give, 2.1 to 2.16, with a suffix
    /// such as +cu126 if it has one [default: 2.11]. For paddle: 3.3, 3.3+cu130 or 2022 [default: 3.3]
    #[arg(long, global = true)]
    pub release: Option<String>,
    /// For torch_cpu: the build of PyTorch whose stream to give: linux, windows, portable or arm [default: linux]
    #[arg(long, global = true)]
    pub platform: Option<Platform>,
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
    /// Refuses the settings that only other generators have.
    pub(super) fn allow_only(&self, generator: impl Display, taken: &[&str]) -> Result<()> {
        for (flag, is_given) in [
            ("offset", self.offset.is_some()),
            ("ordering", self.ordering.is_some()),
            ("dimensions", self.dimensions.is_some()),
            ("card", self.card.is_some()),
            ("release", self.release.is_some()),
            ("platform", self.platform.is_some()),
        ] {
            ensure!(
                !is_given || taken.contains(&flag),
                "{generator} takes no --{flag}"
            );
        }
        Ok(())
    }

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
        Extent::new(whole.unwrap_or(&usual), self.window.as_ref())
    }
}

#[derive(Clone, Copy)]
pub enum Seed {
    Unsigned(u64),
    Negative(i64),
}

impl Seed {
    pub fn unsigned(self, owner: &str) -> Result<u64> {
        match self {
            Self::Unsigned(seed) => Ok(seed),
            Self::Negative(seed) => bail!(
                "{owner}'s seeds are not negative: C would turn {seed} into {}",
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
