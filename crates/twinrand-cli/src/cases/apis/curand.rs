//! `curand`: the host API.

use anyhow::{Result, bail};
use serde::Deserialize;
use twinrand::Backend;
use twinrand::curand::Generator;

use crate::cases::{Api, Outcome, Outputs};

pub struct Curand<B>(Generator<B>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    generator: String,
    seed: Option<u64>,
    ordering: Option<String>,
    dimensions: Option<u32>,
    offset: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Call {
    Bits {
        dtype: String,
        n: u64,
    },
    Uniform {
        dtype: String,
        n: u64,
    },
    Normal {
        dtype: String,
        n: u64,
        mean: f64,
        std: f64,
    },
    LogNormal {
        dtype: String,
        n: u64,
        mean: f64,
        std: f64,
    },
    Poisson {
        n: u64,
        lambda: f64,
    },
    SetSeed {
        value: u64,
    },
    SetOffset {
        value: u64,
    },
    #[serde(other)]
    Unknown,
}

impl<B: Backend> Api<B> for Curand<B> {
    type Setup = Setup;
    type Call = Call;

    fn start(backend: &B, setup: &Setup) -> Result<Self> {
        let mut rng = Generator::new(backend.clone(), setup.generator.parse()?)?;
        if let Some(seed) = setup.seed {
            rng.set_seed_without_rewind(seed)?;
        }
        if let Some(ordering) = &setup.ordering {
            rng.set_ordering(ordering.parse()?)?;
        }
        if let Some(dimensions) = setup.dimensions {
            rng.set_dimensions(dimensions)?;
        }
        if let Some(offset) = setup.offset {
            rng.set_offset(offset)?;
        }
        Ok(Self(rng))
    }

    fn call(&mut self, call: &Call, outputs: &Outputs<B>) -> Result<Option<Outcome>> {
        let rng = &mut self.0;
        let outcome = match *call {
            Call::Bits { ref dtype, n } => with_dtype!(dtype, [u32, u64], |T| outputs
                .fill::<T>(n, |out| rng.bits(out))),
            Call::Uniform { ref dtype, n } => {
                with_float!(dtype, |T| outputs.fill::<T>(n, |out| rng.uniform(out)))
            }
            Call::Normal {
                ref dtype,
                n,
                mean,
                std,
            } => {
                with_float!(dtype, |T| outputs
                    .fill::<T>(n, |out| rng.normal(out, mean as _, std as _)))
            }
            Call::LogNormal {
                ref dtype,
                n,
                mean,
                std,
            } => {
                with_float!(dtype, |T| outputs
                    .fill::<T>(n, |out| rng.log_normal(out, mean as _, std as _)))
            }
            Call::Poisson { n, lambda } => outputs.fill(n, |out| rng.poisson(out, lambda)),
            Call::SetSeed { value } => {
                return Ok(rng.set_seed_without_rewind(value).map(|()| None)?);
            }
            Call::SetOffset { value } => return Ok(rng.set_offset(value).map(|()| None)?),
            Call::Unknown => bail!("there is no such op"),
        };
        outcome.map(Some)
    }
}
