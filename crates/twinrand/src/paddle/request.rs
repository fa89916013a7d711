//! Paddle's operators: what each takes, what it refuses, and what serves it.

use super::{Generator, Operation, Release};
use crate::error::{needs_amds_math, require, require_finite, require_output_type};
use crate::{AnyInput, AnyView, DType, Error, Result, Vendor};

requests! {
    /// An operator and its arguments, for [`Generator::fill`]. The typed method of the same name has the
    /// details and the errors.
    #[derive(Debug)]
    pub enum Request<'a> {
        /// Values in [low, high), though rounding can give high.
        Uniform = uniform -> F32 { low: f32 = 0.0, high: f32 = 1.0 },
        /// Normal values.
        Normal = normal -> F32 { mean: f32 = 0.0, std: f32 = 1.0 },
        /// Exponential values with mean 1 / rate.
        Exponential = exponential -> F32 { rate: f32 = 1.0 },
        /// Normal values from a to b.
        TruncatedNormal = truncated_normal -> F32 { mean: f32 = 0.0, std: f32 = 1.0, a: f32 = -2.0, b: f32 = 2.0 },
        /// Integers from low up to, but not including, high.
        Randint = randint -> I64 { low: i64 = 0, high: i64 },
        /// The numbers below the output's length, in a random order.
        Randperm = randperm -> I64,
        /// 1 or 0, each element with its own probability.
        Bernoulli = bernoulli -> F32 { p: AnyInput<'a> },
        /// Poisson counts, each with its own rate.
        Poisson = poisson -> F32 { rate: AnyInput<'a> },
        /// The input with each element zeroed with probability p, and the others divided by 1 - p.
        Dropout = dropout -> F32 { input: AnyInput<'a>, p: f64 = 0.5 },
        /// Dropout that leaves the other elements as they are.
        DropoutUnscaled = dropout_unscaled -> F32 { input: AnyInput<'a>, p: f64 = 0.5 },
        /// Dropout that also writes its mask, of `bool` or `u8`.
        DropoutWithMask = dropout_with_mask -> F32 { mask: AnyView<'a>, input: AnyInput<'a>, p: f64 = 0.5 },
        /// Distinct classes from each row of weights.
        Multinomial = multinomial -> I64 { weights: AnyInput<'a>, rows: u64 = 1 },
        /// Classes from each row of weights, which may repeat.
        MultinomialWithReplacement = multinomial_with_replacement -> I64 { weights: AnyInput<'a>, rows: u64 = 1 },
    }
}

impl Request<'_> {
    fn check_numbers(&self) -> Result<()> {
        match *self {
            Self::Uniform { low, high } => {
                require_finite("low", low)?;
                let sound = high.is_finite() && low <= high;
                require(sound, "high", "finite and at least low", high)
            }
            Self::Normal { mean, std } => {
                require_finite("the mean", mean)?;
                require_finite("the standard deviation", std)
            }
            Self::Exponential { rate } => {
                let sound = rate.is_finite() && rate > 0.0;
                require(sound, "the rate", "finite and above 0", rate)
            }
            Self::TruncatedNormal { mean, std, a, b } => {
                require_finite("the mean", mean)?;
                let sound = std.is_finite() && std > 0.0;
                require(sound, "the standard deviation", "finite and above 0", std)?;
                require(!a.is_nan(), "a", "a number", a)?;
                require(a <= b, "b", "at least a", b)
            }
            Self::Randint { low, high } => {
                let fits = |bound: i64| i32::try_from(bound).is_ok();
                require(fits(low), "low", "from -2^31 to 2^31 - 1", low)?;
                require(
                    fits(high) && low < high,
                    "high",
                    "above low and below 2^31",
                    high,
                )
            }
            Self::Dropout { p, .. }
            | Self::DropoutUnscaled { p, .. }
            | Self::DropoutWithMask { p, .. } => {
                require((0.0..=1.0).contains(&p), "p", "from 0 to 1", p)
            }
            _ => Ok(()),
        }
    }

    fn check_type(&self, release: Release, dtype: DType) -> Result<()> {
        use DType::{BF16, F16, F32, F64, I32, I64};

        let accepted: &[_] = match (release, self) {
            (Release::V2022, Self::Uniform { .. } | Self::Exponential { .. }) => &[F32, F64],
            (Release::V2022, Self::Normal { .. }) => &[F16, F32, F64],
            (Release::V2022, _) => {
                return Err(Error::Unsupported {
                    generator: "Paddle's header of 2022".into(),
                    what: "such operator: choose the release 3.3",
                });
            }
            (_, Self::Randint { .. }) => &[I32, I64],
            (_, Self::Randperm) => &[I32, I64, F32, F64],
            (_, Self::Multinomial { .. } | Self::MultinomialWithReplacement { .. }) => &[I64],
            _ => &[F16, BF16, F32, F64],
        };
        require_output_type(self.name(), dtype, accepted)
    }

    /// Refuses all but the operators that a build for ROCm makes from words and uniforms alone.
    fn require_known_on_amd(&self, dtype: DType) -> Result<()> {
        let operation = self.name();
        let refuse = |reason| {
            Err(Error::NotReproducible {
                operation,
                dtype,
                reason,
            })
        };
        match self {
            Self::Randint { .. }
            | Self::Randperm
            | Self::Bernoulli { .. }
            | Self::DropoutUnscaled { .. } => Ok(()),
            Self::Uniform { .. } | Self::Dropout { .. } | Self::DropoutWithMask { .. } => {
                match dtype {
                    DType::BF16 => {
                        refuse("a build for an AMD card has a rounding of its own for that type")
                    }
                    _ => Ok(()),
                }
            }
            Self::MultinomialWithReplacement { .. } => {
                refuse("how an AMD card rounds its sums is not known")
            }
            _ => Err(needs_amds_math(operation, dtype)),
        }
    }
}

impl<'a> Operation<'a> {
    pub fn serve(&mut self, request: Request<'a>, out: AnyView<'a>) -> Result<u64> {
        request.check_numbers()?;
        request.check_type(self.release, out.dtype())?;
        if self.card.vendor() == Vendor::Amd {
            request.require_known_on_amd(out.dtype())?;
        }
        self.call.device().refuse_capture()?;
        match request {
            Request::Uniform { low, high } => self.uniform(out, low, high),
            Request::Normal { mean, std } => self.normal(out, mean, std),
            Request::Exponential { rate } => {
                let target = self.call.target(out)?;
                self.exponential(target, rate)
            }
            Request::TruncatedNormal { mean, std, a, b } => {
                self.truncated_normal(out, mean, std, [a, b])
            }
            Request::Randint { low, high } => {
                let target = self.call.target(out)?;
                self.randint(target, low, high)
            }
            Request::Randperm => self.randperm(out),
            Request::Bernoulli { p } => self.bernoulli(out, p),
            Request::Poisson { rate } => self.poisson(out, rate),
            Request::Dropout { input, p } => self.dropout(out, None, input, p, true),
            Request::DropoutUnscaled { input, p } => self.dropout(out, None, input, p, false),
            Request::DropoutWithMask { mask, input, p } => {
                self.dropout(out, Some(mask), input, p, true)
            }
            Request::Multinomial { weights, rows } => self.multinomial(out, weights, rows),
            Request::MultinomialWithReplacement { weights, rows } => {
                self.multinomial_with_replacement(out, weights, rows)
            }
        }
    }
}

methods! {
    impl [Generator] {
        /// `paddle.uniform`: `low + (high - low) u`, in [`low`, `high`), though rounding can give `high`.
        ///
        /// # Errors
        /// If a bound is not finite, or `low` is above `high`. The header of 2022 has no 16-bit form.
        #[doc(alias("paddle.uniform", "paddle.rand"))]
        fn uniform<T: Float>(out: T, low: number f32, high: number f32) => Uniform;
        /// `paddle.normal`: `mean + std z`, for cuRAND's [standard normal](crate::transform::Normal) `z`. The
        /// header of 2022 rounds an `f16` value twice: as a standard normal, and at the end.
        ///
        /// # Errors
        /// If a parameter is not finite. The header of 2022 has no `bf16` form.
        #[doc(alias("paddle.normal", "paddle.randn"))]
        fn normal<T: Float>(out: T, mean: number f32, std: number f32) => Normal;
        /// `exponential_`: `-ln(u) / rate` for a uniform `u`. Paddle 3 takes the logarithm in `f32` for every type.
        ///
        /// # Errors
        /// Unless `rate` is finite and above 0. The header of 2022 has no 16-bit form.
        #[doc(alias = "exponential_")]
        fn exponential<T: Float>(out: T, rate: number f32) => Exponential;
        /// `paddle.nn.initializer.TruncatedNormal`: normal values from `a` to `b`, on any card.
        ///
        /// # Errors
        /// Unless `mean` and `std` are finite, `std` is above 0, and `a` is at most `b`.
        #[doc(alias = "TruncatedNormal")]
        fn truncated_normal<T: Float>(out: T, mean: number f32, std: number f32, a: number f32, b: number f32)
            => TruncatedNormal;
        /// `paddle.randint`, for `i32` or `i64`: integers from `low` up to, but not including, `high`.
        ///
        /// # Errors
        /// Unless `low` is below `high`.
        #[doc(alias = "paddle.randint")]
        fn randint<T: Element>(out: T, low: number i32, high: number i32) => Randint;
        /// `paddle.randperm`, for `i32`, `i64`, `f32` or `f64`: the numbers below the length of `out`, in a random
        /// order. The generator keeps up to 34 bytes of scratch memory for each element.
        ///
        /// # Errors
        /// If there are more than 1,394,115,657.
        #[doc(alias = "paddle.randperm")]
        fn randperm<T: Element>(out: T) => Randperm;
        /// `paddle.bernoulli`: each element is 1 with its own probability. On a GPU it waits for a check of `p`.
        ///
        /// # Errors
        /// If a probability is NaN or outside [0, 1], or unless both have one length, below 2^32.
        #[doc(alias = "paddle.bernoulli")]
        fn bernoulli<T: Float>(out: T, p: read T) => Bernoulli;
        /// `paddle.poisson`: [counts](crate::device::State::poisson), each with its own rate, rounded to `T`. As in
        /// Paddle, a negative or NaN rate gives 0.
        ///
        /// # Errors
        /// Unless both have one length, below 2^32.
        #[doc(alias = "paddle.poisson")]
        fn poisson<T: Float>(out: T, rate: read T) => Poisson;
        /// `paddle.nn.functional.dropout` in training: zeroes each element with probability `p`, and divides the
        /// others by `1 - p`. With `p` of 0 or 1 the generator does not move.
        ///
        /// # Errors
        /// If `p` is not from 0 to 1, or the lengths differ.
        fn dropout<T: Float>(out: T, input: read T, p: number f64) => Dropout;
        /// [`dropout`](Self::dropout) in the mode `downscale_in_infer`, which leaves the other elements as they are.
        ///
        /// # Errors
        /// As `dropout`.
        fn dropout_unscaled<T: Float>(out: T, input: read T, p: number f64) => DropoutUnscaled;
        /// [`dropout`](Self::dropout) with its mask, which is 1 where an element is kept.
        ///
        /// # Errors
        /// As `dropout`.
        fn dropout_with_mask<T: Float>(out: T, mask: write u8, input: read T, p: number f64) => DropoutWithMask;
        /// `paddle.multinomial` without replacement: from each of `rows` rows of `weights`, a row of `out` of
        /// distinct classes, in the order drawn. On a GPU it waits for a check of the weights. The generator keeps
        /// up to 34 bytes of scratch memory for each weight.
        ///
        /// # Errors
        /// - If a weight is negative or not finite, or a row has fewer positive ones than there are samples.
        /// - Unless `rows` divides both lengths, with at most 2^24 classes and fewer than 2^32 weights.
        #[doc(alias = "paddle.multinomial")]
        fn multinomial<T: Float>(out: i64, weights: read T, rows: number usize) => Multinomial;
        /// `paddle.multinomial` with replacement, for `f32` or `f64` weights. Paddle's own sum of a long row depends
        /// on timing: `docs/paddle.md` has the details.
        ///
        /// # Errors
        /// As [`multinomial`](Self::multinomial), but one positive weight in a row is enough. A row's sum must be
        /// finite, and there are fewer than 2^31 samples in all, with each row's counted in 128s.
        fn multinomial_with_replacement<T: Float>(out: i64, weights: read T, rows: number usize)
            => MultinomialWithReplacement;
    }
}
