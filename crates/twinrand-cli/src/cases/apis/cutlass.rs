//! `cutlass`: `tensor_initialize` on a matrix.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use twinrand::cutlass::{Layout, Scalar, Streams, TensorViewMut};
use twinrand::{Backend, Card, f16};

use crate::cases::{Api, Outcome, Outputs};

/// The streams of a call that names no launch.
pub struct Cutlass(Streams);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: u64,
    sm_count: u32,
    threads_per_sm: u32,
}

/// The fields of a call, which all have those of the matrix.
macro_rules! calls {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {
        #[derive(Deserialize)]
        #[serde(rename_all = "snake_case", deny_unknown_fields)]
        pub enum Call {
            $($name { dtype: String, rows: usize, cols: usize, ld: usize, $($field: $type),* },)*
            #[serde(other)]
            Unknown,
        }

        impl Call {
            fn matrix(&self) -> Result<(&str, [usize; 3])> {
                match self {
                    $(Self::$name { dtype, rows, cols, ld, .. } => Ok((dtype, [*rows, *cols, *ld])),)*
                    Self::Unknown => bail!("there is no such op"),
                }
            }
        }
    };
}

calls! {
    Uniform { low: f64, high: f64, int_scale: i32, grid: Option<u32>, block: Option<u32> }
    Normal { mean: f64, std: f64, int_scale: i32, grid: Option<u32>, block: Option<u32> }
    Linear { offset: f64, delta_row: f64, delta_column: f64 }
    Identity {}
}

impl Cutlass {
    fn streams(&self, call: &Call) -> Result<Streams> {
        let (Call::Uniform { grid, block, .. } | Call::Normal { grid, block, .. }) = *call else {
            return Ok(self.0);
        };
        let count = match (grid, block) {
            (None, None) => self.0.count(),
            (Some(grid), Some(block)) => grid
                .checked_mul(block)
                .context("the launch has 2^32 threads or more")?,
            _ => bail!("a launch needs both grid and block"),
        };
        Ok(Streams::with_count(self.0.seed(), count)?)
    }
}

fn initialize<B: Backend, T: Scalar>(
    mut view: TensorViewMut<B, T>,
    call: &Call,
    streams: Streams,
) -> twinrand::Result<()> {
    match *call {
        Call::Uniform {
            low,
            high,
            int_scale,
            ..
        } => view.uniform(streams, low, high, int_scale.try_into().ok()),
        Call::Normal {
            mean,
            std,
            int_scale,
            ..
        } => view.gaussian(streams, mean, std, int_scale.try_into().ok()),
        Call::Linear {
            offset,
            delta_row,
            delta_column,
            ..
        } => view.linear(offset, delta_row, delta_column),
        Call::Identity { .. } => view.identity(),
        Call::Unknown => unreachable!("it has no matrix"),
    }
}

impl<B: Backend> Api<B> for Cutlass {
    type Setup = Setup;
    type Call = Call;

    fn start(_: &B, setup: &Setup) -> Result<Self> {
        let card = Card::new(setup.sm_count, setup.threads_per_sm)?;
        Ok(Self(Streams::new(setup.seed.cast_signed(), card)))
    }

    fn call(&mut self, call: &Call, outputs: &Outputs<B>) -> Result<Option<Outcome>> {
        let ((dtype, [rows, cols, ld]), streams) = (call.matrix()?, self.streams(call)?);
        ensure!(
            ld >= cols,
            "ld is {ld}, which is less than the {cols} columns"
        );
        let (len, layout) = (rows.saturating_mul(ld), Layout::matrix(rows, cols, ld));
        with_dtype!(dtype, [f16, f32, f64, i32, i8], |T| {
            outputs.fill::<T>(len as u64, |out| {
                initialize(
                    TensorViewMut::new(&outputs.backend, out, layout)?,
                    call,
                    streams,
                )
            })
        })
        .map(Some)
    }
}
