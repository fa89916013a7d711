//! `paddle`: Paddle's fills.

use anyhow::Result;
use serde::Deserialize;
use twinrand::paddle::{Generator, Request};
use twinrand::{Card, Device};

use super::{Api, Step, with_output};
use crate::cases::fill::Fill;
use crate::cases::json::Object;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: u64,
    #[serde(default)]
    offset: u64,
    sm_count: u32,
    threads_per_sm: u32,
}

impl Api for Generator {
    type Setup = Setup;

    fn start(device: &Device, setup: Setup) -> Result<Self> {
        let card = Card::new(setup.sm_count, setup.threads_per_sm)?;
        let mut rng = Generator::new(device.clone(), setup.seed, card);
        rng.set_offset(setup.offset);
        Ok(rng)
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        let fill = Fill::begin(Request::OPERATORS, op, fields)?.read_rest(fields)?;
        with_output(|rng: &mut Self, device| {
            let outcome = fill.run(device, |name, arguments, out| {
                rng.fill(Request::from_arguments(name, arguments)?, out)
            })?;
            Ok(outcome.at_offset(rng.offset()))
        })
    }
}
