//! Paddle's Poisson counts at an offset inside a block. At any other they are PyTorch's.

use crate::device::{Proposal, State};
use crate::plan::any_span::FloatSpan;
use crate::plan::order::key::Key;
use crate::plan::walk::Walked;
use crate::plan::{Elementwise, Footprint, Held};

/// Element `i` is the first count of subsequence `i`. The walk is over the output and the rates.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Counts {
    pub key: Key,
    pub rates: FloatSpan,
    pub out: FloatSpan,
}

// SAFETY: every place of the walk is inside its tensor.
unsafe impl Footprint for Walked<Counts> {
    fn fits(&self, memory: &Held) -> bool {
        let Counts { rates, out, .. } = self.plan;
        memory.writes(out) && memory.reads(rates) && self.walk.is_within(&[out.len, rates.len])
    }
}

impl Elementwise for Walked<Counts> {
    const GRAIN: u64 = 1024;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.walk.len
    }

    #[inline(always)]
    unsafe fn item(&self, element: u64) {
        let (Counts { key, rates, out }, spot) = (self.plan, self.walk.at(element));
        let mut rng = State::philox(key.seed, spot.index, key.offset);
        // SAFETY: the footprint found each place inside its span, and no two elements share one in the output.
        unsafe {
            let count = rng.poisson_with(rates.read(spot.places[1]), Proposal::Fused);
            out.write(spot.places[0], f64::from(count));
        }
    }
}
