//! One call: from a request to the draw that serves it.

use twinrand_core::FloatType;
use twinrand_core::plan::Span;
use twinrand_core::plan::any_span::FloatSpan;
use twinrand_core::plan::order::sequence::Draw;
use twinrand_core::plan::torch::integers::Integers;
use twinrand_core::plan::torch::truncated::Truncated;
use twinrand_core::plan::torch_cpu::distributions::{BernoulliEach, Cauchy, Geometric};
use twinrand_core::plan::torch_cpu::normal::PairNormal;
use twinrand_core::plan::torch_cpu::{Narrowed, Source};

use super::Platform;
use crate::backend::InOrder;
use crate::error::with_room;
use crate::error::{require_floats, require_len};
use crate::memory::{Arranged, Call, Order, Runnable, Scratch, Target, Use};
use crate::ops::bernoulli::require_probabilities;
use crate::ops::sequence;
use crate::torch::moments::Moment::{Number, Tensor};
use crate::torch::tensors::Form;
use crate::torch::truncated::Draws;
use crate::torch::{Release, Request, bounds};
use crate::{AnyInput, AnyView, DType, Error, Float, Result, bf16, f16};

/// What a generator keeps on its device between calls.
#[derive(Debug, Default)]
pub(super) struct Scratches {
    lanes: Scratch,
    /// Draws that an operator needs on the way to its result.
    pub noise: Scratch,
    /// A stretch of a fill, of which a box takes a part.
    pub stretch: Scratch,
}

pub(super) struct MtCall<'a> {
    pub call: Call<'a>,
    pub scratch: &'a mut Scratches,
    pub platform: Platform,
    pub release: Release,
    pub source: Source,
}

impl<'a> MtCall<'a> {
    pub fn serve(&mut self, request: Request<'a>, out: AnyView<'a>) -> Result<()> {
        // `randperm_out_cpu` has a bf16 form, which the CUDA operator lacks.
        if !matches!((&request, out.dtype()), (Request::Randperm, DType::BF16)) {
            request.check(out.dtype())?;
        }
        self.refuse_unknown(&request, out.dtype())?;
        let platform = self.platform;
        let scaling = |shift, scale| platform.scaling::<f64>(shift, scale);
        macro_rules! with_target {
            ($method:ident($($argument:expr),+)) => {{
                let target = self.call.target(out)?;
                self.$method(target, $($argument),+)
            }};
        }
        // An operator with no tensor but its output serves boxes and strides too.
        macro_rules! fill {
            ($method:ident($($argument:expr),+)) => {
                fill!($method($($argument),+), Order::MemoryOf(0))
            };
            ($method:ident($($argument:expr),+), $order:expr) => {{
                let out = self.call.arrange(out, &[], None, $order)?;
                self.in_stretches(out, &|operation, target| operation.$method(target, $($argument),+))
            }};
        }
        let is_contiguous = !out.is_whole() || out.as_input().is_packed();
        match request {
            Request::Uniform { low, high } => fill!(uniform(low, high)),
            Request::Normal { mean, std } if is_contiguous => fill!(normal(mean, std)),
            Request::Normal { mean, std } | Request::NormalNonContiguous { mean, std } => {
                fill!(pairs(PairNormal::<false>(scaling(mean, std))))
            }
            Request::NormalEach { mean, std } => {
                with_target!(normal_each([Tensor(mean), Tensor(std)]))
            }
            Request::NormalEachMean { mean, std } => {
                with_target!(normal_each([Tensor(mean), Number(std)]))
            }
            Request::NormalEachStd { mean, std } => {
                with_target!(normal_each([Number(mean), Tensor(std)]))
            }
            Request::ComplexUniform { .. } | Request::ComplexNormal { .. } => {
                self.serve(request.of_parts(&out)?, out)
            }
            Request::LogNormal { mean, std } => {
                fill!(pairs(PairNormal::<true>(scaling(mean, std))))
            }
            Request::TruncNormal { mean, std, a, b } if self.release.truncates_by_rejection() => {
                self.reject(out, Truncated { mean, std, a, b })
            }
            Request::TruncNormal { mean, std, a, b }
            | Request::TruncNormalInverting { mean, std, a, b } => {
                self.invert(out, Truncated { mean, std, a, b })
            }
            Request::TruncNormalRejecting { mean, std, a, b } => {
                self.reject(out, Truncated { mean, std, a, b })
            }
            Request::Exponential { rate } => {
                fill!(exponential(rate), Self::order(self.has_mkl_for(rate)))
            }
            Request::Cauchy { median, sigma } => fill!(draw_f64(Cauchy(scaling(median, sigma)))),
            Request::Geometric { p } => fill!(draw(Geometric::new(p))),
            Request::Bernoulli { p } => fill!(bernoulli(p), Self::order(self.has_mkl())),
            Request::BernoulliEach { p } => with_target!(bernoulli_each(p)),
            Request::Randint { low, high } => {
                let (low, range) = bounds::integers(out.dtype(), low, high)?;
                let wide = self.release.draws_wide(out.dtype(), range);
                fill!(integers(low, range, wide))
            }
            Request::Random { low } => fill!(random(low)),
            Request::Dropout { input, p, .. } | Request::DropoutInPlace { input, p } => {
                with_target!(dropout(input, p))
            }
            Request::NativeDropout { mask, input, p, .. } => {
                with_target!(native_dropout(mask, input, p))
            }
            Request::FeatureDropout {
                input,
                p,
                channel_len,
            } => with_target!(feature_dropout(input, p, channel_len, Form::Plain)),
            Request::AlphaDropout {
                input,
                p,
                channel_len,
            } => with_target!(feature_dropout(input, p, channel_len, Form::Alpha)),
            Request::Rrelu {
                input,
                lower,
                upper,
            } => self.rrelu(out, input, [lower, upper]),
            Request::Binomial { count, p } => self.binomial(out, count, p),
            Request::Dirichlet { alpha, rows } => self.dirichlet(out, alpha, rows),
            Request::Randperm => self.randperm(out),
            Request::Poisson { rate } => self.poisson(out, rate),
            Request::Gamma { alpha } => self.gamma(out, alpha),
            Request::Multinomial { weights, rows } => self.multinomial(out, weights, rows, false),
            Request::MultinomialNoWait { weights } => {
                let rows = out.len() as u64;
                self.multinomial(out, weights, rows, false)
            }
            Request::MultinomialWithReplacement { weights, rows } => {
                self.multinomial(out, weights, rows, true)
            }
            #[allow(
                unreachable_patterns,
                reason = "a new operator may come to the CUDA generator first"
            )]
            other => Err(Error::NotReproducible {
                operation: other.name(),
                dtype: out.dtype(),
                reason: "only the CUDA generator has it",
            }),
        }
    }

    /// Makes the target's window, and moves on as for the whole.
    pub fn draw<D: Draw>(&mut self, target: Target, draw: D) -> Result<()>
    where
        for<'e> InOrder<'e, D>: Runnable,
    {
        let (engine, lanes) = (&mut self.source.engine, &mut self.scratch.lanes);
        sequence::fill(&mut self.call, engine, lanes, target, draw)
    }

    /// [`draw`](Self::draw), for values that are made in `f64` whatever the output's type is.
    pub fn draw_f64<D: Draw<Value = f64>>(&mut self, target: Target, draw: D) -> Result<()>
    where
        for<'e> InOrder<'e, Narrowed<D>>: Runnable,
    {
        let float = require_floats("the output", target.out)?.float;
        self.draw(target, Narrowed(draw, self.platform.narrowing(float)))
    }

    /// `low` plus a remainder by `range`, of two words if `wide`. A range of 0 stands for 2^64.
    fn integers(&mut self, target: Target, low: i64, range: u64, wide: bool) -> Result<()> {
        if wide {
            self.draw(target, Integers::<u64, 2>::new(low, range))
        } else {
            self.draw(target, Integers::<u64, 1>::new(low, range))
        }
    }

    /// `random_kernel`, and the branches of `random_from_to_impl` that have no upper bound.
    fn random(&mut self, target: Target, low: Option<i64>) -> Result<()> {
        let dtype = target.out.dtype;
        let Some(low) = low else {
            // Here the type decides the number of words, not the range.
            return self.integers(target, 0, bounds::whole_numbers(dtype), dtype.size() == 8);
        };
        let (low, range) = bounds::integers_from(dtype, low)?;
        self.integers(
            target,
            low,
            range,
            range == 0 || self.release.draws_wide(dtype, range),
        )
    }

    fn bernoulli_each(&mut self, target: Target, p: AnyInput<'a>) -> Result<()> {
        const WHAT: &str = "the tensor of probabilities";

        let p = self.call.lend(WHAT, Use::ReadInPlace(p))?;
        require_floats(WHAT, p)?;
        require_len(WHAT, p.len, target.out.len)?;
        with_dtype!("bernoulli", p.dtype, [f16, bf16, f32, f64], |P| {
            require_probabilities(&mut self.call, p.span::<P>(), None)?;
            self.draw(target, BernoulliEach(p.span::<P>()))
        })
    }

    /// Waits for earlier plans, then copies a tensor to the host.
    pub fn download(&self, tensor: FloatSpan) -> Result<Vec<f64>> {
        fn widened<T: Float + Into<f64>>(call: &Call, tensor: FloatSpan) -> Result<Vec<f64>> {
            let mut values = with_room(tensor.len as usize)?;
            values.extend(
                call.download::<T>(tensor.bytes().cast())?
                    .into_iter()
                    .map(T::into),
            );
            Ok(values)
        }
        match tensor.float {
            FloatType::F16 => widened::<f16>(&self.call, tensor),
            FloatType::BF16 => widened::<bf16>(&self.call, tensor),
            FloatType::F32 => widened::<f32>(&self.call, tensor),
            FloatType::F64 => self.call.download(tensor.bytes().cast()),
        }
    }
}

impl<'a> Draws<'a> for MtCall<'a> {
    const CUDA: bool = false;

    fn call(&mut self) -> &mut Call<'a> {
        &mut self.call
    }

    fn scratch(&mut self, len: u64) -> Result<Span<u64>> {
        self.scratch.noise.reserve(&mut self.call, len)
    }

    fn draw_uniform(&mut self, out: Arranged, low: f64, high: f64) -> Result<()> {
        self.in_stretches(out, &|operation, target| {
            operation.uniform(target, low, high)
        })
    }

    fn draw_normal(&mut self, out: Arranged, mean: f64, std: f64) -> Result<()> {
        self.normal(out.target, mean, std)
    }
}
