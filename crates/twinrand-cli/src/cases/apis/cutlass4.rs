//! `cutlass4`: the random fills of `cutlass::reference`.

use std::num::NonZeroU32;

use anyhow::{Result, bail};
use serde::Deserialize;
use twinrand::cutlass4::{Generator, Request, Source};
use twinrand::{Card, Device};

use super::{Api, Step, with_output};
use crate::cases::fill::Fill;
use crate::cases::json::Object;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: u64,
    source: String,
    sm_count: Option<u32>,
    threads_per_sm: Option<u32>,
    threads: Option<NonZeroU32>,
}

impl Api for Generator {
    type Setup = Setup;

    fn start(device: &Device, setup: Setup) -> Result<Self> {
        let source = match (
            &*setup.source,
            [setup.sm_count, setup.threads_per_sm],
            setup.threads,
        ) {
            ("host", [None, None], None) => Source::Host,
            ("device", [Some(sms), Some(threads)], None) => {
                Source::Device(Card::new(sms, threads)?)
            }
            ("device", [None, None], Some(threads)) => Source::Threads(threads),
            _ => bail!(
                "the source is `host`, or `device` with either `sm_count` and `threads_per_sm`, or `threads`"
            ),
        };
        Ok(Self::new(device, setup.seed, source))
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        let fill = Fill::begin(Request::OPERATORS, op, fields)?.read_rest(fields)?;
        with_output(|rng: &mut Self, device| {
            fill.run(device, |name, arguments, out| {
                rng.fill(Request::from_arguments(name, arguments)?, out)
            })
        })
    }
}
