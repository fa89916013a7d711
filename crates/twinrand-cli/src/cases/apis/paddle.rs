//! `paddle`: Paddle's fills.

use anyhow::{Result, bail};
use serde::Deserialize;
use twinrand::paddle::Generator;
use twinrand::{Backend, Card, f16};

use crate::cases::{Api, Outcome, Outputs};

pub struct Paddle<B>(Generator<B>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: u64,
    #[serde(default)]
    offset: u64,
    sm_count: u32,
    threads_per_sm: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Call {
    Uniform {
        dtype: String,
        n: u64,
        low: f64,
        high: f64,
    },
    Normal {
        dtype: String,
        n: u64,
        mean: f64,
        std: f64,
    },
    Exponential {
        dtype: String,
        n: u64,
        rate: f64,
    },
    #[serde(other)]
    Unknown,
}

impl<B: Backend> Api<B> for Paddle<B> {
    type Setup = Setup;
    type Call = Call;

    fn start(backend: &B, setup: &Setup) -> Result<Self> {
        let card = Card::new(setup.sm_count, setup.threads_per_sm)?;
        let mut rng = Generator::new(backend.clone(), setup.seed, card);
        rng.set_offset(setup.offset);
        Ok(Self(rng))
    }

    fn call(&mut self, call: &Call, outputs: &Outputs<B>) -> Result<Option<Outcome>> {
        let rng = &mut self.0;
        let outcome = match *call {
            Call::Uniform {
                ref dtype,
                n,
                low,
                high,
            } => with_dtype!(dtype, [f32, f64], |T| outputs
                .fill::<T>(n, |out| rng.uniform(out, low as f32, high as f32))),
            Call::Normal {
                ref dtype,
                n,
                mean,
                std,
            } => with_dtype!(dtype, [f16, f32, f64], |T| outputs
                .fill::<T>(n, |out| rng.normal(out, mean as f32, std as f32))),
            Call::Exponential { ref dtype, n, rate } => with_dtype!(dtype, [f32, f64], |T| outputs
                .fill::<T>(n, |out| rng.exponential(out, rate as f32))),
            Call::Unknown => bail!("there is no such op"),
        };
        Ok(Some(outcome?.at_offset(rng.offset())))
    }
}
