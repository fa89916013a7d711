//! `multinomial` without replacement.

use std::num::NonZeroU32;

use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::grid::round_rows;
use twinrand_core::plan::sort::{Order, Spread};
use twinrand_core::plan::torch::distributions::{exponential, fine_exponential};
use twinrand_core::plan::torch::multinomial::{FindDoubt, Score, Winners, proves_sound};
use twinrand_core::plan::torch::race::{Argmax, Race};
use twinrand_core::plan::torch::ties::{FewWinners, NETWORK_SLOTS};
use twinrand_core::plan::walk::{Walk, Walked};
use twinrand_core::plan::{Each, Span};
use twinrand_core::transform::Transform;

use super::PhiloxCall;
use super::pieces::{Launches, Piece};
use crate::error::require_floats;
use crate::memory::{Arranged, Runnable};
use crate::ops::sort;
use crate::torch::weights::Checked;
use crate::{AnyInput, AnyView, DType, Float, Result, bf16, f16};

/// The tensors of a draw without replacement.
struct Draw {
    tensors: Checked,
    /// The weights, in row-major order.
    weights: AnySpan,
    /// PyTorch draws the noise in the order of the weights' memory. There is no walk if that is row-major.
    noise_order: Option<Box<Walk>>,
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
            return self.draw_several(draw, rows);
        }
        let passes = draw.passes();
        let scratch = self.scratch.reserve(&mut self.call, passes * rows)?;
        let leaders = scratch.part(0, rows);
        let words = self.race(&draw, leaders, scratch.part(rows, rows))?;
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
        let greatest_keys = match draw.passes() {
            1 => Span::EMPTY,
            _ => self.scratch.reserve(&mut self.call, rows)?,
        };
        let leaders = draw.tensors.out.cast();
        let words = self.race(&draw, leaders, greatest_keys)?;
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
                .filter(|walk| walk.axes().any(|(_, step)| step.index != step.places[0])),
        })
    }

    /// Finds each row's leader. Only `f64` has `greatest_keys`, in which its first pass works.
    fn race(&mut self, draw: &Draw, leaders: Span<u64>, greatest_keys: Span<u64>) -> Result<u64> {
        let (name, dtype) = ("multinomial", draw.weights.dtype);
        let mut pass = |leaders, greatest_keys| {
            self.call.clear(leaders)?;
            if self.release.has_fine_exponential(dtype) {
                with_dtype!(name, dtype, [f16, bf16, f32], |E| {
                    self.race_with::<_, E>(
                        fine_exponential::<f32>(1.0),
                        draw,
                        leaders,
                        greatest_keys,
                    )
                })
            } else {
                with_dtype!(name, dtype, [f16, bf16, f32, f64], |E| {
                    let noise = exponential::<<E as Float>::Real, E>(1.0);
                    self.race_with::<_, E>(noise, draw, leaders, greatest_keys)
                })
            }
        };
        if greatest_keys.len > 0 {
            pass(greatest_keys, Span::EMPTY)?;
        }
        pass(leaders, greatest_keys)
    }

    /// One pass, in the launches that `exponential_` would make.
    fn race_with<T: Transform, W: Float>(
        &mut self,
        noise: T,
        draw: &Draw,
        leaders: Span<u64>,
        greatest_keys: Span<u64>,
    ) -> Result<u64>
    where
        Race<T, W>: Runnable,
        Each<Walked<Race<T, W>>>: Runnable,
    {
        let rows = self.release.reserves_for(round_rows::<T>());
        let launches = Launches::new(self.card, size_of::<T::Value>(), rows);
        launches.run(
            draw.weights.len,
            &|_| true,
            &mut |Piece { elements, ahead }| {
                let len = elements.end - elements.start;
                let plan = Race {
                    key: self.key.ahead(ahead),
                    threads: NonZeroU32::new(self.card.threads_for(len))
                        .expect("a launch has threads"),
                    start: elements.start as u32,
                    len: len as u32,
                    classes: draw.tensors.classes,
                    weights: draw.weights.span(),
                    leaders,
                    greatest_keys,
                    noise,
                };
                match draw.noise_order.as_deref() {
                    Some(&walk) => self.call.run(&Each(Walked { plan, walk })),
                    None => self.call.run(&plan),
                }
            },
        )
    }

    fn draw_several(&mut self, draw: Draw, rows: u64) -> Result<u64> {
        let Checked {
            out,
            weights,
            classes,
            samples,
        } = draw.tensors;
        let descending = Order {
            rows,
            columns: classes.get(),
            keep: samples.get(),
            bits: 64,
            spread: if draw.weights.dtype == DType::F64 {
                Spread::FallingF64
            } else {
                Spread::FallingF32
            },
            flip: u64::MAX,
        };
        let sort = sort::plan_in(&mut self.call, self.scratch, descending)?;
        // Until the sort runs, its spare memory holds the noise.
        let noise_type = self.release.race_type(draw.weights.dtype);
        let noise = AnySpan::new(sort.spare.start.cast(), weights.len, noise_type);
        let noise_in_order = Arranged {
            walk: draw.noise_order,
            is_whole: false,
            ..noise.into()
        };
        let words = self.exponential(noise_in_order, 1.0)?;
        let sorted = sort.pairs.keys;
        self.call.run(&Each(Score {
            weights,
            noise: require_floats("the noise", noise)?,
            keys: sorted,
        }))?;
        self.call.run(&sort)?;
        if self.call.inspect(1, |status| {
            Each(FindDoubt {
                sorted,
                classes,
                status,
            })
        })? != [0]
        {
            draw.tensors.require_sound_weights(&mut self.call)?;
        }
        let winners = Winners {
            sorted: sort.pairs.indices,
            out,
            classes: classes.get(),
            samples,
        };
        if samples.get() <= NETWORK_SLOTS as u32 {
            self.call.run(&Each(FewWinners {
                winners,
                keys: sorted,
            }))?;
        } else {
            self.call.run(&Each(winners))?;
        }
        Ok(words)
    }
}

impl Draw {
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
