//! Plans: plain data that says all there is to say about one piece of work.
//!
//! The `twinrand` crate builds them, and a back end runs them. A plan is also its kernel's one
//! argument, so it and everything in it is `repr(C)`. Plans are filed by the system whose stream they
//! make; `order` and `sort` hold what several systems share.
//!
//! This module serves `twinrand` and its kernels. It is not part of the stable API.

#[macro_use]
mod chain;

pub mod any_span;
pub mod curand;
pub mod cutlass;
pub mod cutlass4;
pub mod dgl;
pub mod each;
pub mod floatwise;
pub mod footprint;
pub mod index_map;
pub mod order;
pub mod paddle;
pub mod rocrand;
pub mod sort;
pub mod span;
pub mod strided;
pub mod torch;
pub mod torch_cpu;
pub mod walk;
pub mod weights;

pub use each::{Each, Elementwise};
pub use floatwise::Floatwise;
pub use footprint::{Footprint, Held};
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
