//! The grid-stride fills: from a transform to PyTorch's launches of it.

use twinrand_core::Class;
use twinrand_core::plan::Span;
use twinrand_core::plan::order::grid::{GridFill, round_rows};
use twinrand_core::plan::torch::distributions::{exponential, fine_exponential};
use twinrand_core::plan::torch::integers::Integers;
use twinrand_core::transform::Transform;

use super::bounds;
use super::pieces::{Launches, Piece};
use super::stream::Operation;
use crate::memory::{Runnable, Target};
use crate::{AnyView, Float, Result, bf16, f16};

/// Each method returns the words that its fill reserves.
impl<'a> Operation<'a> {
    pub fn fill<T: Transform>(&mut self, out: AnyView<'a>, transform: T) -> Result<u64>
    where
        GridFill<T>: Runnable,
    {
        let target = self.call.target(out)?;
        self.launch(target, transform)
    }

    /// The transform's values have the size of the target's elements, and are valid ones.
    pub fn launch<T: Transform>(&mut self, target: Target, transform: T) -> Result<u64>
    where
        GridFill<T>: Runnable,
    {
        let out: Span<T::Value> = target.out.bits();
        let window = target.start..target.start + out.len;
        let rows = self.release.reserves_for(round_rows::<T>());
        let launches = Launches::new(self.card, size_of::<T::Value>(), rows);
        launches.run(target.total, &window, &mut |Piece { elements, ahead }| {
            let first = elements.start.max(window.start);
            self.call.run(&GridFill {
                key: self.key.ahead(ahead),
                threads: self.card.threads_for(elements.end - elements.start),
                start: first - elements.start,
                out: out.part(first - window.start, elements.end - first),
                transform,
            })
        })
    }

    /// `exponential_`.
    pub fn exponential(&mut self, target: Target, rate: f64) -> Result<u64> {
        let dtype = target.out.dtype;
        match self.release.has_fine_exponential(dtype) {
            true => with_dtype!("exponential", dtype, [f16, bf16, f32], |E| {
                self.launch(target, fine_exponential::<E>(rate))
            }),
            false => with_dtype!("exponential", dtype, [f16, bf16, f32, f64], |E| {
                self.launch(target, exponential::<<E as Float>::Real, E>(rate))
            }),
        }
    }

    /// `randint`.
    pub fn integers(&mut self, target: Target, low: i64, high: i64) -> Result<u64> {
        let (low, range) = bounds::integers(target.out.dtype, low, high)?;
        let wide = self.release.draws_wide(target.out.dtype, range);
        self.remainders(target, low, range, wide)
    }

    /// `random_` with no upper bound.
    pub fn random(&mut self, target: Target, low: Option<i64>) -> Result<u64> {
        let dtype = target.out.dtype;
        let Some(low) = low else {
            // Here the type decides the number of words, not the range.
            return self.remainders(target, 0, bounds::whole_numbers(dtype), dtype.size() == 8);
        };
        let (low, range) = bounds::integers_from(dtype, low)?;
        let wide = range == 0 || self.release.draws_wide(dtype, range);
        self.remainders(target, low, range, wide)
    }

    /// `low` plus a remainder by `range`, of two words if `wide`.
    fn remainders(&mut self, target: Target, low: i64, range: u64, wide: bool) -> Result<u64> {
        let dtype = target.out.dtype;
        // One word is its own remainder by any greater range.
        let range = if wide { range } else { range.min(1 << 32) };
        macro_rules! launch {
            ($type:ty, $words:literal) => {
                self.launch(target, Integers::<$type, $words>::new(low, range))
            };
        }
        // The bounds of a smaller type never make a wide range.
        match (wide, matches!(dtype.class(), Class::Float(_))) {
            (true, true) => with_dtype!("randint", dtype, [bf16, f32, f64], |E| launch!(E, 2)),
            (true, false) if dtype.size() == 4 => launch!(u32, 2),
            (true, false) => launch!(u64, 2),
            (false, true) => {
                with_dtype!("randint", dtype, [f16, bf16, f32, f64], |E| launch!(E, 1))
            }
            (false, false) => with_bits!(dtype, |U| launch!(U, 1)),
        }
    }
}
