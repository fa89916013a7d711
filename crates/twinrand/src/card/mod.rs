//! The GPU model whose stream a framework's fill reproduces.

mod name;
mod presets;
#[cfg(feature = "serde")]
mod saved;

pub use presets::Preset;

use crate::error::require;
use crate::{Cuda, Result, Vendor};

/// The threads in a block of PyTorch's and Paddle's fills.
const BLOCK: u32 = 256;

/// The two numbers of a GPU that decide its launches, and so the order of a long fill, and its vendor.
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
/// assert_eq!("AMD Instinct MI300X".parse::<Card>()?, "amd-304x2048".parse()?);
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Card {
    sm_count: u32,
    threads_per_sm: u32,
    vendor: Vendor,
}

impl Card {
    /// An NVIDIA card with this `multiProcessorCount` and `maxThreadsPerMultiProcessor`.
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
            vendor: Vendor::Nvidia,
        })
    }

    /// A card of `vendor` with the same numbers. An AMD card has rocRAND's uniforms, and no normals.
    #[must_use]
    pub fn with_vendor(self, vendor: Vendor) -> Self {
        Self { vendor, ..self }
    }

    /// Who makes it.
    pub fn vendor(self) -> Vendor {
        self.vendor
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

    /// CUTLASS takes the grid that would fill the card with blocks of 1024, and launches it with blocks of 128.
    pub(crate) fn threads_of_cutlass(self) -> u32 {
        self.sm_count * self.threads_per_sm.div_ceil(1024) * 128
    }
}
