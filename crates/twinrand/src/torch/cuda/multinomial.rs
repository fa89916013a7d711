//! `multinomial` without replacement.

use std::num::NonZeroU32;
use std::ops::Range;

use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::grid::round_rows;
use twinrand_core::plan::torch::bar::LeastNoise;
use twinrand_core::plan::torch::distributions::{exponential, fine_exponential};
use twinrand_core::plan::torch::multinomial::proves_sound;
use twinrand_core::plan::torch::race::{Argmax, Finish, Race};
use twinrand_core::plan::torch::shortlist::{Shortlists, Survey};
use twinrand_core::plan::walk::{Spot, Walk, Walked};
use twinrand_core::plan::{Each, Span};
use twinrand_core::transform::Transform;

use super::PhiloxCall;
use super::pieces::{Launches, Piece, overlaps};
use crate::memory::Runnable;
use crate::ops::multinomial::Checked;
use crate::{AnyInput, AnyView, DType, Float, Result, bf16, f16};

/// The most rows whose winners a race names itself.
const MOST_FINISHED: u64 = 1024;

/// The tensors of a draw without replacement.
pub(super) struct Draw {
    pub tensors: Checked,
    /// The weights, in row-major order.
    pub weights: AnySpan,
    /// From those to their noise, which PyTorch draws in the order of the weights' memory. There is no walk if
    /// that is row-major.
    noise_order: Option<Box<Walk>>,
}

/// What a pass over the weights is for.
#[derive(Clone, Copy)]
pub(super) enum Pass {
    /// With the greatest keys, if it is the second over `f64`.
    Leaders(Span<u64>, Span<u64>),
    Finish(Finish),
    /// With the number of the attempt.
    Survey(Shortlists, u32),
    Shortlists(Shortlists),
}

/// For a walk that visits each place of its first tensor, the walk from those places to its indices.
fn inverse(walk: &Walk) -> Box<Walk> {
    let mut axes = Vec::from_iter(walk.axes().map(|(extent, step)| {
        let (index, places) = (step.places[0], [step.index, 0, 0]);
        (extent, Spot { index, places })
    }));
    axes.sort_by_key(|(_, step)| step.index);
    Box::new(Walk::new(0, axes.into_iter()).expect("it has no more axes"))
}

impl<'a> PhiloxCall<'a> {
    pub fn multinomial(
        &mut self,
        out: AnyView<'a>,
        weights: AnyInput<'a>,
        rows: u64,
    ) -> Result<u64> {
        self.call.device().refuse_capture()?;
        let draw = self.lend_to_draw(out, weights, rows)?;
        if draw.tensors.samples.get() > 1 {
            return self.draw_several(&draw, rows);
        }
        let passes = draw.passes();
        let scratch = self.scratch.reserve(&mut self.call, passes * rows)?;
        let leaders = scratch.part(0, rows);
        let words = self.find_leaders(&draw, leaders, scratch.part(rows, rows))?;
        if !self.call.download(leaders)?.into_iter().all(proves_sound) {
            draw.tensors.require_sound_weights(&mut self.call)?;
        }
        self.call.run(&draw.argmax(leaders))?;
        Ok(words)
    }

    pub fn multinomial_no_wait(&mut self, out: AnyView<'a>, weights: AnyInput<'a>) -> Result<u64> {
        // A graph would outlive the scratch memory, which moves when it grows.
        if weights.dtype() == DType::F64 || weights.require_packed("the weights").is_err() {
            self.call.device().refuse_capture()?;
        }
        let rows = out.len() as u64;
        let draw = self.lend_to_draw(out, weights, rows)?;
        if draw.can_finish(rows) && self.call.device().refuse_capture().is_ok() {
            let words = self.zeros.reserve(&mut self.call, MOST_FINISHED + 1)?;
            let finish = Finish {
                argmax: draw.argmax(words.part(0, rows)).0,
                arrivals: words.part(MOST_FINISHED, 1).cast(),
            };
            return self.race(&draw, 0..rows, Pass::Finish(finish));
        }
        let greatest_keys = match draw.passes() {
            1 => Span::EMPTY,
            _ => self.scratch.reserve(&mut self.call, rows)?,
        };
        let leaders = draw.tensors.out.cast();
        let words = self.find_leaders(&draw, leaders, greatest_keys)?;
        self.call.run(&draw.argmax(leaders))?;
        Ok(words)
    }

    fn lend_to_draw(&mut self, out: AnyView<'a>, weights: AnyInput<'a>, rows: u64) -> Result<Draw> {
        let (weights, walk) =
            self.call
                .packed_input("the weights", weights, self.packed_weights)?;
        Ok(Draw {
            tensors: Checked::shapes_only(&mut self.call, out, weights, rows, false)?,
            weights,
            noise_order: walk
                .filter(|walk| walk.axes().any(|(_, step)| step.index != step.places[0]))
                .map(|walk| inverse(&walk)),
        })
    }

    /// Only `f64` has `greatest_keys`, in which its first pass works.
    fn find_leaders(
        &mut self,
        draw: &Draw,
        leaders: Span<u64>,
        greatest_keys: Span<u64>,
    ) -> Result<u64> {
        let mut pass = |leaders: Span<u64>, greatest_keys| {
            self.call.clear(leaders)?;
            self.race(draw, 0..leaders.len, Pass::Leaders(leaders, greatest_keys))
        };
        if greatest_keys.len > 0 {
            pass(greatest_keys, Span::EMPTY)?;
        }
        pass(leaders, greatest_keys)
    }

    /// One pass over some rows. It returns the words that the noise of all rows reserves.
    pub(super) fn race(&mut self, draw: &Draw, rows: Range<u64>, pass: Pass) -> Result<u64> {
        let (name, dtype) = ("multinomial", draw.weights.dtype);
        if self.release.has_fine_exponential(dtype) {
            with_dtype!(name, dtype, [f16, bf16, f32], |E| {
                let noise = fine_exponential::<f32>(1.0);
                self.race_with::<_, E>(noise, LeastNoise::RISING, draw, rows, pass)
            })
        } else {
            with_dtype!(name, dtype, [f16, bf16, f32, f64], |E| {
                let noise = exponential::<<E as Float>::Real, E>(1.0);
                self.race_with::<_, E>(noise, LeastNoise::FALLING, draw, rows, pass)
            })
        }
    }

    /// The pass, in the launches that `exponential_` would make.
    fn race_with<T: Transform, W: Float>(
        &mut self,
        noise: T,
        least_noise: LeastNoise,
        draw: &Draw,
        rows: Range<u64>,
        pass: Pass,
    ) -> Result<u64>
    where
        Race<T, W>: Runnable,
        Each<Walked<Race<T, W>>>: Runnable,
        Each<Survey<T, W>>: Runnable,
    {
        let (classes, total) = (draw.tensors.classes, draw.weights.len);
        let [first, end] = [rows.start, rows.end].map(|row| row * u64::from(classes.get()));
        let (leaders, greatest_keys, shortlists) = match pass {
            Pass::Leaders(leaders, greatest_keys) => (leaders, greatest_keys, Shortlists::NONE),
            Pass::Finish(finish) => (finish.argmax.leaders, Span::EMPTY, Shortlists::NONE),
            Pass::Survey(lists, _) | Pass::Shortlists(lists) => (Span::EMPTY, Span::EMPTY, lists),
        };
        let round_rows = self.release.reserves_for(round_rows::<T>());
        let launches = Launches::new(self.card, size_of::<T::Value>(), round_rows);
        let order = draw.noise_order.as_deref();
        launches.run(
            total,
            &overlaps(if order.is_some() {
                0..total
            } else {
                first..end
            }),
            &mut |Piece { elements, ahead }| {
                let len = elements.end - elements.start;
                let plan = Race {
                    key: self.key.ahead(ahead),
                    threads: NonZeroU32::new(self.card.threads_for(len))
                        .expect("a launch has threads"),
                    start: elements.start as u32,
                    len: len as u32,
                    classes,
                    weights: draw.weights.span().part(first, end - first),
                    first: first as u32,
                    leaders,
                    greatest_keys,
                    shortlists,
                    finish: if let Pass::Finish(finish) = pass {
                        finish
                    } else {
                        Finish::NONE
                    },
                    least_noise,
                    noise,
                };
                let walked = || Walked {
                    plan,
                    walk: order.map_or_else(|| Walk::of_neighbours(0, total), |walk| *walk),
                };
                match (pass, order) {
                    (Pass::Survey(_, attempt), _) => {
                        let race = walked();
                        self.call.run(&Each(Survey { race, attempt }))
                    }
                    (_, Some(_)) => self.call.run(&Each(walked())),
                    (_, None) => self.call.run(&plan),
                }
            },
        )
    }
}

impl Draw {
    /// Whether the race is one launch, with few enough rows for one block to finish.
    fn can_finish(&self, rows: u64) -> bool {
        let is_one_launch = Launches::is_one(self.weights.len, size_of::<f32>());
        self.passes() == 1 && self.noise_order.is_none() && is_one_launch && rows <= MOST_FINISHED
    }

    fn passes(&self) -> u64 {
        if self.weights.dtype == DType::F64 {
            2
        } else {
            1
        }
    }

    fn argmax(&self, leaders: Span<u64>) -> Each<Argmax> {
        Each(Argmax {
            leaders,
            weights: self.tensors.weights,
            classes: self.tensors.classes.get(),
            out: self.tensors.out,
        })
    }
}
