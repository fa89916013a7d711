//! Many device-API states at once.

use crate::device::State;
use crate::engine::{Engine, Xorwow};
use crate::plan::{Elementwise, Footprint, Held, Span};

/// State `i` is that of subsequence `first + i`, where `origin` is that of `first`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct XorwowStates {
    pub origin: Xorwow,
    pub out: Span<State<Xorwow>>,
}

// SAFETY: an item writes only a `part` of `out`, which is clipped to it.
unsafe impl Footprint for XorwowStates {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out)
    }
}

impl XorwowStates {
    /// An item seeks once, then reaches each further state with one polynomial.
    const BATCH: u64 = 8;
}

impl Elementwise for XorwowStates {
    const GRAIN: u64 = 64;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len.div_ceil(Self::BATCH)
    }

    #[inline(always)]
    unsafe fn item(&self, batch: u64) {
        let out = self.out.part(batch * Self::BATCH, Self::BATCH);
        let mut engine = self.origin;
        for index in 0..out.len {
            engine.skip_sequences(if index == 0 { batch * Self::BATCH } else { 1 });
            // SAFETY: inside this item's own part of the output.
            unsafe { out.write(index, engine.into()) };
        }
    }
}
