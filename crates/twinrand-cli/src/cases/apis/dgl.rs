//! `dgl`: `SetSeed` and `Choice`.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use twinrand::dgl::{Engine, Generator, Request};
use twinrand::request::Argument;
use twinrand::{DType, Device};

use super::{Api, NoSuchOp, Step, with_output};
use crate::cases::Outcome;
use crate::cases::fill::{Fill, dtype_of};
use crate::cases::json::{Numbers, Object};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: i32,
    engine: String,
}

impl Api for Generator {
    type Setup = Setup;

    fn start(device: &Device, setup: Setup) -> Result<Self> {
        let engine = match setup.engine.as_str() {
            "minstd" => Engine::Minstd,
            "pcg32" => Engine::Pcg32,
            other => bail!("the engine is {other:?}, but must be minstd or pcg32"),
        };
        Ok(Generator::new(device.clone(), engine, setup.seed))
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        if op != "choice" {
            bail!(NoSuchOp);
        }
        let population: u64 = fields.take("population")?;
        let weights: Option<Numbers> = fields.optional("prob")?;
        let weights_dtype = dtype_of(fields, "prob")?;
        let is_complete = weights.is_some() == weights_dtype.is_some();
        let mut fill;
        if let Some((list, dtype)) = weights.zip(weights_dtype) {
            fill = Fill::begin(Request::OPERATORS, "weighted_choice", fields)?;
            fill.give_input("weights", list, dtype, population);
        } else {
            fill = Fill::begin(Request::OPERATORS, op, fields)?;
            fill.give("population", Argument::Integer(population.into()));
        }
        // Where DGL's order is a hash set's, the output is sorted before it is hashed.
        let sorted = fields.optional("sorted")?.unwrap_or(false);
        let fill = fill.read_rest(fields)?;
        with_output(move |rng: &mut Self, device| {
            ensure!(is_complete, "weights need both prob and prob_dtype");
            let is_wide = fill.dtype == Ok(DType::I64);
            let mut written = fill.written(device, |name, arguments, out| {
                rng.fill(Request::from_arguments(name, arguments)?, out)
            })?;
            let mut indices = written.remove(0).into_bytes()?;
            match (sorted, is_wide) {
                (false, _) => {}
                (true, false) => sort(&mut indices, i32::from_le_bytes),
                (true, true) => sort(&mut indices, i64::from_le_bytes),
            }
            Ok(Outcome::of(&indices))
        })
    }
}

fn sort<const SIZE: usize, I: Ord>(bytes: &mut [u8], index: fn([u8; SIZE]) -> I) {
    let (elements, _) = bytes.as_chunks_mut();
    elements.sort_unstable_by_key(|&element| index(element));
}
