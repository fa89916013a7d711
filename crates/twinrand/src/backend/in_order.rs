//! The one plan that is not plain data, since each back end moves the host's engine in its own way.

use std::cell::RefCell;

use twinrand_core::engine::Mt19937;
use twinrand_core::plan::curand::twister::Mt19937Lane;
use twinrand_core::plan::order::sequence::{Draw, SequenceFill};
use twinrand_core::plan::{Footprint, Held, Span};

/// A fill that starts where `engine` stands, and moves it past the words that it takes.
pub(crate) struct InOrder<'a, D> {
    pub fill: SequenceFill<D>,
    pub engine: RefCell<&'a mut Mt19937>,
    /// Where a GPU keeps its lanes.
    pub scratch: Span<Mt19937Lane>,
}

// SAFETY: `fill` answers for the output and the draw. A GPU asserts that `scratch` has room for its lanes before
// it uses any.
unsafe impl<D: Draw> Footprint for InOrder<'_, D> {
    fn fits(&self, memory: &Held) -> bool {
        self.fill.fits(memory) && memory.writes(self.scratch)
    }
}
