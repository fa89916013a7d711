//! The grid-stride fills: from a transform to PyTorch's launches of it.

use twinrand_core::Class;
use twinrand_core::plan::Span;
use twinrand_core::plan::order::grid::{GridFill, round_rows};
use twinrand_core::plan::torch::integers::Integers;
use twinrand_core::transform::Transform;

use super::bounds;
use super::pieces::{Launches, Piece};
use super::stream::Operation;
use crate::memory::{Runnable, Target};
use crate::{AnyView, Result, bf16, f16};

/// From this many values on, `randint` takes two words for each element: `random_from_to_kernel` in
/// `DistributionTemplates.h`.
pub(super) const WIDE_RANGE: u64 = 1 << 28;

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
        let launches = Launches::new(self.card, size_of::<T::Value>(), round_rows::<T>());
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

    /// `randint`.
    pub fn integers(&mut self, target: Target, low: i64, high: i64) -> Result<u64> {
        let (low, range) = bounds::integers(target.out.dtype, low, high)?;
        self.remainders(target, low, range, range >= WIDE_RANGE)
    }

    /// `random_` with no upper bound.
    pub fn random(&mut self, target: Target, low: Option<i64>) -> Result<u64> {
        let dtype = target.out.dtype;
        let Some(low) = low else {
            // Here the type decides the number of words, not the range.
            return self.remainders(target, 0, bounds::whole_numbers(dtype), dtype.size() == 8);
        };
        let (low, range) = bounds::integers_from(dtype, low)?;
        self.remainders(target, low, range, range == 0 || range >= WIDE_RANGE)
    }

    /// `low` plus a remainder by `range`, of two words if `wide`.
    fn remainders(&mut self, target: Target, low: i64, range: u64, wide: bool) -> Result<u64> {
        let dtype = target.out.dtype;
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
