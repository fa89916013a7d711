//! The mask of cuDNN's dropout between the layers of an RNN.

use crate::device::State;
use crate::engine::{Engine, Xorwow};
use crate::fused::word_keeps;
use crate::plan::{Elementwise, Footprint, Held, Span};

/// The elements take a word from each state in turn. A byte is 1 where its element is kept.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RnnMask {
    pub states: Span<State<Xorwow>>,
    pub out: Span<u8>,
    pub p: f32,
}

// SAFETY: the items are elements of `states`, and each writes `out` only below its length.
unsafe impl Footprint for RnnMask {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.states) && memory.writes(self.out)
    }
}

impl Elementwise for RnnMask {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.states.len.min(self.out.len)
    }

    #[inline(always)]
    unsafe fn item(&self, lane: u64) {
        // A state begins with its engine. To copy the rest would take a GPU's local memory.
        let home = self.states.at(lane).cast::<Xorwow>();
        // SAFETY: the state is this item's alone, and so is every element that is its index modulo their number.
        unsafe {
            let (mut engine, mut index) = (home.read(), lane);
            while index < self.out.len {
                let is_kept = word_keeps(engine.step(), self.p);
                self.out.write(index, is_kept.into());
                index += self.states.len;
            }
            home.write(engine);
        }
    }
}
