//! `cutlass`: `tensor_initialize` on a matrix.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use twinrand::cutlass::{self, Layout, Request, Streams};
use twinrand::{Card, Device};

use super::{Api, Step, with_output};
use crate::cases::fill::{Fill, operator, take_dtype};
use crate::cases::json::Object;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: u64,
    sm_count: u32,
    threads_per_sm: u32,
}

/// The streams of a call that names no launch.
impl Api for Streams {
    type Setup = Setup;

    fn start(_: &Device, setup: Setup) -> Result<Self> {
        let card = Card::new(setup.sm_count, setup.threads_per_sm)?;
        Ok(Self::new(setup.seed.cast_signed(), card))
    }

    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>> {
        let operator = operator(Request::OPERATORS, op)?;
        let (rows, cols, ld): (usize, usize, usize) = (
            fields.take("rows")?,
            fields.take("cols")?,
            fields.take("ld")?,
        );
        let len = rows.saturating_mul(ld) as u64;
        let fill = Fill::new(operator, take_dtype(fields, "dtype")?, len).read_rest(fields)?;
        let is_random = fill.takes("int_scale");
        let launch: [Option<u32>; 2] = if is_random {
            [fields.optional("grid")?, fields.optional("block")?]
        } else {
            [None, None]
        };
        with_output(move |usual: &mut Self, device| {
            let count = match launch {
                [None, None] => usual.count(),
                [Some(grid), Some(block)] => grid
                    .checked_mul(block)
                    .context("the launch has 2^32 threads or more")?,
                _ => bail!("a launch needs both grid and block"),
            };
            let streams = Self::with_count(usual.seed(), count)?;
            ensure!(
                ld >= cols,
                "ld is {ld}, which is less than the {cols} columns"
            );
            fill.run(device, |name, arguments, out| {
                let request = Request::from_arguments(name, arguments)?;
                let layout = Layout::matrix(rows, cols, ld);
                cutlass::fill(device, streams, layout, request, out)
            })
        })
    }
}
