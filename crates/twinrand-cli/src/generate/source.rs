//! The generators that `gen` draws from.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use twinrand::any::Generator;
use twinrand::curand::{self, Kind};
use twinrand::request::Operator;
use twinrand::{DType, Device, torch};

use super::options::{Options, Seed};

/// The generators that share a `Request`.
pub struct Family {
    pub name: &'static str,
    /// One of them, as `--generator` takes it.
    pub example: &'static str,
    pub operators: &'static [Operator],
}

const CURAND: Family = Family {
    name: "cuRAND",
    example: "philox",
    operators: curand::Request::OPERATORS,
};
const TORCH: Family = Family {
    name: "torch",
    example: "torch",
    operators: torch::Request::OPERATORS,
};
pub const FAMILIES: &[Family] = &[CURAND, TORCH];

/// The generators besides cuRAND's.
const NAMED: &[(&str, Source)] = &[
    ("torch", Source::TorchCuda),
    ("torch_cpu", Source::TorchCpu),
];

/// What `--generator` names.
#[derive(Clone, Copy)]
pub enum Source {
    Curand(Kind),
    TorchCuda,
    TorchCpu,
}

impl Source {
    pub fn names() -> String {
        let curand = Kind::ALL.iter().map(Kind::to_string);
        let named = NAMED.iter().map(|(name, _)| name.to_string());
        let names: Vec<_> = curand.chain(named).collect();
        format!("One of {}", names.join(", "))
    }

    pub fn family(self) -> &'static Family {
        match self {
            Self::Curand(_) => &CURAND,
            Self::TorchCuda | Self::TorchCpu => &TORCH,
        }
    }

    /// Whether fills join up to one, so that the generator need skip ahead only once. A Sobol fill's
    /// layout depends on its whole length, and so does PyTorch's.
    pub fn goes_on(self) -> bool {
        matches!(self, Self::Curand(kind) if kind.sobol_bits().is_none())
    }

    pub fn usual_dtype(self, operator: &Operator) -> DType {
        match (self, operator.name) {
            (Self::Curand(kind), "bits") if kind.sobol_bits() == Some(64) => DType::U64,
            _ => operator.usual_dtype,
        }
    }

    pub fn start(self, device: &Device, options: &Options) -> Result<Generator> {
        let release = options.release.unwrap_or_default();
        Ok(match self {
            Self::Curand(kind) => Generator::Curand(from_curand(device, options, kind)?),
            Self::TorchCuda => {
                options.allow_only("torch", &["offset", "card", "release"])?;
                let card = options.card.context(
                    "torch's stream depends on the GPU: name one with --card, as in --card a100",
                )?;
                let rng = torch::Generator::new(device, torch_seed(options), card);
                Generator::TorchCuda(rng.with_release(release))
            }
            Self::TorchCpu => {
                options.allow_only("torch_cpu", &["platform", "release"])?;
                let platform = options.platform.unwrap_or_default();
                let rng = torch::MtGenerator::new(device, torch_seed(options), platform);
                Generator::TorchCpu(rng.with_release(release))
            }
        })
    }
}

/// Goes back to the place that the options name.
pub fn rewind(generator: &mut Generator, options: &Options) -> twinrand::Result<()> {
    let offset = options.offset.unwrap_or(0);
    match generator {
        Generator::Curand(rng) => rng.set_offset(offset),
        Generator::TorchCuda(rng) => rng.set_offset(offset),
        Generator::TorchCpu(_) => generator.seed(torch_seed(options)),
    }
}

fn torch_seed(options: &Options) -> u64 {
    options.seed.map_or(0, Seed::for_torch)
}

impl FromStr for Source {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = name.to_lowercase().replace('-', "_");
        let named = NAMED.iter().find(|(known, _)| *known == name);
        (named.map(|&(_, source)| source))
            .or_else(|| name.parse().ok().map(Self::Curand))
            .ok_or_else(|| anyhow!("there is no such generator. {}", Self::names()))
    }
}

fn from_curand(device: &Device, options: &Options, kind: Kind) -> Result<curand::Generator> {
    options.allow_only(kind, &["offset", "ordering", "dimensions"])?;
    let mut rng = curand::Generator::new(device, kind)?;
    if let Some(seed) = options.seed {
        rng.seed(seed.for_curand()?)?;
    }
    if let Some(ordering) = options.ordering {
        rng.set_ordering(ordering)?;
    }
    if let Some(dimensions) = options.dimensions {
        rng.set_dimensions(dimensions)?;
    }
    if let Some(offset) = options.offset {
        rng.set_offset(offset)?;
    }
    Ok(rng)
}
