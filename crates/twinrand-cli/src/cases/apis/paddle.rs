//! `paddle`: Paddle's operators.

use anyhow::Result;
use serde::Deserialize;
use twinrand::Device;
use twinrand::paddle::{Generator, Request};

use super::{Api, Step, card, with_output};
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
    #[serde(default)]
    amd: bool,
    release: Option<String>,
}

impl Api for Generator {
    type Setup = Setup;

    fn start(device: &Device, setup: Setup) -> Result<Self> {
        let card = card(setup.sm_count, setup.threads_per_sm, setup.amd)?;
        let release = setup.release.map(|name| name.parse()).transpose()?;
        let mut rng = Generator::new(device.clone(), setup.seed, card)
            .with_release(release.unwrap_or_default());
        rng.set_offset(setup.offset);
        Ok(rng)
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        let mut fill = Fill::begin(Request::OPERATORS, op, fields)?;
        fill.read_weights(fields)?;
        fill.give_mask();
        let fill = fill.read_rest(fields)?;
        with_output(|rng: &mut Self, device| {
            let outcome = fill.run(device, |name, arguments, out| {
                rng.fill(Request::from_arguments(name, arguments)?, out)
            })?;
            Ok(outcome.at_offset(rng.offset()))
        })
    }
}
