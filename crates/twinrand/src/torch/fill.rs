//! The grid-stride fills: from a request and an element type to a transform and its launches.

use twinrand_core::math::Real;
use twinrand_core::plan::Span;
use twinrand_core::plan::order::grid::{GridFill, round_rows};
use twinrand_core::plan::order::key::KeySource;
use twinrand_core::plan::torch::bernoulli::{Below, words_below};
use twinrand_core::plan::torch::distributions::{
    CauchyQuantile, HalfOpen, PositiveExponential, QuickExp, Trials,
};
use twinrand_core::plan::torch::integers::{Integers, Truncate};
use twinrand_core::transform::{Affine, Bits, Narrow, Normal, Transform, Uniform};

use super::bounds;
use super::pieces::{Launches, Piece};
use super::stream::Stream;
use crate::backend::Plan;
use crate::error::require;
use crate::memory::Target;
use crate::{DType, Error, Float, Result, bf16, f16};

/// From this many values on, `randint` takes two words for each element.
const WIDE_RANGE: u64 = 1 << 28;

#[derive(Clone, Copy, Debug)]
pub(super) enum Request {
    Uniform { low: f64, high: f64 },
    Normal { mean: f64, std: f64 },
    LogNormal { mean: f64, std: f64 },
    Exponential { rate: f64 },
    Cauchy { median: f64, sigma: f64 },
    Geometric { p: f64 },
    Bernoulli { p: f64 },
    Integers { low: i64, high: i64 },
}

impl Request {
    /// PyTorch's checks, but for those of [`bounds`].
    fn check(self) -> Result<()> {
        match self {
            Self::Normal { std, .. } => require(std >= 0.0, "std", "at least 0", std),
            Self::LogNormal { std, .. } => require(std > 0.0, "std", "above 0", std),
            Self::Exponential { rate } => require(rate > 0.0, "the rate", "above 0", rate),
            Self::Cauchy { sigma, .. } => require(sigma > 0.0, "sigma", "above 0", sigma),
            Self::Geometric { p } => require(0.0 < p && p < 1.0, "p", "above 0 and below 1", p),
            Self::Bernoulli { p } => require_probability(p),
            Self::Uniform { .. } | Self::Integers { .. } => Ok(()),
        }
    }
}

pub(super) fn require_probability(p: f64) -> Result<()> {
    require((0.0..=1.0).contains(&p), "p", "from 0 to 1", p)
}

/// The bits of a 1 in a type that `bernoulli_` can write.
pub(super) fn bits_of_one(dtype: DType) -> Result<u64> {
    Ok(match dtype {
        DType::F16 => f16::ONE.to_bits().into(),
        DType::BF16 => bf16::ONE.to_bits().into(),
        DType::F32 => 1f32.to_bits().into(),
        DType::F64 => 1f64.to_bits(),
        DType::U32 | DType::U64 => {
            return Err(Error::ElementType {
                operation: "bernoulli",
                dtype,
            });
        }
        _ => 1,
    })
}

/// Evaluates the body with `$alias` naming the unsigned type of `$dtype`'s size.
macro_rules! with_bits {
    ($dtype:expr, |$alias:ident| $body:expr) => {
        match $dtype.size() {
            1 => {
                type $alias = u8;
                $body
            }
            2 => {
                type $alias = u16;
                $body
            }
            4 => {
                type $alias = u32;
                $body
            }
            _ => {
                type $alias = u64;
                $body
            }
        }
    };
}
pub(super) use with_bits;

impl Stream {
    /// Runs a fill with `key`, and returns the words that it reserves. The stream does not move.
    ///
    /// # Safety
    /// The target is live memory of this stream's device, which nothing else uses.
    pub unsafe fn fill(&self, key: KeySource, request: Request, target: Target) -> Result<u64> {
        request.check()?;
        let dtype = target.out.dtype;
        macro_rules! run {
            ($transform:expr) => {{
                let transform = $transform;
                // SAFETY: the caller's promise; each arm's values have the size of `dtype`.
                unsafe { self.launch(key, transform, target) }
            }};
        }
        macro_rules! real {
            ($name:literal, |$element:ident, $real:ident| $transform:expr) => {
                with_dtype!($name, dtype, [f16, bf16, f32, f64], |$element| {
                    type $real = <$element as Float>::Real;
                    run!($transform)
                })
            };
        }
        let is_float = matches!(dtype, DType::F16 | DType::BF16 | DType::F32 | DType::F64);
        match request {
            Request::Uniform { low, high } => real!("uniform", |E, R| {
                let (low, high) = bounds::uniform::<E>(low, high)?;
                Uniform::<R>::default().then(HalfOpen::new(low, high))
            }),
            Request::Normal { mean, std } => real!("normal", |E, R| Normal::<R>::default()
                .then(affine(mean, std))
                .then(Narrow::<E>::default())),
            Request::LogNormal { mean, std } => real!("log_normal", |E, R| Normal::<R>::default()
                .then(affine(mean, std))
                .then(QuickExp)
                .then(Narrow::<E>::default())),
            Request::Exponential { rate } => real!("exponential", |E, R| Uniform::<R>::default()
                .then(PositiveExponential::new(R::from_f64(rate)))
                .then(Narrow::<E>::default())),
            Request::Cauchy { median, sigma } => real!("cauchy", |E, R| Uniform::<R>::default()
                .then(CauchyQuantile)
                .then(affine(median, sigma))
                .then(Narrow::<E>::default())),
            Request::Geometric { p } if is_float || matches!(dtype, DType::U32 | DType::U64) => {
                real!("geometric", |E, R| Uniform::<R>::default()
                    .then(Trials::new(R::from_f64(p)))
                    .then(Narrow::<E>::default()))
            }
            Request::Geometric { p } => with_bits!(dtype, |U| run!(
                Uniform::<f32>::default()
                    .then(Trials::new(p as f32))
                    .then(Truncate::<U>::new(dtype != DType::U8))
            )),
            Request::Bernoulli { p } => match bits_of_one(dtype)? {
                one if dtype == DType::F64 => {
                    run!(Uniform::<f64>::default().then(Below { limit: p, one }))
                }
                one => with_bits!(dtype, |U| run!(Bits.then(Below {
                    limit: words_below(p as f32),
                    one: one as U
                }))),
            },
            Request::Integers { low, high } => {
                let (low, range) = bounds::integers(dtype, low, high)?;
                // The bounds of a smaller type never make a wide range.
                match (range >= WIDE_RANGE, is_float) {
                    (true, true) => with_dtype!("randint", dtype, [bf16, f32, f64], |E| run!(
                        Integers::<E, 2>::new(low, range)
                    )),
                    (true, false) if dtype.size() == 4 => run!(Integers::<u32, 2>::new(low, range)),
                    (true, false) => run!(Integers::<u64, 2>::new(low, range)),
                    (false, true) => {
                        with_dtype!("randint", dtype, [f16, bf16, f32, f64], |E| run!(
                            Integers::<E, 1>::new(low, range)
                        ))
                    }
                    (false, false) => {
                        with_bits!(dtype, |U| run!(Integers::<U, 1>::new(low, range)))
                    }
                }
            }
        }
    }

    /// # Safety
    /// As [`fill`](Self::fill), and the transform's values are valid elements of the target.
    unsafe fn launch<T: Transform>(
        &self,
        key: KeySource,
        transform: T,
        target: Target,
    ) -> Result<u64>
    where
        GridFill<T>: Plan,
    {
        let out: Span<T::Value> = target.out.bits();
        let window = target.start..target.start + out.len;
        let launches = Launches::new(self.card, size_of::<T::Value>(), round_rows::<T>());
        launches.run(target.total, &window, &mut |Piece { elements, ahead }| {
            let first = elements.start.max(window.start);
            let plan = GridFill {
                key: key.ahead(ahead),
                threads: self.card.threads_for(elements.end - elements.start),
                start: first - elements.start,
                out: out.part(first - window.start, elements.end - first),
                transform,
            };
            // SAFETY: the caller's promise.
            unsafe { self.device.run(&plan) }
        })
    }
}

fn affine<R: Real>(shift: f64, scale: f64) -> Affine<R> {
    Affine {
        scale: R::from_f64(scale),
        shift: R::from_f64(shift),
    }
}
