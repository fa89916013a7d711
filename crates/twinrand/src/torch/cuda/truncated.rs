//! `nn.init.trunc_normal_` as a row of the CUDA generator's fills.

use twinrand_core::math::Toolkit;
use twinrand_core::plan::Span;
use twinrand_core::plan::torch::distributions::{normal, uniform};
use twinrand_core::plan::torch::truncated::Truncated;

use super::PhiloxCall;
use crate::memory::{Arranged, Call};
use crate::torch::truncated::{Draws, accepts_all};
use crate::{AnyView, Error, Float, Result, bf16, f16};

/// A call of the CUDA generator, and the words that its draws have reserved so far.
struct Reserving<'o, 'a> {
    operation: &'o mut PhiloxCall<'a>,
    words: u64,
}

impl Reserving<'_, '_> {
    fn pass(&mut self, words: u64) {
        self.operation.key = self.operation.key.ahead(words);
        self.words += words;
    }
}

impl<'a> Draws<'a> for Reserving<'_, 'a> {
    const CUDA: bool = true;

    fn toolkit(&self) -> Toolkit {
        self.operation.release.toolkit()
    }

    fn call(&mut self) -> &mut Call<'a> {
        &mut self.operation.call
    }

    fn scratch(&mut self, len: u64) -> Result<Span<u64>> {
        let PhiloxCall { call, scratch, .. } = self.operation;
        scratch.reserve(call, len)
    }

    fn draw_uniform(&mut self, out: Arranged, low: f64, high: f64) -> Result<()> {
        with_dtype!(
            "uniform",
            out.target.out.dtype,
            [f16, bf16, f32, f64],
            |E| {
                let transform =
                    uniform::<<E as Float>::Real, E>(self.operation.card.vendor(), low, high);
                self.operation.launch(out, transform)
            }
        )
        .map(|words| self.pass(words))
    }

    fn draw_normal(&mut self, out: Arranged, mean: f64, std: f64) -> Result<()> {
        with_dtype!("normal", out.target.out.dtype, [f16, bf16, f32, f64], |E| {
            let transform = normal::<<E as Float>::Real, E>(mean, std);
            self.operation.launch(out, transform)
        })
        .map(|words| self.pass(words))
    }
}

impl<'a> PhiloxCall<'a> {
    pub fn trunc_normal(&mut self, out: AnyView<'a>, law: Truncated, rejects: bool) -> Result<u64> {
        let mut draws = Reserving {
            operation: self,
            words: 0,
        };
        match rejects {
            true if out.is_whole() => draws.reject(out, law)?,
            // A part cannot know how many rounds the whole takes, unless that is sure to be one.
            true if accepts_all(law) => {
                let out = draws.operation.lend_to_fill(out)?;
                draws.draw_normal(out, law.mean, law.std)?;
            }
            true => {
                let (len, total) = (out.len() as u64, out.total());
                return Err(Error::NotWhole { len, total });
            }
            false => draws.invert(out, law)?,
        }
        Ok(draws.words)
    }
}
