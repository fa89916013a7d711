//! `multinomial`. The device checks the weights and draws the noise, and the host picks the classes.

use twinrand_core::FloatType;
use twinrand_core::math::Real;
use twinrand_core::plan::any_span::{AnySpan, FloatSpan, rounded_to};
use twinrand_core::plan::torch_cpu::Source;
use twinrand_core::plan::torch_cpu::mkl::{Distribution, Mcg31};

use super::serve::MtCall;
use super::top::{self, Entry};
use crate::error::require_floats;
use crate::error::with_room;
use crate::memory::Use;
use crate::ops::multinomial::Checked;
use crate::{AnyInput, AnyView, DType, Result};

/// Rows are taken together until they have this many weights, which bounds the scratch memory.
const BATCH_WEIGHTS: u64 = 1 << 18;

/// `multinomial_with_replacement_apply`: looks uniforms up in a row's running sums, which are kept in `R`.
fn look_up<R: Real>(source: &mut Source, row: &mut [f64], samples: usize, picks: &mut Vec<i64>) {
    let mut total = R::ZERO;
    for weight in row.iter_mut() {
        total = total + R::from_f64(*weight);
        *weight = total.to_f64();
    }
    // The last share is taken to be 1, so it need not be searched.
    let sums = &row[..row.len() - 1];
    picks.extend((0..samples).map(|_| {
        let uniform = source.uniform();
        sums.partition_point(|&sum| (R::from_f64(sum) / total).to_f64() < uniform) as i64
    }));
}

/// A weight divided by its noise, in the noise's type.
fn score(float: FloatType, weight: f64, noise: f64) -> f64 {
    match float {
        FloatType::F64 => weight / noise,
        FloatType::F16 | FloatType::BF16 | FloatType::F32 => {
            rounded_to(float, weight as f32 / noise as f32).into()
        }
    }
}

impl<'a> MtCall<'a> {
    pub fn multinomial(
        &mut self,
        out: AnyView<'a>,
        weights: AnyInput<'a>,
        rows: u64,
        replaces: bool,
    ) -> Result<()> {
        let dtype = weights.dtype();
        let weights = self.call.lend("the weights", Use::Read(weights))?;
        let Checked {
            out,
            weights,
            classes,
            samples,
        } = Checked::new(&mut self.call, out, weights, rows, replaces)?;
        let (classes, samples) = (classes.get() as usize, samples.get() as usize);
        let batch_len = BATCH_WEIGHTS.next_multiple_of(classes as u64);
        let mut picks = with_room(out.len as usize)?;
        // One sample is the same with replacement and without, and PyTorch makes it without.
        let (races, noise_type) = (!replaces || samples == 1, self.release.race_type(dtype));
        let mkl = (races && self.has_mkl()).then(|| self.exponential_engine(noise_type));
        for first in (0..weights.len).step_by(batch_len as usize) {
            let batch = weights.part(first, batch_len);
            if !races {
                let look_up = if dtype == DType::F64 {
                    look_up::<f64>
                } else {
                    look_up::<f32>
                };
                for row in self.download(batch)?.chunks_exact_mut(classes) {
                    look_up(&mut self.source, row, samples, &mut picks);
                }
            } else {
                let mkl = mkl.map(|engine| engine.ahead(first));
                for row in self
                    .race(batch, noise_type, mkl, classes)?
                    .chunks_exact_mut(classes)
                {
                    top::rank(row, samples);
                    picks.extend(row[..samples].iter().map(|entry| i64::from(entry.class)));
                }
            }
        }
        self.call.upload(out, &picks)
    }

    /// Gives each class the score weight / noise, with exponential noise of type `dtype`. The highest scores win.
    fn race(
        &mut self,
        weights: FloatSpan,
        dtype: DType,
        mkl: Option<Mcg31>,
        classes: usize,
    ) -> Result<Vec<Entry>> {
        let room = self
            .scratch
            .noise
            .reserve::<f64>(&mut self.call, weights.len)?;
        let noise = AnySpan::new(room.start.cast(), weights.len, dtype);
        match mkl {
            Some(engine) => self.draw_from(
                engine,
                noise.into(),
                Distribution::Exponential { mean: 1.0 },
            )?,
            None => self.exponential(noise.into(), 1.0)?,
        }
        let noise = require_floats("the noise", noise)?;
        let (float, noise, weights) = (noise.float, self.download(noise)?, self.download(weights)?);
        let mut entries = with_room(weights.len())?;
        for (weights, noise) in weights.chunks(classes).zip(noise.chunks(classes)) {
            entries.extend(
                weights
                    .iter()
                    .zip(noise)
                    .zip(0..)
                    .map(|((&weight, &noise), class)| Entry {
                        score: score(float, weight, noise),
                        class,
                    }),
            );
        }
        Ok(entries)
    }
}
