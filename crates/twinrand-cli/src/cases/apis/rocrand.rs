//! `rocrand`: the host API.

use anyhow::Result;
use serde::Deserialize;
use twinrand::Device;
use twinrand::rocrand::{Generator, Request};

use super::{Api, Step, setter, with_output};
use crate::cases::fill::Fill;
use crate::cases::json::Object;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    generator: String,
    #[serde(default)]
    seed: u64,
    #[serde(default)]
    offset: u64,
    ordering: Option<String>,
}

impl Api for Generator {
    type Setup = Setup;

    fn start(device: &Device, setup: Setup) -> Result<Self> {
        let ordering = setup.ordering.as_deref().unwrap_or("default");
        anyhow::ensure!(
            ordering == "default",
            "only rocRAND's default ordering is reproduced, not {ordering:?}"
        );
        let mut rng = Self::new(device, setup.generator.parse()?, setup.seed);
        rng.set_offset(setup.offset);
        Ok(rng)
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        if let "set_seed" | "set_offset" = op {
            let set = if op == "set_seed" {
                Self::set_seed
            } else {
                Self::set_offset
            };
            let value = fields.take("value")?;
            return setter(move |rng| {
                set(rng, value);
                Ok(())
            });
        }
        let fill = Fill::begin(Request::OPERATORS, op, fields)?.read_rest(fields)?;
        with_output(|rng: &mut Self, device| {
            fill.run(device, |name, arguments, out| {
                rng.fill(Request::from_arguments(name, arguments)?, out)
            })
        })
    }
}
