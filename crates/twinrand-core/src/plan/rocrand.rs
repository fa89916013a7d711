//! The order of rocRAND's Philox host generator: subsequence 0, word after word.

use super::order::grid::round_words;
use super::order::key::Key;
use super::{Footprint, Held, Span};
use crate::transform::Transform;

/// The transform makes one value from one word or two.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct InOrder<T: Transform> {
    pub seed: u64,
    /// The block that has the first word, and that word's place in it, which is below 4.
    pub block: u64,
    pub phase: u32,
    pub out: Span<T::Value>,
    pub transform: T,
}

// SAFETY: the back ends store a group whole only if it is inside `out`, and clip the others.
unsafe impl<T: Transform> Footprint for InOrder<T> {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out)
    }
}

/// A *group* is the values that start in one block.
impl<T: Transform> InOrder<T> {
    pub const GROUP: usize = 4 / T::WORDS;

    /// The values of the first group that come before the output.
    #[inline(always)]
    pub fn lead(&self) -> u64 {
        u64::from(self.phase) / T::WORDS as u64
    }

    #[inline(always)]
    pub fn groups(&self) -> u64 {
        (self.lead() + self.out.len).div_ceil(Self::GROUP as u64)
    }

    /// The words of a group. After an odd number of words, its last `f64` reaches into the next block.
    #[inline(always)]
    pub fn words(&self, group: u64) -> [u32; 4] {
        let key = Key {
            seed: self.seed,
            offset: u64::from(self.phase) % T::WORDS as u64,
        };
        round_words::<true>(key, 0, self.block.wrapping_add(group))
    }
}
