//! Transforms: words to values.
//!
//! A [`Transform`] turns a fixed number of an engine's words into a fixed number of values. A
//! [`Map`] changes each value, and [`Transform::then`] composes the two.
//!
//! ```
//! use twinrand_core::engine::{Engine, Philox};
//! use twinrand_core::transform::{Affine, Normal, Transform};
//!
//! let heights = Normal::<f32>::default().then(Affine { scale: 7.0, shift: 170.0 });
//! let values: [f32; 4] = Philox::new(42, 0, 0).draw(&heights);
//! # assert!(values.iter().all(|x| (100.0..240.0).contains(x)));
//! ```

#[cfg(feature = "std")]
#[doc(hidden)]
pub mod host;
mod map;
mod mrg;
mod normal;
#[doc(hidden)]
pub mod one_word;
#[doc(hidden)]
pub mod search;
mod uniform;

pub use map::{Affine, Exp, Map, Narrow, PoissonFromNormal, Then};
#[doc(hidden)]
pub use mrg::{MrgBits, MrgNormal, MrgUniform};
pub use normal::Normal;
#[doc(hidden)]
pub use normal::pair_f32;
#[doc(hidden)]
pub use uniform::CoarseUniform;
pub use uniform::{Bits, Uniform, UniformOf, Vendor, unit_f32, unit_f64};

use crate::plan::unrolled;

/// Turns [`WORDS`](Self::WORDS) words into [`VALUES`](Self::VALUES) values.
pub trait Transform: Copy + Send + Sync {
    /// What it makes.
    type Value: Copy + Default + Send + Sync;
    /// The words that one application takes: 1, 2 or 4.
    const WORDS: usize;
    /// The values that one application makes: 1 or 2.
    const VALUES: usize;

    /// Applies the transform once.
    ///
    /// # Panics
    /// If `words` or `values` is shorter than its constant says.
    fn apply(&self, words: &[u32], values: &mut [Self::Value]);

    /// Whether it branches on a GPU. Two applications then cannot be interleaved.
    #[doc(hidden)]
    const BRANCHES: bool = false;

    /// Whether it starts with a Box-Muller pair of `f32`s. That is most of its work, and a CPU makes the
    /// pairs of a whole tile in one loop that serves every transform.
    #[doc(hidden)]
    const HAS_PAIR: bool = false;

    /// The pair's uniform, and its angle in radians.
    #[doc(hidden)]
    #[inline(always)]
    fn pair_arguments(&self, _words: &[u32]) -> [f32; 2] {
        [0.0; 2]
    }

    /// [`apply`](Self::apply), given the pair if it has one.
    #[doc(hidden)]
    #[inline(always)]
    fn apply_with(&self, words: &[u32], _pair: [f32; 2], values: &mut [Self::Value]) {
        self.apply(words, values);
    }

    /// Applies the transform to all four words of a Philox block.
    ///
    /// # Panics
    /// If `values` has no room for `4 / WORDS * VALUES` values.
    #[inline(always)]
    fn apply_block(&self, block: &[u32; 4], values: &mut [Self::Value]) {
        unrolled(
            4 / Self::WORDS,
            #[inline(always)]
            |unit| {
                self.apply(
                    &block[unit * Self::WORDS..],
                    &mut values[unit * Self::VALUES..],
                );
            },
        );
    }

    /// This transform, with `map` applied to each of its values.
    #[inline(always)]
    fn then<M: Map<Self::Value>>(self, map: M) -> Then<Self, M> {
        Then(self, map)
    }
}
