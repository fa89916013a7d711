//! `multinomial` without replacement.

use std::num::NonZeroU32;

use twinrand_core::plan::any_span::{AnySpan, FloatSpan};
use twinrand_core::plan::order::grid::round_rows;
use twinrand_core::plan::sort::{Order, Spread};
use twinrand_core::plan::torch::distributions::{exponential, fine_exponential};
use twinrand_core::plan::torch::multinomial::{FindDoubt, Score, Winners, proves_sound};
use twinrand_core::plan::torch::race::{Crown, Race};
use twinrand_core::plan::torch::ties::{FewWinners, NETWORK_SLOTS};
use twinrand_core::plan::walk::{Walk, Walked};
use twinrand_core::plan::{Each, Span};
use twinrand_core::transform::Transform;

use super::pieces::{Launches, Piece};
use super::stream::Operation;
use super::{Generator, Request};
use crate::error::{at_most, require, require_floats};
use crate::memory::{Arranged, Call, Runnable};
use crate::weights::live_rows;
use crate::{AnyInput, AnyView, Backend, DType, Float, Memory, Result, bf16, f16, sort};

/// `FLOAT32_MAX_CONSECUTIVE_INT` in PyTorch's `Distributions.cpp`.
const MOST_CLASSES: u64 = 1 << 24;

impl<B: Backend> Generator<B> {
    /// `torch.multinomial` without replacement: from each of `rows` rows of `weights`, a row of `out`
    /// of distinct classes, in the order drawn. With one sample a row, it is also PyTorch's result with
    /// replacement.
    ///
    /// Each class scores its weight over an exponential variate, and the highest scores win (Efraimidis and
    /// Spirakis, 2006).
    ///
    /// Classes whose scores tie, such as those of weight 0, come in the order that PyTorch's CUDA `topk`
    /// leaves them in. The weights are checked before anything is written, and on a GPU the call waits
    /// for the verdict. For one sample it keeps 8 bytes of scratch memory for each row, or 16 in `f64`. For
    /// several it keeps as much as [`randperm`](Self::randperm) does, for each weight.
    ///
    /// ```
    /// use twinrand::{Card, Cpu, torch};
    ///
    /// let weights = [0.0f32, 10.0, 3.0, 0.0, /* second row */ 1.0, 0.0, 0.0, 0.0];
    /// let mut classes = [0; 2];
    /// torch::Generator::new(Cpu::new(), 0, Card::A100).multinomial(&mut classes, &weights, 2)?;
    /// assert!(matches!(classes, [1 | 2, 0]));
    /// # Ok::<(), twinrand::Error>(())
    /// ```
    ///
    /// # Errors
    /// - If a weight is negative or not finite, or a row has none above 0.
    /// - Unless `rows` divides both lengths, with 1 <= samples <= classes <= 2^24.
    /// - If there are 2^32 weights or more, or during the capture of a CUDA graph.
    #[doc(alias("torch.multinomial", "Categorical"))]
    pub fn multinomial<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, i64> + ?Sized),
        weights: &(impl Memory<B, T> + ?Sized),
        rows: usize,
    ) -> Result<()> {
        let (weights, rows) = (AnyInput::new(weights), rows as u64);
        self.fill(Request::Multinomial { weights, rows }, AnyView::new(out))
    }

    /// [`multinomial`](Self::multinomial) of one sample from each row, which does not wait for a GPU and can
    /// be captured in a CUDA graph. `weights` has a row for each element of `out`.
    ///
    /// Nothing waits for a verdict on the weights. So a row with one that is negative or not finite, or with
    /// none above 0, gives -1, and the generator moves on all the same.
    ///
    /// ```
    /// use twinrand::{Card, Cpu, torch};
    ///
    /// let weights = [0.0, 0.0, 3.0, /* second row */ 1.0, f32::NAN, 0.0];
    /// let mut tokens = [0; 2];
    /// torch::Generator::new(Cpu::new(), 0, Card::A100).multinomial_no_wait(&mut tokens, &weights)?;
    /// assert_eq!(tokens, [2, -1]);
    /// # Ok::<(), twinrand::Error>(())
    /// ```
    ///
    /// # Errors
    /// - Unless the rows divide the weights, with from 1 to 2^24 classes, and fewer than 2^32 weights in all.
    /// - During a capture, if the weights are `f64` or have strides. Only those need scratch memory.
    pub fn multinomial_no_wait<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, i64> + ?Sized),
        weights: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let weights = AnyInput::new(weights);
        self.fill(Request::MultinomialNoWait { weights }, AnyView::new(out))
    }
}

/// The length of each of `rows` rows of `len` elements, from 1 to `most`.
fn row_length(
    len: u64,
    rows: u64,
    [whole, row]: [&'static str; 2],
    most: u64,
) -> Result<NonZeroU32> {
    require(
        len > 0 && len.is_multiple_of(rows),
        whole,
        "a positive multiple of the number of rows",
        len,
    )?;
    let length = at_most(row, len / rows, most)? as u32;
    Ok(NonZeroU32::new(length).expect("the rows are not empty"))
}

/// The tensors of a `multinomial`, whose shapes are sound.
#[derive(Clone, Copy)]
pub(super) struct Checked {
    pub out: Span<i64>,
    pub weights: FloatSpan,
    pub classes: NonZeroU32,
    pub samples: NonZeroU32,
}

impl Checked {
    /// Lends the output to the call, which has the weights. On a GPU it waits for the verdict on the weights.
    pub fn new<'a>(
        call: &mut Call<'a>,
        out: AnyView<'a>,
        weights: AnySpan,
        rows: u64,
        replaces: bool,
    ) -> Result<Self> {
        let tensors = Self::shapes_only(call, out, weights, rows, replaces)?;
        tensors.require_sound_weights(call)?;
        Ok(tensors)
    }

    fn shapes_only<'a>(
        call: &mut Call<'a>,
        out: AnyView<'a>,
        weights: AnySpan,
        rows: u64,
        replaces: bool,
    ) -> Result<Self> {
        let out = call.output("the output", out)?.span::<i64>();
        let weights = require_floats("the weights", weights)?;
        require(rows > 0, "the number of rows", "at least 1", rows)?;
        at_most("the number of weights", weights.len, u32::MAX.into())?;
        let names = ["the number of weights", "the number of classes"];
        let classes = row_length(weights.len, rows, names, MOST_CLASSES)?;
        let (row, most) = match replaces {
            true => ("the number of samples", u32::MAX),
            false => ("the number of samples without replacement", classes.get()),
        };
        let samples = row_length(out.len, rows, ["the output's length", row], most.into())?;
        Ok(Self {
            out,
            weights,
            classes,
            samples,
        })
    }

    fn require_sound_weights(&self, call: &mut Call) -> Result<()> {
        match live_rows(call, self.weights, 0, self.classes)?.position(|live| !live) {
            Some(row) => require(
                false,
                "each row's sum of weights",
                "above 0",
                format_args!("0 in row {row}"),
            ),
            None => Ok(()),
        }
    }
}

/// The tensors of a draw without replacement.
struct Draw {
    tensors: Checked,
    /// The weights, in row-major order.
    weights: AnySpan,
    /// PyTorch draws the noise in the order of the weights' memory. There is no walk if that is row-major.
    noise_order: Option<Box<Walk>>,
}

impl<'a> Operation<'a> {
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
        let scratch = self.sorting.reserve(&mut self.call, passes * rows)?;
        let leaders = scratch.part(0, rows);
        let words = self.race(&draw, leaders, scratch.part(rows, rows))?;
        if !self.call.download(leaders)?.into_iter().all(proves_sound) {
            draw.tensors.require_sound_weights(&mut self.call)?;
        }
        self.call.run(&draw.crown(leaders))?;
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
            _ => self.sorting.reserve(&mut self.call, rows)?,
        };
        let leaders = draw.tensors.out.cast();
        let words = self.race(&draw, leaders, greatest_keys)?;
        self.call.run(&draw.crown(leaders))?;
        Ok(words)
    }

    fn lend_to_draw(&mut self, out: AnyView<'a>, weights: AnyInput<'a>, rows: u64) -> Result<Draw> {
        let (weights, walk) = self
            .call
            .packed_input("the weights", weights, self.packing)?;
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
            match self.release.has_fine_exponential(dtype) {
                // The release that brought it also brought noise in `f32` for the narrower weights.
                true => with_dtype!(name, dtype, [f16, bf16, f32], |E| {
                    self.race_with::<_, E>(
                        fine_exponential::<f32>(1.0),
                        draw,
                        leaders,
                        greatest_keys,
                    )
                }),
                false => with_dtype!(name, dtype, [f16, bf16, f32, f64], |E| {
                    let noise = exponential::<<E as Float>::Real, E>(1.0);
                    self.race_with::<_, E>(noise, draw, leaders, greatest_keys)
                }),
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
            spread: match draw.weights.dtype == DType::F64 {
                true => Spread::FallingF64,
                false => Spread::FallingF32,
            },
            flip: u64::MAX,
        };
        let sort = sort::plan_in(&mut self.call, self.sorting, descending)?;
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

    fn crown(&self, leaders: Span<u64>) -> Each<Crown> {
        Each(Crown {
            leaders,
            weights: self.tensors.weights,
            classes: self.tensors.classes.get(),
            out: self.tensors.out,
        })
    }
}
