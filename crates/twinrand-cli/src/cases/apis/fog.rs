//! `fog`: the buffered sampler.

use anyhow::{Result, bail};
use serde::Deserialize;
use twinrand::Backend;
use twinrand::fog::{Sampler, Source};

use crate::cases::{Api, Outcome, Outputs};

/// The values that are hashed at a time.
const PIECE: usize = 1 << 16;

pub struct Fog<B>(Sampler<B>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: u64,
    dimensions: u32,
    batch: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Call {
    Uniform {
        n: u64,
    },
    Select {
        generator: String,
    },
    ResetSeed {},
    ResetDimensions {},
    IncrementDimensions {},
    #[serde(other)]
    Unknown,
}

impl<B: Backend> Api<B> for Fog<B> {
    type Setup = Setup;
    type Call = Call;

    fn start(backend: &B, setup: &Setup) -> Result<Self> {
        let batch = Outputs::new(backend.clone()).length::<f32>(setup.batch)?;
        Ok(Self(Sampler::new(
            backend.clone(),
            setup.seed,
            setup.dimensions,
            batch,
        )?))
    }

    fn call(&mut self, call: &Call, outputs: &Outputs<B>) -> Result<Option<Outcome>> {
        let sampler = &mut self.0;
        match call {
            Call::Uniform { n } => {
                let (len, mut outcome) = (outputs.length::<f32>(*n)?, Outcome::default());
                for start in (0..len).step_by(PIECE) {
                    let piece = (start..len.min(start + PIECE)).map(|_| sampler.uniform());
                    outcome = outcome.and(&piece.collect::<Result<Vec<_>, _>>()?);
                }
                return Ok(Some(outcome));
            }
            Call::Select { generator } => sampler.select(match generator.as_str() {
                "xorwow" => Source::Xorwow,
                "sobol32" => Source::Sobol,
                "scrambled_sobol32" => Source::ScrambledSobol,
                _ => bail!("there is no generator {generator:?}"),
            })?,
            Call::ResetSeed {} => sampler.reset_seed(),
            Call::ResetDimensions {} => sampler.reset_dimensions(),
            Call::IncrementDimensions {} => sampler.increment_dimensions(),
            Call::Unknown => bail!("there is no such op"),
        }
        Ok(None)
    }
}
