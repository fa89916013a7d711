//! `device` and `rocrand_device`: cuRAND's and rocRAND's device APIs, in one thread.

use anyhow::Result;
use serde::Deserialize;
use twinrand::engine::Xorwow;
use twinrand::internal::probe::{Arguments, Function, Probe};
use twinrand::{DType, Device, rocrand};

use super::{Api, NoSuchOp, Step};
use crate::cases::Outcome;
use crate::cases::json::Object;
use crate::cases::outputs::Guarded;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    generator: String,
    seed: u64,
    subsequence: u64,
    offset: u64,
}

pub struct Thread<const ROCRAND: bool>(Probe);

impl<const ROCRAND: bool> Api for Thread<ROCRAND> {
    type Setup = Setup;

    fn start(device: &Device, setup: Setup) -> Result<Self> {
        let seed = match ROCRAND.then(|| setup.generator.parse()).transpose()? {
            Some(rocrand::Kind::Xorwow) => Xorwow::seed_of_rocrand(setup.seed),
            _ => setup.seed,
        };
        let kind = setup.generator.parse()?;
        let probe = Probe::new(device.clone(), kind, seed, setup.subsequence, setup.offset);
        Ok(Self(probe?))
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        let function = Function::named(op)
            .filter(|_| !op.starts_with(if ROCRAND { "curand" } else { "rocrand" }))
            .ok_or(NoSuchOp)?;
        let mut arguments = Arguments::default();
        if op.contains("log_normal") {
            (arguments.mean, arguments.std) = (fields.take("mean")?, fields.take("std")?);
        } else if op.contains("poisson") {
            arguments.rate = fields.take("lambda")?;
        } else if op.contains("skipahead") {
            arguments.distance = fields.take("value")?;
        }
        let size = function.result_size() as u64;
        let n: u64 = if size > 0 { fields.take("n")? } else { 0 };
        Ok(Box::new(move |Self(probe), device| {
            let mut out = Guarded::new(device, DType::U8, n.saturating_mul(size))?;
            probe.call(function, arguments, out.view()?)?;
            Ok((size > 0).then_some(out.add_to(Outcome::default())?))
        }))
    }
}
