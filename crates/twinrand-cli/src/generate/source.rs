//! The generators that `gen` draws from.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use twinrand::curand::{self, Kind};
use twinrand::request::Operator;
use twinrand::{AnyView, DType, Device, torch};
use twinrand_cli::Arguments;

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

/// The generators besides cuRAND's: each one's name, its family, and how it starts.
const NAMED: &[(&str, Source)] = &[
    ("torch", Source::Named(&TORCH, torch_cuda)),
    ("torch_cpu", Source::Named(&TORCH, torch_cpu)),
];

#[derive(Clone, Copy)]
pub enum Source {
    Curand(Kind),
    Named(&'static Family, fn(&Device, &Options) -> Result<Serve>),
}

/// Fills an output, given an operator's name and its arguments. Unless the source [`goes_on`](Source::goes_on),
/// every fill starts at the same place.
pub type Serve = Box<dyn FnMut(&str, Arguments, AnyView) -> twinrand::Result<()>>;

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
            Self::Named(family, _) => family,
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

    pub fn start(self, device: &Device, options: &Options) -> Result<Serve> {
        match self {
            Self::Curand(kind) => from_curand(device, options, kind),
            Self::Named(_, start) => start(device, options),
        }
    }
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

fn from_curand(device: &Device, options: &Options, kind: Kind) -> Result<Serve> {
    options.allow_only(kind, &["offset", "ordering", "dimensions"])?;
    let mut rng = curand::Generator::new(device.clone(), kind)?;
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
    let offset = options.offset.unwrap_or(0);
    Ok(Box::new(move |name, arguments, out| {
        if !Source::Curand(kind).goes_on() {
            rng.set_offset(offset)?;
        }
        rng.fill(curand::Request::from_arguments(name, arguments)?, out)
    }))
}

fn torch_cuda(device: &Device, options: &Options) -> Result<Serve> {
    options.allow_only("torch", &["offset", "card", "release"])?;
    let card = options
        .card
        .context("torch's stream depends on the GPU: name one with --card, as in --card a100")?;
    let seed = options.seed.map_or(0, Seed::for_torch);
    let offset = options.offset.unwrap_or(0);
    let release = options.release.unwrap_or_default();
    let mut rng = torch::Generator::new(device.clone(), seed, card).with_release(release);
    Ok(Box::new(move |name, arguments, out| {
        rng.set_offset(offset)?;
        rng.fill(torch::Request::from_arguments(name, arguments)?, out)
    }))
}

fn torch_cpu(device: &Device, options: &Options) -> Result<Serve> {
    options.allow_only("torch_cpu", &["platform", "release"])?;
    let seed = options.seed.map_or(0, Seed::for_torch);
    let platform = options.platform.unwrap_or_default();
    let release = options.release.unwrap_or_default();
    let mut rng = torch::MtGenerator::new(device.clone(), seed, platform).with_release(release);
    Ok(Box::new(move |name, arguments, out| {
        rng.manual_seed(seed);
        rng.fill(torch::Request::from_arguments(name, arguments)?, out)
    }))
}
