//! PyTorch's operators: what each takes, what it refuses, and what serves it.

use twinrand_core::Class;
use twinrand_core::plan::torch::bernoulli::{bernoulli, bernoulli_double};
use twinrand_core::plan::torch::distributions::*;
use twinrand_core::plan::torch::truncated::Truncated;

use super::noise::Form;
use super::normal::Moment::{Number, Tensor};
use super::stream::Operation;
use super::{VectorWidth, bounds, truncated};
use crate::error::{require, require_finite, require_output_type};
use crate::{AnyInput, AnyView, DType, Float, Result, bf16, f16};

requests! {
    /// An operator and its arguments, for [`Generator::fill`](super::Generator::fill). The generator's
    /// typed method of the same name has the details and the errors.
    #[derive(Debug)]
    pub enum Request<'a> {
        /// Values in [low, high).
        Uniform = uniform -> F32 { low: f64 = 0.0, high: f64 = 1.0 },
        /// Normal values.
        Normal = normal -> F32 { mean: f64 = 0.0, std: f64 = 1.0 },
        /// The exponential of a normal.
        LogNormal = log_normal -> F32 { mean: f64 = 0.0, std: f64 = 1.0 },
        /// Exponential values with mean 1 / rate.
        Exponential = exponential -> F32 { rate: f64 = 1.0 },
        /// Cauchy values.
        Cauchy = cauchy -> F32 { median: f64 = 0.0, sigma: f64 = 1.0 },
        /// The number of trials up to the first success.
        Geometric = geometric -> F32 { p: f64 = 0.5 },
        /// 1 with probability p, else 0.
        Bernoulli = bernoulli -> U8 { p: f64 = 0.5 },
        /// Integers from low up to, but not including, high.
        Randint = randint -> I64 { low: i64 = 0, high: i64 },
        /// Normal values from a to b, drawn as the generator's release draws them.
        TruncNormal = trunc_normal -> F32 { mean: f64 = 0.0, std: f64 = 1.0, a: f64 = -2.0, b: f64 = 2.0 },
        /// Normal values from a to b, drawn as releases from 2.12 on draw them.
        TruncNormalRejecting = trunc_normal_rejecting -> F32 {
            mean: f64 = 0.0, std: f64 = 1.0, a: f64 = -2.0, b: f64 = 2.0,
        },
        /// The numbers below the output's length, in a random order.
        Randperm = randperm -> I64,
        /// 1 or 0, each element with its own probability.
        BernoulliEach = bernoulli_each -> U8 { p: AnyInput<'a> },
        /// Poisson counts, each with its own rate.
        Poisson = poisson -> F32 { rate: AnyInput<'a> },
        /// Gamma variates of scale 1, each with its own shape.
        ///
        /// Its typed method is `standard_gamma`.
        Gamma = gamma -> F32 { alpha: AnyInput<'a> },
        /// The input with each element zeroed with probability p, and the others divided by 1 - p.
        ///
        /// With no `width` it is that of a tensor with these strides and an allocation of its own.
        Dropout = dropout -> F32 { input: AnyInput<'a>, p: f64 = 0.5, width: Option<VectorWidth> = None },
        /// Dropout that also writes its mask, of `bool` or `u8`.
        NativeDropout = native_dropout -> F32 {
            mask: AnyView<'a>, input: AnyInput<'a>, p: f64 = 0.5, width: Option<VectorWidth> = None,
        },
        /// Distinct classes from each row of weights.
        Multinomial = multinomial -> I64 { weights: AnyInput<'a>, rows: u64 = 1 },
        /// Normal values for a tensor that is not contiguous, which the CPU generator draws differently.
        NormalNonContiguous = normal_non_contiguous -> F32 { mean: f64 = 0.0, std: f64 = 1.0 },
        /// Normal values, each with its own mean and std.
        NormalEach = normal_each -> F32 { mean: AnyInput<'a>, std: AnyInput<'a> },
        /// Normal values, each with its own mean.
        NormalEachMean = normal_each_mean -> F32 { mean: AnyInput<'a>, std: f64 = 1.0 },
        /// Normal values, each with its own std.
        NormalEachStd = normal_each_std -> F32 { mean: f64 = 0.0, std: AnyInput<'a> },
        /// Complex values, as pairs of parts in [low, high).
        ComplexUniform = complex_uniform -> F32 { low: f64 = 0.0, high: f64 = 1.0 },
        /// Complex normal values, as pairs of parts.
        ComplexNormal = complex_normal -> F32 { mean: f64 = 0.0, std: f64 = 1.0 },
        /// Integers from 0 or low up to the type's greatest.
        Random = random -> I64 { low: Option<i64> = None },
        /// What dropout with `inplace=True` leaves in the input.
        DropoutInPlace = dropout_in_place -> F32 { input: AnyInput<'a>, p: f64 = 0.5 },
        /// Dropout of whole channels of neighbouring elements.
        FeatureDropout = feature_dropout -> F32 { input: AnyInput<'a>, p: f64 = 0.5, channel_len: u64 },
        /// Dropout that keeps the mean and the variance of a SELU's output.
        AlphaDropout = alpha_dropout -> F32 { input: AnyInput<'a>, p: f64 = 0.5, channel_len: u64 = 1 },
        /// The input with a random slope for each element that is not positive.
        Rrelu = rrelu -> F32 { input: AnyInput<'a>, lower: f64 = 0.125, upper: f64 = 0.3333333333333333 },
        /// The successes in count trials of probability p.
        Binomial = binomial -> F32 { count: AnyInput<'a>, p: AnyInput<'a> },
        /// Rows that add up to 1, each from the Dirichlet distribution of its row of alpha.
        Dirichlet = dirichlet -> F32 { alpha: AnyInput<'a>, rows: u64 = 1 },
        /// Classes from each row of weights, which may repeat.
        MultinomialWithReplacement = multinomial_with_replacement -> I64 { weights: AnyInput<'a>, rows: u64 = 1 },
        /// One class from each row of weights, or -1 from a bad row, with no wait for a GPU.
        ///
        /// The CPU generator always waits, and serves it as `multinomial`.
        MultinomialNoWait = multinomial_no_wait -> I64 { weights: AnyInput<'a> },
        /// Normal values from a to b, drawn as releases up to 2.11 draw them.
        ///
        /// The CPU generator rounds the inverse CDF correctly. In f32 and f64, PyTorch's has another last bit
        /// in about one value of 4000, which depends on the processor.
        TruncNormalInverting = trunc_normal_inverting -> F32 {
            mean: f64 = 0.0, std: f64 = 1.0, a: f64 = -2.0, b: f64 = 2.0,
        },
    }
}

impl Request<'_> {
    /// PyTorch's checks of the numbers and of the output's type, which are the same for all its generators.
    pub(super) fn check(&self, dtype: DType) -> Result<()> {
        use DType::{BF16, Bool, F16, F32, F64, I8, I16, I32, I64, U8};

        let accepted = match self {
            Self::Randint { .. } => DType::ALL,
            Self::Bernoulli { .. } | Self::BernoulliEach { .. } | Self::Random { .. } => {
                &[Bool, U8, I8, I16, I32, I64, F16, BF16, F32, F64]
            }
            Self::Geometric { .. } => &[U8, I8, I16, I32, I64, F16, BF16, F32, F64],
            Self::Randperm => &[U8, I8, I16, I32, I64, F16, F32, F64],
            Self::Multinomial { .. }
            | Self::MultinomialWithReplacement { .. }
            | Self::MultinomialNoWait { .. } => &[I64],
            Self::ComplexUniform { .. } | Self::ComplexNormal { .. } => &[F16, F32, F64],
            _ => &[F16, BF16, F32, F64],
        };
        require_output_type(self.name(), dtype, accepted)?;
        match *self {
            Self::Uniform { low, high } => bounds::uniform(dtype, low, high),
            Self::Normal { std, .. }
            | Self::NormalNonContiguous { std, .. }
            | Self::NormalEachMean { std, .. }
            | Self::ComplexNormal { std, .. } => require(std >= 0.0, "std", "at least 0", std),
            Self::TruncNormal { mean, std, a, b }
            | Self::TruncNormalInverting { mean, std, a, b }
            | Self::TruncNormalRejecting { mean, std, a, b } => {
                truncated::check(Truncated { mean, std, a, b })
            }
            Self::LogNormal { std, .. } => require(std > 0.0, "std", "above 0", std),
            Self::Exponential { rate } => require(rate > 0.0, "the rate", "above 0", rate),
            Self::Cauchy { sigma, .. } => require(sigma > 0.0, "sigma", "above 0", sigma),
            Self::Geometric { p } => require(0.0 < p && p < 1.0, "p", "above 0 and below 1", p),
            Self::Bernoulli { p }
            | Self::Dropout { p, .. }
            | Self::NativeDropout { p, .. }
            | Self::DropoutInPlace { p, .. }
            | Self::FeatureDropout { p, .. }
            | Self::AlphaDropout { p, .. } => {
                require((0.0..=1.0).contains(&p), "p", "from 0 to 1", p)
            }
            Self::Rrelu { lower, upper, .. } => {
                require_finite("lower", lower)?;
                require_finite("upper", upper)?;
                require(lower <= upper, "upper", "at least lower", upper)
            }
            _ => Ok(()),
        }
    }

    /// The fill of a complex tensor's parts, which PyTorch draws as one real tensor.
    pub(super) fn of_parts(self, out: &AnyView) -> Result<Self> {
        let total = out.total();
        require(
            total.is_multiple_of(2),
            "the number of real and imaginary parts",
            "even",
            total,
        )?;
        Ok(match self {
            Self::ComplexUniform { low, high } => Self::Uniform { low, high },
            // Each part has half the variance.
            Self::ComplexNormal { mean, std } => Self::Normal {
                mean,
                std: std / std::f64::consts::SQRT_2,
            },
            real => real,
        })
    }
}

impl<'a> Operation<'a> {
    /// Serves a request from the CUDA stream, and returns the words that it reserves.
    pub fn serve(&mut self, request: Request<'a>, out: AnyView<'a>) -> Result<u64> {
        let (name, dtype) = (request.name(), out.dtype());
        request.check(dtype)?;
        macro_rules! floats {
            ($transform:ident($($argument:ident),+)) => {
                with_dtype!(name, dtype, [f16, bf16, f32, f64], |E| {
                    self.fill(out, $transform::<<E as Float>::Real, E>($($argument),+))
                })
            };
        }
        match request {
            Request::Uniform { low, high } => floats!(uniform(low, high)),
            Request::Normal { mean, std } | Request::NormalNonContiguous { mean, std } => {
                floats!(normal(mean, std))
            }
            Request::LogNormal { mean, std } => floats!(log_normal(mean, std)),
            Request::TruncNormal { mean, std, a, b } => {
                let rejects = self.release.truncates_by_rejection();
                self.trunc_normal(out, Truncated { mean, std, a, b }, rejects)
            }
            Request::TruncNormalInverting { mean, std, a, b } => {
                self.trunc_normal(out, Truncated { mean, std, a, b }, false)
            }
            Request::TruncNormalRejecting { mean, std, a, b } => {
                self.trunc_normal(out, Truncated { mean, std, a, b }, true)
            }
            Request::Exponential { rate } => {
                let out = self.lend_to_fill(out)?;
                self.exponential(out, rate)
            }
            Request::Cauchy { median, sigma } => floats!(cauchy(median, sigma)),
            Request::Geometric { p } => match dtype.class() {
                Class::Float(_) => floats!(geometric(p)),
                Class::Signed | Class::Unsigned | Class::Bool => with_bits!(dtype, |U| {
                    self.fill(
                        out,
                        geometric_integers::<U>(p, dtype.class() == Class::Signed),
                    )
                }),
            },
            Request::Bernoulli { p } => match bounds::bits_of_one(dtype) {
                one if dtype == DType::F64 => self.fill(out, bernoulli_double(p, one)),
                one => with_bits!(dtype, |U| self.fill(out, bernoulli(p, one as U))),
            },
            Request::Randint { low, high } => {
                let out = self.lend_to_fill(out)?;
                self.integers(out, low, high)
            }
            Request::Randperm => self.randperm(out),
            Request::BernoulliEach { p } => self.bernoulli_each(out, p),
            Request::Poisson { rate } => self.poisson(out, rate),
            Request::Gamma { alpha } => self.standard_gamma(out, alpha),
            Request::Dropout { input, p, width } => self.dropout(out, None, input, p, width),
            Request::NativeDropout {
                mask,
                input,
                p,
                width,
            } => self.dropout(out, Some(mask), input, p, width),
            Request::Multinomial { weights, rows } => self.multinomial(out, weights, rows),
            Request::MultinomialNoWait { weights } => self.multinomial_no_wait(out, weights),
            Request::NormalEach { mean, std } => self.normal_each(out, [Tensor(mean), Tensor(std)]),
            Request::NormalEachMean { mean, std } => {
                self.normal_each(out, [Tensor(mean), Number(std)])
            }
            Request::NormalEachStd { mean, std } => {
                self.normal_each(out, [Number(mean), Tensor(std)])
            }
            Request::ComplexUniform { .. } | Request::ComplexNormal { .. } => {
                self.serve(request.of_parts(&out)?, out)
            }
            Request::Random { low } => {
                let out = self.lend_to_fill(out)?;
                self.random(out, low)
            }
            Request::DropoutInPlace { input, p } => {
                self.unfused_dropout(out, input, p, 1, Form::Plain)
            }
            Request::FeatureDropout {
                input,
                p,
                channel_len,
            } => self.unfused_dropout(out, input, p, channel_len, Form::Plain),
            Request::AlphaDropout {
                input,
                p,
                channel_len,
            } => self.unfused_dropout(out, input, p, channel_len, Form::Alpha),
            Request::Rrelu {
                input,
                lower,
                upper,
            } => self.rrelu(out, input, lower, upper),
            Request::Binomial { count, p } => self.binomial(out, count, p),
            Request::Dirichlet { alpha, rows } => self.dirichlet(out, alpha, rows),
            Request::MultinomialWithReplacement { weights, rows } => {
                self.multinomial_with_replacement(out, weights, rows)
            }
        }
    }
}

/// The typed methods of the operators whose parameters are numbers, for each of PyTorch's generators.
macro_rules! scalar_methods {
    () => {
        scalar_methods! {
            /// `torch.rand`: uniform values in [0, 1).
            #[doc(alias("torch.rand", "rand_like"))]
            rand<Float>() => Uniform { low: 0.0, high: 1.0 };
            /// `torch.randn`: the standard normals of [`normal`](Self::normal).
            #[doc(alias("torch.randn", "randn_like"))]
            randn<Float>() => Normal { mean: 0.0, std: 1.0 };
            /// `uniform_`: `low + (high - low) u`, in [`low`, `high`). Up to release 2.11, the CPU generator's
            /// can round to `high`.
            ///
            /// # Errors
            /// If `low` is above `high`, or either or their difference is beyond `T`'s finite range.
            #[doc(alias = "uniform_")]
            uniform<Float>(low: f64, high: f64) => Uniform;
            /// `normal_`: `mean + std z`. The standard normals `z` come in pairs, as `√(-2 ln u)` times the
            /// sine and the cosine of `2πv` for uniforms `u` and `v`: Box and Muller's transform (1958).
            ///
            /// # Errors
            /// Unless `std` is at least 0.
            #[doc(alias("normal_", "torch.normal"))]
            normal<Float>(mean: f64, std: f64) => Normal;
            /// `nn.init.trunc_normal_`: normals with this `mean` and `std`, held to [`a`, `b`].
            ///
            /// Up to release 2.11 it inverts the CDF. From 2.12 on it draws
            /// again until every element is accepted. That form waits for a GPU after each round, keeps
            /// scratch memory of up to two tensors and a byte for each element. It serves a window only from
            /// the CUDA generator, and with both bounds more than 9 `std` from the mean.
            ///
            /// # Errors
            /// - Unless `mean` and `std` are finite, `std` is above 0, and `a` is at most `b`.
            /// - If rejection would accept next to nothing, or during the capture of a CUDA graph.
            /// - From the CPU generator up to release 2.11, in `f32` and `f64`: see
            ///   [`TruncNormalInverting`](crate::torch::Request::TruncNormalInverting).
            #[doc(alias = "trunc_normal_")]
            trunc_normal<Float>(mean: f64, std: f64, a: f64, b: f64) => TruncNormal;
            /// `log_normal_`: `exp(mean + std z)` for a standard normal `z`, from 0 up.
            ///
            /// # Errors
            /// Unless `std` is above 0.
            #[doc(alias = "log_normal_")]
            log_normal<Float>(mean: f64, std: f64) => LogNormal;
            /// `exponential_`: `-ln(u) / rate` for a uniform `u`, from 0 up. Some releases take `1 - u`.
            ///
            /// # Errors
            /// Unless `rate` is above 0. The CPU generator refuses `f64` up to release 2.6 on x86.
            #[doc(alias = "exponential_")]
            exponential<Float>(rate: f64) => Exponential;
            /// `cauchy_`: `median + sigma tan(π (u - 1/2))` for a uniform `u`, on the whole line.
            ///
            /// # Errors
            /// Unless `sigma` is above 0.
            #[doc(alias = "cauchy_")]
            cauchy<Float>(median: f64, sigma: f64) => Cauchy;
            /// `geometric_`: the number of trials up to the first success, `⌈ln(u) / ln(1 - p)⌉` for a
            /// uniform `u`.
            ///
            /// # Errors
            /// Unless `p` is above 0 and below 1. PyTorch has no `u32` or `u64` form.
            #[doc(alias = "geometric_")]
            geometric<Element>(p: f64) => Geometric;
            /// `bernoulli_` with a number: 1 or `true` where a uniform is below `p`, else 0 or `false`.
            ///
            /// # Errors
            /// Unless `p` is from 0 to 1. PyTorch has no `u32` or `u64` form.
            #[doc(alias = "bernoulli_")]
            bernoulli<Storable>(p: f64) => Bernoulli;
            /// `torch.randint` and `random_(low, high)`: integers in [`low`, `high`), as
            /// `low + w mod (high - low)` for a `w` of one word or two. Nothing is rejected, so low values
            /// are slightly more likely.
            ///
            /// # Errors
            /// If there are none, or `low` or `high - 1` is outside `T`'s range.
            #[doc(alias("torch.randint", "randint_like", "random_"))]
            randint<Storable>(low: i64, high: i64) => Randint;
            /// `rand` and `uniform_` on a complex tensor. `out` holds each real part and then its imaginary one.
            ///
            /// # Errors
            /// As [`uniform`](Self::uniform), and if the length is odd. PyTorch has no `bf16` form.
            complex_uniform<Float>(low: f64, high: f64) => ComplexUniform;
            /// `randn` and `normal_` on a complex tensor, laid out in the same way. Each part has this `mean`,
            /// and half the variance.
            ///
            /// # Errors
            /// As [`normal`](Self::normal), and if the length is odd. PyTorch has no `bf16` form.
            complex_normal<Float>(mean: f64, std: f64) => ComplexNormal;
        }
    };
    ($(
        $(#[$doc:meta])*
        $name:ident<$bound:ident>($($parameter:ident: $type:ty),*) => $variant:ident $({ $($fixed:tt)* })?;
    )+) => {$(
        $(#[$doc])*
        pub fn $name<T: $crate::$bound>(
            &mut self,
            out: &mut (impl $crate::Output<B, T> + ?Sized),
            $($parameter: $type),*
        ) -> $crate::Result<()> {
            let request = $crate::torch::Request::$variant { $($parameter),* $($($fixed)*)? };
            self.fill(request, $crate::AnyView::new(out))
        }
    )+};
}
