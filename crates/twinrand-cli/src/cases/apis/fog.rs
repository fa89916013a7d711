//! `fog`: the buffered sampler.

use anyhow::{Result, bail};
use serde::Deserialize;
use twinrand::fog::{Sampler, Source};
use twinrand::{DType, Device};

use super::{Api, NoSuchOp, Step, setter, with_output};
use crate::cases::Outcome;
use crate::cases::json::Object;
use crate::tensors;

/// The values that are hashed at a time.
const PIECE: usize = 1 << 16;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: u64,
    dimensions: u32,
    batch: u64,
}

impl Api for Sampler {
    type Setup = Setup;

    fn start(device: &Device, setup: Setup) -> Result<Self> {
        let (seed, batch) = (setup.seed, tensors::length(DType::F32, setup.batch)?);
        Ok(Self::new(device.clone(), seed, setup.dimensions, batch)?)
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        let change = match op {
            "uniform" => {
                let n = fields.take("n")?;
                return with_output(move |sampler, _| uniforms(sampler, n));
            }
            "select" => {
                let name: String = fields.take("generator")?;
                return setter(move |sampler: &mut Self| Ok(sampler.select(source(&name)?)?));
            }
            "reset_seed" => Self::reset_seed,
            "reset_dimensions" => Self::reset_dimensions,
            "increment_dimensions" => Self::increment_dimensions,
            _ => bail!(NoSuchOp),
        };
        setter(move |sampler| {
            change(sampler);
            Ok(())
        })
    }
}

fn uniforms(sampler: &mut Sampler, n: u64) -> Result<Outcome> {
    let (len, mut outcome) = (tensors::length(DType::F32, n)?, Outcome::default());
    for start in (0..len).step_by(PIECE) {
        let piece = (start..len.min(start + PIECE)).map(|_| sampler.uniform());
        outcome = outcome.and(&piece.collect::<Result<Vec<_>, _>>()?);
    }
    Ok(outcome)
}

fn source(name: &str) -> Result<Source> {
    Ok(match name {
        "xorwow" => Source::Xorwow,
        "sobol32" => Source::Sobol,
        "scrambled_sobol32" => Source::ScrambledSobol,
        _ => bail!("there is no generator {name:?}"),
    })
}
