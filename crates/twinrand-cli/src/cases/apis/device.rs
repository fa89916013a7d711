//! `device`: the device API, in one thread.

use anyhow::{Context, Result};
use serde::Deserialize;
use twinrand::Backend;
use twinrand::probe::{Arguments, Function, Probe};

use crate::cases::{Api, Outcome, Outputs};

pub struct Thread<B>(Probe<B>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    generator: String,
    seed: u64,
    subsequence: u64,
    offset: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    op: String,
    n: Option<u64>,
    value: Option<u64>,
    mean: Option<f64>,
    std: Option<f64>,
    lambda: Option<f64>,
}

#[derive(Deserialize)]
#[serde(try_from = "Fields")]
pub struct Call {
    function: Option<Function>,
    arguments: Arguments,
    n: u64,
}

impl TryFrom<Fields> for Call {
    type Error = String;

    fn try_from(
        Fields {
            op,
            n,
            value,
            mean,
            std,
            lambda,
        }: Fields,
    ) -> Result<Self, String> {
        fn field<T: Default>(value: Option<T>, name: &str, needed: bool) -> Result<T, String> {
            value
                .or_else(|| (!needed).then(T::default))
                .ok_or_else(|| format!("missing field `{name}`"))
        }
        let function = Function::named(&op);
        let is = |part| function.is_some() && op.contains(part);
        let arguments = Arguments {
            mean: field(mean, "mean", is("log_normal"))?,
            std: field(std, "std", is("log_normal"))?,
            rate: field(lambda, "lambda", is("poisson"))?,
            distance: field(value, "value", is("skipahead"))?,
        };
        Ok(Self {
            function,
            arguments,
            n: field(n, "n", is("curand"))?,
        })
    }
}

impl<B: Backend> Api<B> for Thread<B> {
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
        let outcome = outputs.fill(call.n.saturating_mul(size), |out| {
            self.0.call(function, call.arguments, out)
        })?;
        Ok((size > 0).then_some(outcome))
    }
}
