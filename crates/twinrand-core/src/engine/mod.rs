//! Engines: state to words.
//!
//! Each is a [`rand_core`] generator too, and `seed_from_u64(42)` means cuRAND's seed 42. An engine is
//! one thread's stream; cuRAND's host API interleaves many of them.
//!
//! ```
//! use rand_core::{Rng, SeedableRng};
//! use twinrand_core::engine::Philox;
//!
//! assert_eq!(Philox::seed_from_u64(1234).next_u32(), 0x2090_b348);
//! ```

#[doc(hidden)]
pub mod gf2;
mod mrg32k3a;
#[doc(hidden)]
pub mod mt19937;
#[doc(hidden)]
pub mod mt19937_polynomial;
#[doc(hidden)]
pub mod mtgp32;
mod philox;
mod rand;
#[doc(hidden)]
pub mod sobol;
mod xorwow;
mod xorwow_polynomial;

pub use mrg32k3a::{Mrg32k3a, SubsequenceError};
pub use mt19937::Mt19937;
pub use mtgp32::{LaneError, Mtgp32};
pub use philox::{Philox, PhiloxWords};
pub use sobol::Word as SobolWord;
pub use xorwow::Xorwow;

use crate::device::Proposal;
use crate::plan::unrolled;
use crate::transform::Transform;

/// A pseudorandom engine of cuRAND's device API, with the conversions that cuRAND gives it.
pub trait Engine: Copy {
    /// The conversion behind `curand`.
    type Bits: Transform<Value = u32> + Default;
    /// The conversion behind `curand_uniform`.
    type Uniform: Transform<Value = f32> + Default;
    /// The conversion behind `curand_uniform_double`.
    type UniformDouble: Transform<Value = f64> + Default;
    /// The conversion behind `curand_normal2`.
    type Normal: Transform<Value = f32> + Default;
    /// The conversion behind `curand_normal2_double`.
    type NormalDouble: Transform<Value = f64> + Default;

    /// The form that `curand_poisson` has in a plain kernel over this engine.
    #[doc(hidden)]
    const POISSON_PROPOSAL: Proposal = Proposal::Fused;

    /// Takes one step and returns the engine's own output, before any conversion.
    fn step(&mut self) -> u32;

    /// `skipahead`: takes `steps` steps, in logarithmic time.
    fn skip(&mut self, steps: u64);

    /// `skipahead_sequence`: moves on by `count` times 2^66 steps (Philox), 2^67 (XORWOW) or
    /// 2^127 (MRG32k3a).
    fn skip_sequences(&mut self, count: u64);

    /// Feeds `transform` with as many steps as make `N` values.
    ///
    /// `N` must be a multiple of [`Transform::VALUES`], which is checked at compile time.
    #[inline(always)]
    fn draw<T: Transform, const N: usize>(&mut self, transform: &T) -> [T::Value; N] {
        const { assert!(N.is_multiple_of(T::VALUES)) };
        let mut values = [T::Value::default(); N];
        unrolled(
            N / T::VALUES,
            #[inline(always)]
            |unit| {
                self.draw_unit(transform, &mut values[unit * T::VALUES..]);
            },
        );
        values
    }

    /// Feeds `transform` once; `values` has room for [`Transform::VALUES`].
    #[doc(hidden)]
    #[inline(always)]
    fn draw_unit<T: Transform>(&mut self, transform: &T, values: &mut [T::Value]) {
        const { assert!(T::WORDS <= 4) };
        let mut words = [0; 4];
        unrolled(
            T::WORDS,
            #[inline(always)]
            |word| words[word] = self.step(),
        );
        transform.apply(&words[..T::WORDS], values);
    }
}

/// An engine with six words of state and a linear step, so that a long jump can be worked out once
/// and applied to many states.
#[doc(hidden)]
pub trait Linear: Engine + Send + Sync + 'static {
    /// A number of steps in the form that [`Linear::jump`] applies. It is `repr(C)`.
    type Jump: Copy + Send + Sync + 'static;

    fn seeded(seed: u64) -> Self;
    /// Moves on by `count` subsequences of `curand_init`.
    fn skip_lanes(&mut self, count: u32);
    fn jump_of(steps: u64) -> Self::Jump;
    fn compose(first: &Self::Jump, second: &Self::Jump) -> Self::Jump;
    fn jump(&mut self, jump: &Self::Jump);
    fn to_words(self) -> [u32; 6];
    fn from_words(words: [u32; 6]) -> Self;
}

#[inline(always)]
const fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}
