//! `torch`: PyTorch's CUDA generator, on contiguous tensors.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use twinrand::torch::{Generator, VectorWidth};
use twinrand::{Backend, Card, Float, bf16, f16};

use crate::cases::json::{NumberOrList, Numbers};
use crate::cases::{Api, Outcome, Outputs};

const RELEASE: &str = "2.11";

pub struct Torch<B>(Generator<B>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: u64,
    #[serde(default)]
    offset: u64,
    sm_count: u32,
    threads_per_sm: u32,
    release: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Call {
    Uniform {
        dtype: String,
        n: u64,
        low: f64,
        high: f64,
    },
    Normal {
        dtype: String,
        n: u64,
        mean: f64,
        std: f64,
    },
    LogNormal {
        dtype: String,
        n: u64,
        mean: f64,
        std: f64,
    },
    Exponential {
        dtype: String,
        n: u64,
        rate: f64,
    },
    Cauchy {
        dtype: String,
        n: u64,
        median: f64,
        sigma: f64,
    },
    Geometric {
        dtype: String,
        n: u64,
        p: f64,
    },
    Randint {
        dtype: String,
        n: u64,
        low: i64,
        high: i64,
    },
    Bernoulli {
        dtype: String,
        n: u64,
        p: NumberOrList,
        /// The type of a list's tensor, if it is not f32.
        p_dtype: Option<String>,
    },
    Dropout(Dropout),
    /// Its output is the scaled tensor, then the mask.
    NativeDropout(Dropout),
    Randperm {
        dtype: String,
        n: u64,
    },
    Poisson {
        dtype: String,
        n: u64,
        rate: Numbers,
    },
    Gamma {
        dtype: String,
        n: u64,
        alpha: Numbers,
    },
    /// `n` samples from each row. The weights are tiled over all the rows.
    Multinomial {
        dtype: String,
        n: u64,
        categories: u64,
        rows: Option<u64>,
        weights: Numbers,
        /// The weights' type, if it is not f32.
        weights_dtype: Option<String>,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dropout {
    dtype: String,
    n: u64,
    p: f64,
    input: Numbers,
    /// How many elements past a 16-byte boundary PyTorch's input started.
    #[serde(default)]
    misalignment: u8,
}

macro_rules! with_any_dtype {
    ($name:expr, |$alias:ident| $body:expr) => {
        with_dtype!(
            $name,
            [u8, i8, i16, u32, i32, u64, i64, f16, bf16, f32, f64],
            |$alias| $body
        )
    };
}

impl<B: Backend> Api<B> for Torch<B> {
    type Setup = Setup;
    type Call = Call;

    fn start(backend: &B, setup: &Setup) -> Result<Self> {
        let release = setup.release.as_deref().unwrap_or(RELEASE);
        ensure!(
            release == RELEASE,
            "the release is {release:?}, but must be {RELEASE}"
        );
        let card = Card::new(setup.sm_count, setup.threads_per_sm)?;
        let mut rng = Generator::new(backend.clone(), setup.seed, card);
        rng.set_offset(setup.offset)?;
        Ok(Self(rng))
    }

    fn call(&mut self, call: &Call, outputs: &Outputs<B>) -> Result<Option<Outcome>> {
        let rng = &mut self.0;
        let outcome = match *call {
            Call::Uniform {
                ref dtype,
                n,
                low,
                high,
            } => {
                with_float!(dtype, |T| outputs
                    .fill::<T>(n, |out| rng.uniform(out, low, high)))
            }
            Call::Normal {
                ref dtype,
                n,
                mean,
                std,
            } => {
                with_float!(dtype, |T| outputs
                    .fill::<T>(n, |out| rng.normal(out, mean, std)))
            }
            Call::LogNormal {
                ref dtype,
                n,
                mean,
                std,
            } => {
                with_float!(dtype, |T| outputs
                    .fill::<T>(n, |out| rng.log_normal(out, mean, std)))
            }
            Call::Exponential { ref dtype, n, rate } => {
                with_float!(dtype, |T| outputs
                    .fill::<T>(n, |out| rng.exponential(out, rate)))
            }
            Call::Cauchy {
                ref dtype,
                n,
                median,
                sigma,
            } => {
                with_float!(dtype, |T| outputs
                    .fill::<T>(n, |out| rng.cauchy(out, median, sigma)))
            }
            Call::Geometric { ref dtype, n, p } => {
                with_any_dtype!(dtype, |T| outputs.fill::<T>(n, |out| rng.geometric(out, p)))
            }
            Call::Randint {
                ref dtype,
                n,
                low,
                high,
            } => {
                with_any_dtype!(dtype, |T| outputs
                    .fill::<T>(n, |out| rng.randint(out, low, high)))
            }
            Call::Bernoulli {
                ref dtype,
                n,
                p: NumberOrList::Number(p),
                ..
            } => {
                with_any_dtype!(dtype, |T| outputs.fill::<T>(n, |out| rng.bernoulli(out, p)))
            }
            Call::Bernoulli {
                ref dtype,
                n,
                p: NumberOrList::List(ref list),
                ref p_dtype,
            } => {
                with_float!(p_dtype.as_deref().unwrap_or("f32"), |P| {
                    let p = outputs.floats::<P>(list, n)?;
                    with_any_dtype!(dtype, |T| outputs
                        .fill::<T>(n, |out| rng.bernoulli_each(out, &p)))
                })
            }
            Call::Dropout(ref call) => {
                with_float!(call.dtype, |T| call.run::<B, T>(rng, outputs, false))
            }
            Call::NativeDropout(ref call) => {
                with_float!(call.dtype, |T| call.run::<B, T>(rng, outputs, true))
            }
            Call::Randperm { ref dtype, n } => {
                with_any_dtype!(dtype, |T| outputs.fill::<T>(n, |out| rng.randperm(out)))
            }
            Call::Poisson {
                ref dtype,
                n,
                ref rate,
            } => with_float!(dtype, |T| {
                let rate = outputs.floats::<T>(rate, n)?;
                outputs.fill(n, |out| rng.poisson(out, &rate))
            }),
            Call::Gamma {
                ref dtype,
                n,
                ref alpha,
            } => with_float!(dtype, |T| {
                let alpha = outputs.floats::<T>(alpha, n)?;
                outputs.fill(n, |out| rng.standard_gamma(out, &alpha))
            }),
            Call::Multinomial {
                ref dtype,
                n,
                categories,
                rows,
                ref weights,
                ref weights_dtype,
            } => {
                let rows = rows.unwrap_or(1);
                with_float!(weights_dtype.as_deref().unwrap_or("f32"), |W| {
                    let weights = outputs.floats::<W>(weights, rows.saturating_mul(categories))?;
                    with_dtype!(dtype, [i64], |T| outputs.fill::<T>(
                        rows.saturating_mul(n),
                        |out| rng.multinomial(out, &weights, rows as usize)
                    ))
                })
            }
            Call::Unknown => bail!("there is no such op"),
        };
        Ok(Some(outcome?.at_offset(rng.offset()?)))
    }
}

impl Dropout {
    fn run<B: Backend, T: Float>(
        &self,
        rng: &mut Generator<B>,
        outputs: &Outputs<B>,
        masked: bool,
    ) -> Result<Outcome> {
        let (n, p, input) = (self.n, self.p, outputs.floats::<T>(&self.input, self.n)?);
        let width =
            VectorWidth::at_address::<T>(n, u64::from(self.misalignment) * size_of::<T>() as u64);
        if !masked {
            return outputs.fill(n, |out| rng.dropout(out, &input, p, width));
        }
        let mut mask = outputs.tiled([u8::MAX], n)?;
        let outcome = outputs.fill(n, |out| {
            rng.native_dropout(out, &mut mask, &input, p, width)
        })?;
        Ok(outcome.and(&outputs.backend.download(&mask)?))
    }
}
