//! Layouts: which draw lands at which index.
//!
//! The types here are *plans*: plain data that says all there is to say about one fill. The
//! `twinrand` crate builds them, and a back end runs them. A plan is also its kernel's one argument,
//! so it and everything in it is `repr(C)`.
//!
//! This module serves `twinrand` and its kernels. It is not part of the stable API.

pub mod any_span;
pub mod choice;
pub mod curand;
pub mod cutlass;
pub mod each;
pub mod grid;
pub mod key;
pub mod lanes;
pub mod permutation;
pub mod philox;
pub mod poisson;
pub mod probabilities;
pub mod probe;
pub mod race;
pub mod rows;
pub mod runs;
pub mod sample;
pub mod sobol;
pub mod sort;
pub mod span;
pub mod states;
pub mod twister;

pub use each::{Each, Elementwise};
pub use span::Span;

/// A loop over `0..count` whose first eight turns are always unrolled, so that the arrays that it
/// indexes stay in a GPU's registers.
#[inline(always)]
pub fn unrolled(count: usize, mut body: impl FnMut(usize)) {
    macro_rules! turns {
        ($($index:literal)*) => { $(if $index < count { body($index) })* };
    }
    turns!(0 1 2 3 4 5 6 7);
    (8..count).for_each(body);
}
