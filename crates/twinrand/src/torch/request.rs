//! PyTorch's operators: what each takes, what it refuses, and what serves it.

use twinrand_core::Class;
use twinrand_core::plan::torch::bernoulli::{bernoulli, bernoulli_double};
use twinrand_core::plan::torch::distributions::*;
use twinrand_core::plan::torch::truncated::Truncated;

use super::cuda::PhiloxCall;
use super::moments::Moment::{Number, Tensor};
use super::tensors::Form;
use super::{Generator, MtGenerator, VectorWidth, bounds, truncated};
use crate::error::{needs_amds_math, require, require_finite, require_output_type};
use crate::ops::bernoulli::bits_of_one;
use crate::{AnyInput, AnyView, DType, Error, Float, Result, Vendor, bf16, f16};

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

    /// Refuses all but the operators that a build for ROCm makes from words and uniforms alone.
    fn require_known_on_amd(&self, dtype: DType) -> Result<()> {
        let operation = self.name();
        match self {
            Self::Uniform { .. }
            | Self::ComplexUniform { .. }
            | Self::Randint { .. }
            | Self::Random { .. }
            | Self::Randperm
            | Self::Bernoulli { .. }
            | Self::BernoulliEach { .. }
            | Self::Dropout { .. }
            | Self::NativeDropout { .. }
            | Self::DropoutInPlace { .. }
            | Self::FeatureDropout { .. }
            | Self::AlphaDropout { .. } => Ok(()),
            Self::Rrelu { .. } | Self::MultinomialWithReplacement { .. } => {
                Err(Error::NotReproducible {
                    operation,
                    dtype,
                    reason: "how an AMD card rounds its sums is not known",
                })
            }
            _ => Err(needs_amds_math(operation, dtype)),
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

impl<'a> PhiloxCall<'a> {
    /// Serves a request from the CUDA stream, and returns the words that it reserves.
    pub fn serve(&mut self, request: Request<'a>, out: AnyView<'a>) -> Result<u64> {
        let (name, dtype) = (request.name(), out.dtype());
        request.check(dtype)?;
        let vendor = self.card.vendor();
        if vendor == Vendor::Amd {
            request.require_known_on_amd(dtype)?;
        }
        macro_rules! floats {
            ($transform:ident($($argument:ident),+)) => {
                with_dtype!(name, dtype, [f16, bf16, f32, f64], |E| {
                    self.fill(out, $transform::<<E as Float>::Real, E>($($argument),+))
                })
            };
        }
        match request {
            Request::Uniform { low, high } => floats!(uniform(vendor, low, high)),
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
            Request::Bernoulli { p } => match bits_of_one(dtype) {
                one if dtype == DType::F64 => self.fill(out, bernoulli_double(vendor, p, one)),
                one => with_bits!(dtype, |U| self.fill(out, bernoulli(vendor, p, one as U))),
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

methods! {
    impl [Generator, MtGenerator] {
        /// `torch.rand`: uniform values in [0, 1).
        #[doc(alias("torch.rand", "rand_like"))]
        fn rand<T: Float>(out: T) => Uniform { low: 0.0, high: 1.0 };
        /// `torch.randn`: the standard normals of [`normal`](Self::normal).
        #[doc(alias("torch.randn", "randn_like"))]
        fn randn<T: Float>(out: T) => Normal { mean: 0.0, std: 1.0 };
        /// `uniform_`: `low + (high - low) u`, in [`low`, `high`). Up to release 2.11, the CPU generator's
        /// can round to `high`.
        ///
        /// # Errors
        /// If `low` is above `high`, or either or their difference is beyond `T`'s finite range.
        #[doc(alias = "uniform_")]
        fn uniform<T: Float>(out: T, low: number f64, high: number f64) => Uniform;
        /// `normal_`: `mean + std z`. The standard normals `z` come in pairs, as `√(-2 ln u)` times the
        /// sine and the cosine of `2πv` for uniforms `u` and `v`: Box and Muller's transform (1958).
        ///
        /// # Errors
        /// Unless `std` is at least 0.
        #[doc(alias("normal_", "torch.normal"))]
        fn normal<T: Float>(out: T, mean: number f64, std: number f64) => Normal;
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
        fn trunc_normal<T: Float>(out: T, mean: number f64, std: number f64, a: number f64, b: number f64) => TruncNormal;
        /// `log_normal_`: `exp(mean + std z)` for a standard normal `z`, from 0 up.
        ///
        /// # Errors
        /// Unless `std` is above 0.
        #[doc(alias = "log_normal_")]
        fn log_normal<T: Float>(out: T, mean: number f64, std: number f64) => LogNormal;
        /// `exponential_`: `-ln(u) / rate` for a uniform `u`, from 0 up. Some releases take `1 - u`.
        ///
        /// # Errors
        /// Unless `rate` is above 0. The CPU generator refuses `f64` up to release 2.6 on x86.
        #[doc(alias = "exponential_")]
        fn exponential<T: Float>(out: T, rate: number f64) => Exponential;
        /// `cauchy_`: `median + sigma tan(π (u - 1/2))` for a uniform `u`, on the whole line.
        ///
        /// # Errors
        /// Unless `sigma` is above 0.
        #[doc(alias = "cauchy_")]
        fn cauchy<T: Float>(out: T, median: number f64, sigma: number f64) => Cauchy;
        /// `geometric_`: the number of trials up to the first success, `⌈ln(u) / ln(1 - p)⌉` for a
        /// uniform `u`.
        ///
        /// # Errors
        /// Unless `p` is above 0 and below 1. PyTorch has no `u32` or `u64` form.
        #[doc(alias = "geometric_")]
        fn geometric<T: Element>(out: T, p: number f64) => Geometric;
        /// `bernoulli_` with a number: 1 or `true` where a uniform is below `p`, else 0 or `false`.
        ///
        /// # Errors
        /// Unless `p` is from 0 to 1. PyTorch has no `u32` or `u64` form.
        #[doc(alias = "bernoulli_")]
        fn bernoulli<T: Storable>(out: T, p: number f64) => Bernoulli;
        /// `torch.randint` and `random_(low, high)`: integers in [`low`, `high`), as
        /// `low + w mod (high - low)` for a `w` of one word or two. Nothing is rejected, so low values
        /// are slightly more likely.
        ///
        /// # Errors
        /// If there are none, or `low` or `high - 1` is outside `T`'s range.
        #[doc(alias("torch.randint", "randint_like", "random_"))]
        fn randint<T: Storable>(out: T, low: number i64, high: number i64) => Randint;
        /// `torch.normal` with two tensors: a standard normal times `std` plus `mean`, each step rounded
        /// to `T`. On a GPU it waits for a check of `std`, except while a CUDA graph is being captured.
        ///
        /// # Errors
        /// If an element of `std` is negative or NaN, or the lengths differ.
        #[doc(alias = "torch.normal")]
        fn normal_each<T: Float>(out: T, mean: read T, std: read T) => NormalEach;
        /// `torch.normal` with a tensor of means and one `std`.
        ///
        /// # Errors
        /// Unless `std` is at least 0, and the lengths agree.
        #[doc(alias = "torch.normal")]
        fn normal_each_mean<T: Float>(out: T, mean: read T, std: number f64) => NormalEachMean;
        /// `torch.normal` with a tensor `std` and one `mean`.
        ///
        /// # Errors
        /// As [`normal_each`](Self::normal_each).
        #[doc(alias = "torch.normal")]
        fn normal_each_std<T: Float>(out: T, std: read T, mean: number f64) => NormalEachStd;
        /// `dropout1d`, `dropout2d` and `dropout3d` in training: [`dropout`](Self::dropout) of whole
        /// channels, each of which is `channel_len` neighbouring elements.
        ///
        /// # Errors
        /// Unless `p` is from 0 to 1, the lengths agree, and the tensor is a whole number of channels.
        #[doc(alias("dropout1d", "dropout2d", "dropout3d"))]
        fn feature_dropout<T: Float>(out: T, input: read T, p: number f64, channel_len: number usize) => FeatureDropout;
        /// `feature_alpha_dropout` in training, or with a `channel_len` of 1, `alpha_dropout`: the
        /// dropout that keeps the mean and the variance of a SELU's output.
        ///
        /// A dropped element becomes SELU's lower limit, and an affine map then restores both (Klambauer
        /// and others, 2017).
        ///
        /// # Errors
        /// As [`feature_dropout`](Self::feature_dropout).
        #[doc(alias("feature_alpha_dropout", "AlphaDropout"))]
        fn alpha_dropout<T: Float>(out: T, input: read T, p: number f64, channel_len: number usize) => AlphaDropout;
        /// `random_()`, or with `low`, `random_(low, None)`: integers from 0 or `low` up to the greatest that
        /// `T` holds without a gap. From `i64::MIN` they are any `i64`, rounded to `T`.
        ///
        /// # Errors
        /// If `low` is outside that range. PyTorch has no `u32` or `u64` form.
        #[doc(alias = "random_")]
        fn random<T: Storable>(out: T, low: number Option<i64>) => Random;
        /// `torch.bernoulli`, and `bernoulli_` with a tensor: each element is 1 with its own probability.
        ///
        /// On a GPU it waits for a check of `p`. While a CUDA graph is being captured it cannot, so there a
        /// probability above 1 gives 1, and a negative one or NaN gives 0. For a long tensor the CUDA generator
        /// keeps a byte of scratch memory for every four elements.
        ///
        /// # Errors
        /// If a probability is NaN or outside [0, 1], or the lengths differ. The CUDA generator takes fewer than
        /// 2^32 elements. PyTorch has no `u32` or `u64` form.
        #[doc(alias("torch.bernoulli", "bernoulli_"))]
        fn bernoulli_each<T: Storable, P: Float>(out: T, p: read P) => BernoulliEach;
        /// `torch.nn.functional.rrelu` in training: multiplies each element that is not positive by a slope of
        /// its own, uniform between `lower` and `upper`.
        ///
        /// # Errors
        /// If a bound is not finite, `lower` is above `upper`, or the lengths differ. The CUDA generator takes
        /// fewer than 2^31 elements, and the CPU generator no `f16`.
        #[doc(alias = "torch.rrelu")]
        fn rrelu<T: Float>(out: T, input: read T, lower: number f64, upper: number f64) => Rrelu;
        /// `torch.poisson`: counts, each with its own rate, rounded to `T`. A count `k` from 0 up has probability
        /// `e^-rate rate^k / k!`.
        ///
        /// The CPU generator multiplies uniforms below a rate of 10, as Knuth does, and from there takes
        /// Hörmann's PTRS (1993). The CUDA generator's method is [`curand_poisson`](crate::device::State::poisson).
        /// It does not check the rates: a negative or NaN one, on which PyTorch trips a device assertion, gives
        /// 0. Its counts stop at 2^32 - 1, and an infinite rate gives that or 2^31, at random.
        ///
        /// # Errors
        /// Unless both have one length, for the CUDA generator below 2^32. The CPU generator refuses a negative or
        /// NaN rate.
        #[doc(alias = "torch.poisson")]
        fn poisson<T: Float>(out: T, rate: read T) => Poisson;
        /// `torch._standard_gamma`, which is behind `Gamma` in `torch.distributions`: gamma variates of scale 1,
        /// each with its own shape `alpha`. The density is `x^(alpha - 1) e^-x / Γ(alpha)`, and the method is
        /// Marsaglia and Tsang's (2000). No result is below `T`'s least normal number.
        ///
        /// The CUDA generator, like PyTorch's, does not check the shapes. NaN gives NaN and infinity gives
        /// infinity. A shape below -2/3 gives NaN, and other negative ones give PyTorch's meaningless numbers.
        ///
        /// # Errors
        /// Unless both have one length, for the CUDA generator below 2^32. The CPU generator refuses a negative or
        /// NaN shape, and 16-bit types.
        #[doc(alias("_standard_gamma", "Gamma"))]
        fn standard_gamma<T: Float>(out: T, alpha: read T) => Gamma;
        /// `torch._sample_dirichlet`, which is behind `Dirichlet` and `Beta` in `torch.distributions`: in each of
        /// `rows` rows, [gamma variates](Self::standard_gamma) over their sum. A `Beta` is the first of a row of two.
        ///
        /// No result is 0 or 1. The CUDA generator keeps at most 4 bytes of scratch memory for each element, or 8
        /// in `f64`.
        ///
        /// # Errors
        /// As `standard_gamma`, and unless `rows` divides the length. The CUDA generator takes at most 2 GiB, and
        /// cannot be captured in a CUDA graph.
        #[doc(alias("_sample_dirichlet", "Beta"))]
        fn dirichlet<T: Float>(out: T, alpha: read T, rows: number usize) => Dirichlet;
        /// `torch.binomial`: the successes in `count` trials of probability `p`. For a mean below 10 it counts
        /// geometric gaps, and otherwise takes Hörmann's BTRS (1993).
        ///
        /// As in PyTorch, the values are not checked. A count or a `p` that is not positive gives 0, and a `p` of
        /// 1 or more gives the count. Otherwise NaN gives NaN.
        ///
        /// # Errors
        /// If the lengths differ. The CPU generator takes no 16-bit type. In the CUDA generator an element depends
        /// on the earlier ones in its block of 1024, so a window must start where a block does.
        #[doc(alias = "torch.binomial")]
        fn binomial<T: Float>(out: T, count: read T, p: read T) => Binomial;
        /// `torch.randperm`: the numbers below the length of `out`, in a random order.
        ///
        /// The CUDA generator sorts random keys, in up to 34 bytes of scratch memory for each element, which it
        /// keeps until it is dropped. The CPU generator runs Fisher and Yates's shuffle on the host, in 4.
        ///
        /// # Errors
        /// - If `T` cannot hold all those numbers exactly. Only the CPU generator takes `bf16`, and as in PyTorch
        ///   it rounds them. PyTorch has no `u32` or `u64` form.
        /// - If there are more than 1,394,115,657, or for the CPU generator 2^32 - 1.
        /// - During the capture of a CUDA graph.
        #[doc(alias = "torch.randperm")]
        fn randperm<T: Element>(out: T) => Randperm;
        /// `torch.multinomial` without replacement: from each of `rows` rows of `weights`, a row of `out` of
        /// distinct classes, in the order drawn. With one sample a row, it is also PyTorch's result with
        /// replacement.
        ///
        /// Each class scores its weight over an exponential variate, and the highest scores win (Efraimidis and
        /// Spirakis, 2006). Ties fall as in PyTorch. On a GPU the call waits for a check of the weights. For one
        /// sample the CUDA generator keeps 8 bytes of scratch memory for each row, or 16 in `f64`. For several it
        /// keeps as much as [`randperm`](Self::randperm) does, for each weight.
        ///
        /// # Errors
        /// - If a weight is negative or not finite, or a row has none above 0.
        /// - Unless `rows` divides both lengths, with 1 <= samples <= classes <= 2^24.
        /// - If there are 2^32 weights or more, or during the capture of a CUDA graph.
        #[doc(alias("torch.multinomial", "Categorical"))]
        fn multinomial<T: Float>(out: i64, weights: read T, rows: number usize) => Multinomial;
        /// `torch.multinomial` with replacement. Each sample is the class in which a uniform falls, among the
        /// running sums of the normalised weights.
        ///
        /// The CUDA generator's sums are in the weights' own type, so in `f16` and `bf16` they are coarse. For a
        /// single row of more than 5760 `f32` weights, PyTorch's own result depends on timing: `docs/torch.md`
        /// has the details. It keeps scratch memory of at most three times the weights' size.
        ///
        /// # Errors
        /// As [`multinomial`](Self::multinomial), but there may be more samples than classes. For the CUDA
        /// generator they are fewer than 2^31 in a row, and a row's sum must be finite in `T`.
        #[doc(alias = "torch.multinomial")]
        fn multinomial_with_replacement<T: Float>(out: i64, weights: read T, rows: number usize)
            => MultinomialWithReplacement;
    }
}

methods! {
    impl [Generator] {
        /// `torch.nn.functional.dropout` in training: zeroes each element with probability `p`, and divides
        /// the others by `1 - p`. With `p` of 0 or 1 the generator does not move. For a window, `width` is the
        /// whole tensor's.
        ///
        /// ```
        /// use twinrand::torch::{Generator, VectorWidth};
        /// use twinrand::{Card, Cpu};
        ///
        /// let (input, mut out) = ([1.0f32; 64], [0.0; 64]);
        /// let mut rng = Generator::new(Cpu::new(), 42, Card::A100);
        /// rng.dropout(&mut out, &input, 0.5, VectorWidth::aligned::<f32>(64))?;
        /// assert!(out.iter().all(|&x| x == 0.0 || x == 2.0));
        /// # Ok::<(), twinrand::Error>(())
        /// ```
        ///
        /// # Errors
        /// If `p` is not from 0 to 1, the lengths differ, or PyTorch has no such width for this type and length.
        #[doc(alias = "torch.dropout")]
        fn dropout<T: Float>(out: T, input: read T, p: number f64, width: some VectorWidth) => Dropout;
        /// `torch.native_dropout` in training: [`dropout`](Self::dropout) with its mask, which is 1 where an
        /// element is kept. Unlike that, it draws when `p` is 0, and gives +0 everywhere when `p` is 1.
        ///
        /// # Errors
        /// As [`dropout`](Self::dropout).
        #[doc(alias = "torch.native_dropout")]
        fn native_dropout<T: Float>(out: T, mask: write u8, input: read T, p: number f64, width: some VectorWidth)
            => NativeDropout;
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
        fn multinomial_no_wait<T: Float>(out: i64, weights: read T) => MultinomialNoWait;
    }
}

methods! {
    impl [MtGenerator] {
        /// `normal_` on a tensor that is not row-major contiguous, such as a transposed or channels-last one,
        /// and so `randn_like` of it. PyTorch draws those differently. `out` is the tensor in memory order.
        ///
        /// # Errors
        /// Unless `std` is at least 0.
        fn normal_non_contiguous<T: Float>(out: T, mean: number f64, std: number f64) => NormalNonContiguous;
        /// `torch.nn.functional.dropout` in training: multiplies each element by zero with probability `p`, and
        /// divides the others by `1 - p`. With `p` of 0 or 1 the generator does not move.
        ///
        /// # Errors
        /// If `p` is not from 0 to 1, or the lengths differ.
        #[doc(alias = "torch.dropout")]
        fn dropout<T: Float>(out: T, input: read T, p: number f64) => Dropout { width: None };
        /// `torch.native_dropout` in training: [`dropout`](Self::dropout) with its mask, which is 1 where an
        /// element is kept. Unlike that, it draws for every `p`, and it can round the scale differently.
        ///
        /// # Errors
        /// As [`dropout`](Self::dropout).
        #[doc(alias = "torch.native_dropout")]
        fn native_dropout<T: Float>(out: T, mask: write u8, input: read T, p: number f64)
            => NativeDropout { width: None };
    }
}
