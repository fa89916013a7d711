//! The generators that `gen` draws from.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use twinrand::any::Generator;
use twinrand::curand::{self, Kind};
use twinrand::request::Operator;
use twinrand::{Card, DType, Device, cutlass4, paddle, rocrand, torch};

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
const ROCRAND: Family = Family {
    name: "rocRAND",
    example: "rocrand_xorwow",
    operators: rocrand::Request::OPERATORS,
};
const PADDLE: Family = Family {
    name: "Paddle",
    example: "paddle",
    operators: paddle::Request::OPERATORS,
};
const CUTLASS4: Family = Family {
    name: "CUTLASS",
    example: "cutlass4_host",
    operators: cutlass4::Request::OPERATORS,
};
pub const FAMILIES: &[Family] = &[CURAND, TORCH, PADDLE, CUTLASS4, ROCRAND];

/// The generators besides cuRAND's.
const NAMED: &[(&str, Source)] = &[
    ("torch", Source::TorchCuda),
    ("torch_cpu", Source::TorchCpu),
    ("paddle", Source::Paddle),
    ("cutlass4_host", Source::CutlassHost),
    ("cutlass4_device", Source::CutlassDevice),
    ("rocrand_philox", Source::Rocrand(rocrand::Kind::Philox)),
    ("rocrand_xorwow", Source::Rocrand(rocrand::Kind::Xorwow)),
];

/// What `--generator` names.
#[derive(Clone, Copy)]
pub enum Source {
    Curand(Kind),
    TorchCuda,
    TorchCpu,
    Paddle,
    CutlassHost,
    CutlassDevice,
    Rocrand(rocrand::Kind),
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
            Self::Paddle => &PADDLE,
            Self::CutlassHost | Self::CutlassDevice => &CUTLASS4,
            Self::Rocrand(_) => &ROCRAND,
        }
    }

    /// Whether fills join up to one, so that the generator need skip ahead only once. A Sobol fill's
    /// layout depends on its whole length, and so do the frameworks'.
    pub fn goes_on(self) -> bool {
        matches!(self, Self::Curand(kind) if kind.sobol_bits().is_none())
            || matches!(self, Self::Rocrand(_))
    }

    pub fn usual_dtype(self, operator: &Operator) -> DType {
        match (self, operator.name) {
            (Self::Curand(kind), "bits") if kind.sobol_bits() == Some(64) => DType::U64,
            _ => operator.usual_dtype,
        }
    }

    pub fn start(self, device: &Device, options: &Options) -> Result<Generator> {
        let owner = self.family().name;
        let seed = || options.seed.map_or(Ok(0), |seed| seed.unsigned(owner));
        let release =
            || (options.release.as_deref()).map_or(Ok(torch::Release::default()), str::parse);
        Ok(match self {
            Self::Curand(kind) => Generator::Curand(from_curand(device, options, kind)?),
            Self::TorchCuda => {
                options.allow_only("torch", &["offset", "card", "release"])?;
                let rng = torch::Generator::new(device, torch_seed(options), card(owner, options)?);
                Generator::TorchCuda(rng.with_release(release()?))
            }
            Self::TorchCpu => {
                options.allow_only("torch_cpu", &["platform", "release"])?;
                let platform = options.platform.unwrap_or_default();
                let rng = torch::MtGenerator::new(device, torch_seed(options), platform);
                Generator::TorchCpu(rng.with_release(release()?))
            }
            Self::Paddle => {
                options.allow_only("paddle", &["offset", "card", "release"])?;
                let release = options.release.as_deref().unwrap_or("3.3").parse()?;
                let rng = paddle::Generator::new(device, seed()?, card(owner, options)?);
                Generator::Paddle(rng.with_release(release))
            }
            Self::CutlassHost => {
                options.allow_only("cutlass4_host", &[])?;
                Generator::Cutlass4(cutlass4::Generator::new(
                    device,
                    seed()?,
                    cutlass4::Source::Host,
                ))
            }
            Self::CutlassDevice => {
                options.allow_only("cutlass4_device", &["card"])?;
                let source = cutlass4::Source::Device(card(owner, options)?);
                Generator::Cutlass4(cutlass4::Generator::new(device, seed()?, source))
            }
            Self::Rocrand(kind) => {
                options.allow_only(owner, &["offset"])?;
                let mut rng = rocrand::Generator::new(device, kind, seed()?);
                rng.set_offset(options.offset.unwrap_or(0));
                Generator::Rocrand(rng)
            }
        })
    }
}

/// Goes back to the place that the options name.
pub fn rewind(generator: &mut Generator, options: &Options) -> twinrand::Result<()> {
    let offset = options.offset.unwrap_or(0);
    match generator {
        Generator::Curand(rng) => rng.set_offset(offset)?,
        Generator::TorchCuda(rng) => rng.set_offset(offset)?,
        Generator::TorchCpu(rng) => rng.manual_seed(torch_seed(options)),
        Generator::Rocrand(rng) => rng.set_offset(offset),
        Generator::Paddle(rng) => rng.set_offset(offset),
        Generator::Cutlass4(_) => {}
    }
    Ok(())
}

fn card(owner: &str, options: &Options) -> Result<Card> {
    let advice = "name one with --card, as in --card a100";
    (options.card).with_context(|| format!("{owner}'s stream depends on the GPU: {advice}"))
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
        rng.seed(seed.unsigned(CURAND.name)?)?;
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
