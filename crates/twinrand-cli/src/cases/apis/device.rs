//! `device`: the device API, in one thread.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use twinrand::probe::{Arguments, Function, Probe};
use twinrand::{AnyView, Backend};

use crate::cases::json::Object;
use crate::cases::{Api, Operation, Outcome, Outputs};

pub struct Thread(Probe);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    generator: String,
    seed: u64,
    subsequence: u64,
    offset: u64,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    n: Option<u64>,
    value: Option<u64>,
    mean: Option<f64>,
    std: Option<f64>,
    lambda: Option<f64>,
}

pub struct Call {
    function: Option<Function>,
    arguments: Arguments,
    n: u64,
}

impl Operation for Call {
    fn read(op: &str, arguments: Object) -> Result<Self> {
        fn field<T: Default>(value: Option<T>, name: &str, taken: bool) -> Result<T> {
            match (value, taken) {
                (None, true) => bail!("missing field `{name}`"),
                (Some(_), false) => bail!("unknown field `{name}` for this op"),
                (value, _) => Ok(value.unwrap_or_default()),
            }
        }
        let function = Function::named(op);
        let fields: Fields = match function {
            Some(_) => arguments.into_struct()?,
            None => Fields::default(),
        };
        let is = |part| function.is_some() && op.contains(part);
        let arguments = Arguments {
            mean: field(fields.mean, "mean", is("log_normal"))?,
            std: field(fields.std, "std", is("log_normal"))?,
            rate: field(fields.lambda, "lambda", is("poisson"))?,
            distance: field(fields.value, "value", is("skipahead"))?,
        };
        Ok(Self {
            function,
            arguments,
            n: field(fields.n, "n", is("curand"))?,
        })
    }
}

impl<B: Backend> Api<B> for Thread {
    type Setup = Setup;
    type Call = Call;

    fn start(backend: &B, setup: &Setup) -> Result<Self> {
        let Setup {
            seed,
            subsequence,
            offset,
            ..
        } = *setup;
        Ok(Self(Probe::new(
            backend.clone(),
            setup.generator.parse()?,
            seed,
            subsequence,
            offset,
        )?))
    }

    fn call(&mut self, call: &Call, outputs: &Outputs<B>) -> Result<Option<Outcome>> {
        let function = call.function.context("there is no such op")?;
        let size = function.result_size() as u64;
        let outcome = outputs.fill::<u8>(call.n.saturating_mul(size), |out| {
            self.0.call(function, call.arguments, AnyView::new(out))
        })?;
        Ok((size > 0).then_some(outcome))
    }
}
