//! What decides a random fill's values.

use crate::error::require;
use crate::{Card, Result};

/// A seed, and the number of XORWOW streams that share out a tensor's elements.
///
/// Element `i`, counting with the last coordinate fastest, takes draw `i / count` of stream
/// `i % count`. Nothing moves on between fills: the same streams give the same tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Streams {
    seed: i64,
    count: u32,
}

impl Streams {
    /// For a fill that draws nothing.
    pub(super) const UNUSED: Self = Self { seed: 0, count: 1 };

    /// The streams of CUTLASS's launch on `card`: 256 for each multiprocessor that holds 1536 or
    /// 2048 threads, and 128 for each that holds 1024.
    pub fn new(seed: i64, card: Card) -> Self {
        Self {
            seed,
            count: card.threads_of_cutlass(),
        }
    }

    /// The streams of a launch of `count` threads, its grid size times its block size.
    ///
    /// # Errors
    /// If `count` is 0.
    pub fn with_count(seed: i64, count: u32) -> Result<Self> {
        require(count > 0, "the number of streams", "at least 1", count)?;
        Ok(Self { seed, count })
    }

    /// The seed.
    pub fn seed(self) -> i64 {
        self.seed
    }

    /// The number of streams.
    pub fn count(self) -> u32 {
        self.count
    }
}
