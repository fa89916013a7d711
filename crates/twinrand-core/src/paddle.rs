//! Paddle's `distribution_and_transform`, as of its 2022 header, for your own kernel or CPU code.
//!
//! A *distribution* is a [`Transform`] such as [`Uniform`](crate::transform::Uniform) or
//! [`Normal`](crate::transform::Normal). What Paddle calls a *transform* is a [`Map`]: one of those here,
//! [`Affine`](crate::transform::Affine) for its `normal_transform`, or your own.
//!
//! ```
//! use twinrand_core::paddle::{HostExponential, Launch};
//! use twinrand_core::transform::{Transform, Uniform};
//!
//! let waits = Uniform::<f32>::default().then(HostExponential { rate: 2.0 });
//! let launch = Launch { seed: 42, offset: 0, threads: 256, elements: 1000 };
//! let mut out = [-1.0; 1000];
//! for thread in 0..launch.threads {
//!     launch.run(thread, &waits, |index, value| out[index as usize] = value);
//! }
//! assert!(out.iter().all(|&wait| wait >= 0.0));
//! ```

use crate::math::{Intrinsics, Real, fma};
use crate::plan::order::grid::{round_rows, round_words};
use crate::plan::order::key::Key;
use crate::plan::unrolled;
use crate::transform::{Map, Transform};

/// One launch of Paddle's kernel. `twinrand::paddle::Generator::reserve` makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Launch {
    /// The generator's seed.
    pub seed: u64,
    /// The generator's offset before the launch.
    pub offset: u64,
    /// The length of the output.
    pub elements: u64,
    /// The threads of Paddle's launch, which depend on its card.
    pub threads: u32,
}

impl Launch {
    /// Does the work of one thread: calls `store` with the index and the value of each of its elements.
    /// A `thread` that is not below [`threads`](Self::threads) has none.
    #[inline(always)]
    pub fn run<T: Transform>(
        &self,
        thread: u32,
        distribution: &T,
        mut store: impl FnMut(u64, T::Value),
    ) {
        let key = Key {
            seed: self.seed,
            offset: self.offset,
        };
        let (mut index, mut round) = (u64::from(thread), 0);
        while thread < self.threads && index < self.elements {
            let words = round_words::<true>(key, thread, key.block(round));
            let mut values = [T::Value::default(); 8];
            distribution.apply_block(&words, &mut values);
            unrolled(
                round_rows::<T>(),
                #[inline(always)]
                |row| {
                    if index < self.elements {
                        store(index, values[row]);
                    }
                    index = index.saturating_add(self.threads.into());
                },
            );
            round += 1;
        }
    }
}

/// `uniform_transform`: from (0, 1] to [`low`, `high`), though rounding can give `high`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Interval<R> {
    /// The lower bound, which a uniform of 1 becomes.
    pub low: R,
    /// The upper bound.
    pub high: R,
}

impl<R: Real> Map<R> for Interval<R> {
    type Out = R;

    #[inline(always)]
    fn map(&self, uniform: R) -> R {
        if uniform == R::ONE {
            self.low
        } else {
            fma(uniform, self.high - self.low, self.low)
        }
    }
}

/// `exponential_transform` as a GPU runs it: `(-1 / rate) * ln(u)`, with `__logf` for `f32`.
///
/// It takes a uniform in (0, 1], and 1 gives -0.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Exponential<R> {
    factor: R,
}

impl<R: Real> Exponential<R> {
    /// The transform for this rate.
    #[inline(always)]
    pub fn new(rate: R) -> Self {
        Self {
            factor: -R::ONE / rate,
        }
    }
}

impl<R: Intrinsics> Map<R> for Exponential<R> {
    type Out = R;

    #[inline(always)]
    fn map(&self, uniform: R) -> R {
        self.factor * uniform.log_of_uniform()
    }
}

/// `exponential_transform` in its host form: `-ln(1 - u) / rate`. A uniform of 1 gives infinity.
///
/// Paddle takes this logarithm from the platform. Here it is CUDA's, so every machine gives the same bits.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct HostExponential<R> {
    /// The reciprocal of the mean.
    pub rate: R,
}

impl<R: Real> Map<R> for HostExponential<R> {
    type Out = R;

    #[inline(always)]
    fn map(&self, uniform: R) -> R {
        -(R::ONE - uniform).cuda_log() / self.rate
    }
}
