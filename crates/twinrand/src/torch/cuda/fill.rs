//! The grid-stride fills: from a transform to PyTorch's launches of it.

use std::ops::Range;

use twinrand_core::Class;
use twinrand_core::plan::Span;
use twinrand_core::plan::order::grid::{GridFill, round_rows};
use twinrand_core::plan::order::strands::{StrandFill, Strands};
use twinrand_core::plan::torch::distributions::{exponential, fine_exponential};
use twinrand_core::plan::torch::integers::Integers;
use twinrand_core::transform::Transform;

use super::PhiloxCall;
use super::pieces::{Launches, Piece, overlaps};
use crate::memory::{Arranged, Order, Runnable, Target};
use crate::torch::bounds;
use crate::torch::moments::{Moment, steps};
use crate::{AnyView, Float, Result, bf16, f16};
use twinrand_core::plan::torch::distributions::normal;

/// Each method returns the words that its fill reserves.
impl<'a> PhiloxCall<'a> {
    pub fn fill<T: Transform>(&mut self, out: AnyView<'a>, transform: T) -> Result<u64>
    where
        GridFill<T>: Runnable,
        StrandFill<T>: Runnable,
    {
        let out = self.lend_to_fill(out)?;
        self.launch(out, transform)
    }

    /// `TensorIterator` sorts a tensor's dimensions by their strides.
    pub fn lend_to_fill(&mut self, out: AnyView<'a>) -> Result<Arranged> {
        self.call.arrange(out, &[], None, Order::MemoryOf(0))
    }

    /// The transform's values have the size of the output's elements, and are valid ones.
    pub fn launch<T: Transform>(&mut self, arranged: Arranged, transform: T) -> Result<u64>
    where
        GridFill<T>: Runnable,
        StrandFill<T>: Runnable,
    {
        let Target { out, start, .. } = arranged.target;
        let out: Span<T::Value> = out.bits();
        let rows = self.release.reserves_for(round_rows::<T>());
        let launches = Launches::new(self.card, size_of::<T::Value>(), rows);
        for_each_piece(launches, &arranged, &mut |Piece { elements, ahead }| {
            let (key, threads) = (
                self.key.ahead(ahead),
                self.card.threads_for(elements.end - elements.start),
            );
            if let Some(walk) = &arranged.walk {
                let strands = Strands::new(walk, elements, threads).expect("the piece is wanted");
                return self.call.run(&StrandFill {
                    key,
                    strands,
                    out,
                    transform,
                });
            }
            let first = elements.start.max(start);
            self.call.run(&GridFill {
                key,
                threads,
                start: first - elements.start,
                out: out.part(first - start, elements.end - first),
                transform,
            })
        })
    }

    /// `exponential_`.
    pub fn exponential(&mut self, out: Arranged, rate: f64) -> Result<u64> {
        let dtype = out.target.out.dtype;
        if self.release.has_fine_exponential(dtype) {
            with_dtype!("exponential", dtype, [f16, bf16, f32], |E| {
                self.launch(out, fine_exponential::<E>(rate))
            })
        } else {
            with_dtype!("exponential", dtype, [f16, bf16, f32, f64], |E| {
                self.launch(out, exponential::<<E as Float>::Real, E>(rate))
            })
        }
    }

    /// `randint`.
    pub fn integers(&mut self, out: Arranged, low: i64, high: i64) -> Result<u64> {
        let (low, range) = bounds::integers(out.target.out.dtype, low, high)?;
        let wide = self.release.draws_wide(out.target.out.dtype, range);
        self.remainders(out, low, range, wide)
    }

    /// `random_` with no upper bound.
    pub fn random(&mut self, out: Arranged, low: Option<i64>) -> Result<u64> {
        let dtype = out.target.out.dtype;
        let Some(low) = low else {
            // Here the type decides the number of words, not the range.
            return self.remainders(out, 0, bounds::whole_numbers(dtype), dtype.size() == 8);
        };
        let (low, range) = bounds::integers_from(dtype, low)?;
        let wide = range == 0 || self.release.draws_wide(dtype, range);
        self.remainders(out, low, range, wide)
    }

    /// `low` plus a remainder by `range`, of two words if `wide`.
    fn remainders(&mut self, out: Arranged, low: i64, range: u64, wide: bool) -> Result<u64> {
        let dtype = out.target.out.dtype;
        // One word is its own remainder by any greater range.
        let range = if wide { range } else { range.min(1 << 32) };
        macro_rules! launch {
            ($type:ty, $words:literal) => {
                self.launch(out, Integers::<$type, $words>::new(low, range))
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

/// Calls `launch` for each of PyTorch's launches that has elements of the output.
fn for_each_piece(
    launches: Launches,
    arranged: &Arranged,
    launch: &mut dyn FnMut(Piece) -> Result<()>,
) -> Result<u64> {
    let Target { out, start, total } = arranged.target;
    match &arranged.walk {
        Some(walk) if arranged.is_whole => {
            let axes = walk.axes().map(|(extent, step)| (extent, step.places[0]));
            launches.run_with_gaps(&axes.collect::<Vec<_>>(), launch)
        }
        Some(walk) => {
            let is_wanted = |piece: &Range<u64>| {
                walk.elements_before(piece.start) < walk.elements_before(piece.end)
            };
            launches.run(total, &is_wanted, launch)
        }
        None => launches.run(total, &overlaps(start..start + out.len), launch),
    }
}

impl<'a> PhiloxCall<'a> {
    pub fn normal_each(&mut self, out: AnyView<'a>, moments: [Moment<'a>; 2]) -> Result<u64> {
        out.as_input().require_packed("the output")?;
        let arranged = self.lend_to_fill(out)?;
        let out = arranged.target.out;
        let (std, scaling) = steps(&mut self.call, out, moments)?;
        let words = with_dtype!("normal", out.dtype, [f16, bf16, f32, f64], |E| {
            self.launch(arranged, normal::<<E as Float>::Real, E>(0.0, std))
        })?;
        self.call.run(&scaling)?;
        Ok(words)
    }
}
