//! `megengine`: one operator of each kind, each with a stream of its own.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use twinrand::megengine::{Beta, Gamma, Gaussian, Permutation, Poisson, Shuffle, Uniform};
use twinrand::{Backend, Buffer, Element, bf16, f16};

use crate::cases::json::Numbers;
use crate::cases::{Api, Outcome, Outputs};

pub struct MegEngine<B> {
    uniform: Uniform<B>,
    gaussian: Gaussian<B>,
    gamma: Gamma<B>,
    beta: Beta<B>,
    poisson: Poisson<B>,
    permutation: Permutation<B>,
    shuffle: Shuffle<B>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    seed: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Call {
    Uniform {
        dtype: String,
        n: u64,
    },
    Normal {
        dtype: String,
        n: u64,
        mean: f64,
        std: f64,
    },
    Gamma {
        dtype: String,
        n: u64,
        shape: Numbers,
        scale: Numbers,
    },
    Beta {
        dtype: String,
        n: u64,
        alpha: Numbers,
        beta: Numbers,
    },
    Poisson {
        dtype: String,
        n: u64,
        rate: Numbers,
    },
    Permutation {
        dtype: String,
        n: u64,
    },
    Shuffle {
        dtype: String,
        n: u64,
        cols: u64,
        input: Numbers,
    },
    SetSeed {
        value: u64,
    },
    #[serde(other)]
    Unknown,
}

impl<B: Backend> MegEngine<B> {
    /// The reordered matrix, then its indices.
    fn shuffled<T: Element>(
        &mut self,
        outputs: &Outputs<B>,
        rows: u64,
        input: Buffer<B, T>,
    ) -> Result<Outcome> {
        let mut indices = outputs.tiled([-1], rows)?;
        let outcome = outputs.fill(input.len() as u64, |out| {
            self.shuffle.forward(out, &mut indices, &input)
        })?;
        Ok(outcome.and(&outputs.backend.download(&indices)?))
    }
}

impl<B: Backend> Api<B> for MegEngine<B> {
    type Setup = Setup;
    type Call = Call;

    fn start(backend: &B, &Setup { seed }: &Setup) -> Result<Self> {
        Ok(Self {
            uniform: Uniform::new(backend.clone(), seed),
            gaussian: Gaussian::new(backend.clone(), seed),
            gamma: Gamma::new(backend.clone(), seed),
            beta: Beta::new(backend.clone(), seed),
            poisson: Poisson::new(backend.clone(), seed),
            permutation: Permutation::new(backend.clone(), seed),
            shuffle: Shuffle::new(backend.clone(), seed),
        })
    }

    fn call(&mut self, call: &Call, outputs: &Outputs<B>) -> Result<Option<Outcome>> {
        Ok(Some(match *call {
            Call::Uniform { ref dtype, n } => with_dtype!(dtype, [f32], |T| outputs
                .fill::<T>(n, |out| self.uniform.fill(out)))?,
            Call::Normal {
                ref dtype,
                n,
                mean,
                std,
            } => with_dtype!(dtype, [f32], |T| {
                outputs.fill::<T>(n, |out| self.gaussian.fill(out, mean as f32, std as f32))
            })?,
            Call::Gamma {
                ref dtype,
                n,
                ref shape,
                ref scale,
            } => with_dtype!(dtype, [f32, f16, bf16], |T| {
                let (shape, scale) = (outputs.floats(shape, n)?, outputs.floats(scale, n)?);
                outputs.fill::<T>(n, |out| self.gamma.fill(out, &shape, &scale))
            })?
            .at_offset(self.gamma.offset()),
            Call::Beta {
                ref dtype,
                n,
                ref alpha,
                ref beta,
            } => with_dtype!(dtype, [f32, f16, bf16], |T| {
                let (alpha, beta) = (outputs.floats(alpha, n)?, outputs.floats(beta, n)?);
                outputs.fill::<T>(n, |out| self.beta.fill(out, &alpha, &beta))
            })?
            .at_offset(self.beta.offset()),
            Call::Poisson {
                ref dtype,
                n,
                ref rate,
            } => with_dtype!(dtype, [f32, f16, bf16], |T| {
                let rate = outputs.floats(rate, n)?;
                outputs.fill::<T>(n, |out| self.poisson.fill(out, &rate))
            })?
            .at_offset(self.poisson.offset()),
            Call::Permutation { ref dtype, n } => with_dtype!(dtype, [i32, i16, f32], |T| {
                outputs.fill::<T>(n, |out| self.permutation.fill(out))
            })?
            .at_offset(self.permutation.offset()),
            Call::Shuffle {
                ref dtype,
                n,
                cols,
                ref input,
            } => {
                let len = n.checked_mul(cols).context("the matrix is too large")?;
                let outcome = if dtype == "i32" {
                    let whole = input.iter().map(|value| value.round_ties_even() as i32);
                    self.shuffled(outputs, n, outputs.tiled(whole, len)?)
                } else {
                    with_dtype!(dtype, [f32, f16], |T| self.shuffled::<T>(
                        outputs,
                        n,
                        outputs.floats(input, len)?
                    ))
                };
                outcome?.at_offset(self.shuffle.offset())
            }
            Call::SetSeed { value } => {
                self.uniform.set_seed_without_rewind(value);
                self.gaussian.set_seed_without_rewind(value);
                self.gamma.set_seed_without_rewind(value);
                self.beta.set_seed_without_rewind(value);
                self.poisson.set_seed_without_rewind(value);
                self.permutation.set_seed_without_rewind(value);
                self.shuffle.set_seed_without_rewind(value);
                return Ok(None);
            }
            Call::Unknown => bail!("there is no such op"),
        }))
    }
}
