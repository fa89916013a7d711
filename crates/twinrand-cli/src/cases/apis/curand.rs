//! `curand`: the host API.

use anyhow::Result;
use serde::Deserialize;
use twinrand::curand::{Generator, Request};
use twinrand::request::Argument;
use twinrand::{DType, Device};

use super::{Api, Step, setter, with_output};
use crate::cases::fill::{Fill, operator};
use crate::cases::json::Object;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    generator: String,
    seed: Option<u64>,
    ordering: Option<String>,
    dimensions: Option<u32>,
    offset: Option<u64>,
}

impl Api for Generator {
    type Setup = Setup;

    fn start(device: &Device, setup: Setup) -> Result<Self> {
        let mut rng = Generator::new(device.clone(), setup.generator.parse()?)?;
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
        Ok(rng)
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        let fill = match op {
            "set_seed" => {
                let seed = fields.take("value")?;
                return setter(move |rng: &mut Self| Ok(rng.set_seed_without_rewind(seed)?));
            }
            "set_offset" => {
                let offset = fields.take("value")?;
                return setter(move |rng: &mut Self| Ok(rng.set_offset(offset)?));
            }
            "poisson" => {
                let poisson = operator(Request::OPERATORS, op)?;
                let mut fill = Fill::new(poisson, Ok(DType::U32), fields.take("n")?);
                fill.give("rate", Argument::Real(fields.take("lambda")?));
                fill
            }
            _ => Fill::begin(Request::OPERATORS, op, fields)?,
        };
        let fill = fill.read_rest(fields)?;
        with_output(|rng: &mut Self, device| {
            fill.run(device, |name, arguments, out| {
                rng.fill(Request::from_arguments(name, arguments)?, out)
            })
        })
    }
}
