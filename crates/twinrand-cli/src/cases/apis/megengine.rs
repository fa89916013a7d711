//! `megengine`: one operator of each kind, each with a stream of its own.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;
use twinrand::megengine::{AnyOperator, Request};
use twinrand::{DType, Device};

use super::{Api, Step, setter, with_output};
use crate::cases::fill::Fill;
use crate::cases::json::Object;

pub struct Operators(HashMap<&'static str, AnyOperator>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: u64,
}

impl Api for Operators {
    type Setup = Setup;

    fn start(device: &Device, Setup { seed }: Setup) -> Result<Self> {
        let operators = Request::OPERATORS
            .iter()
            .map(|operator| (operator.name, AnyOperator::new(device.clone(), seed)));
        Ok(Self(operators.collect()))
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        if op == "set_seed" {
            let seed = fields.take("value")?;
            return setter(move |Self(operators)| {
                for operator in operators.values_mut() {
                    operator.set_seed_without_rewind(seed);
                }
                Ok(())
            });
        }
        let mut fill = Fill::begin(Request::OPERATORS, op, fields)?;
        if op == "shuffle" {
            fill.give_output("indices", Ok(DType::I32), fill.len);
            fill.len = fill.len.saturating_mul(fields.take("cols")?);
        }
        // These two draw from cuRAND's host API.
        let has_offset = !matches!(op, "uniform" | "normal");
        let fill = fill.read_rest(fields)?;
        with_output(move |Self(operators), device| {
            let operator = operators.get_mut(fill.operator.name);
            let operator = operator.expect("there is one of each kind");
            let mut outcome = fill.run(device, |name, arguments, out| {
                operator.fill(Request::from_arguments(name, arguments)?, out)
            })?;
            outcome.offset = has_offset.then(|| operator.offset());
            Ok(outcome)
        })
    }
}
