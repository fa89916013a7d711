//! The GPU model whose stream a framework's fill reproduces.

mod name;
mod presets;

pub use presets::Preset;

use crate::error::require;
use crate::{Cuda, Result};

/// The threads in a block of PyTorch's and Paddle's fills.
const BLOCK: u32 = 256;

/// The two numbers of a GPU that decide its launches, and so the order of a long fill.
///
/// It is a parameter of the stream, not of the back end: a CPU or an H100 can give an A100's numbers.
///
/// ```
/// use twinrand::Card;
///
/// assert_eq!("4090".parse::<Card>()?, Card::RTX_4090);
/// assert_eq!("NVIDIA H100 80GB HBM3".parse::<Card>()?, Card::H100_SXM);
/// assert_eq!(Card::new(108, 2048)?, Card::A100);
/// assert_eq!("108x2048".parse::<Card>()?, Card::A100);
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Unchecked"))]
pub struct Card {
    sm_count: u32,
    threads_per_sm: u32,
}

impl Card {
    /// A card with this `multiProcessorCount` and `maxThreadsPerMultiProcessor`.
    ///
    /// # Errors
    /// Unless there are 1 to 65,536 multiprocessors of 256 to 16,384 threads.
    pub fn new(sm_count: u32, threads_per_sm: u32) -> Result<Self> {
        require(
            (1..=65_536).contains(&sm_count),
            "the number of multiprocessors",
            "from 1 to 65536",
            sm_count,
        )?;
        require(
            (BLOCK..=16_384).contains(&threads_per_sm),
            "the number of threads per multiprocessor",
            "from 256 to 16384",
            threads_per_sm,
        )?;
        Ok(Self {
            sm_count,
            threads_per_sm,
        })
    }

    /// The card that `gpu` is.
    ///
    /// # Errors
    /// If the driver's numbers are outside the limits of [`new`](Self::new).
    pub fn of(gpu: &Cuda) -> Result<Self> {
        Self::new(gpu.info().sm_count, gpu.info().threads_per_sm)
    }

    /// The number of multiprocessors.
    pub fn sm_count(self) -> u32 {
        self.sm_count
    }

    /// The most threads that a multiprocessor holds.
    pub fn threads_per_sm(self) -> u32 {
        self.threads_per_sm
    }

    /// The threads of a grid-stride launch over `elements` elements.
    pub(crate) fn threads_for(self, elements: u64) -> u32 {
        let resident_blocks = self.sm_count * (self.threads_per_sm / BLOCK);
        let blocks = elements.div_ceil(BLOCK.into());
        blocks.clamp(1, resident_blocks.into()) as u32 * BLOCK
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Unchecked {
    sm_count: u32,
    threads_per_sm: u32,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for Card {
    type Error = crate::Error;

    fn try_from(card: Unchecked) -> Result<Self> {
        Self::new(card.sm_count, card.threads_per_sm)
    }
}
