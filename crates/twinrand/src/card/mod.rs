//! The GPU model whose stream a framework's fill reproduces.

mod name;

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

/// A [`Card`] with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preset {
    /// The name that a [`Card`] parses from.
    pub name: &'static str,
    /// Its numbers.
    pub card: Card,
    /// Whether its numbers and streams were compared with the hardware's. The others' numbers are
    /// published ones.
    pub checked: bool,
}

macro_rules! presets {
    ($($constant:ident, $name:literal, $title:literal, $sms:literal, $threads:literal, $checked:literal;)*) => {
        impl Card {
            $(#[doc = concat!($title, ": ", $sms, " multiprocessors of ", $threads, " threads.")]
            pub const $constant: Self = Self { sm_count: $sms, threads_per_sm: $threads };)*

            /// Every named card. Laptop models and MIG slices have other numbers.
            pub const PRESETS: &[Preset] =
                &[$(Preset { name: $name, card: Self::$constant, checked: $checked }),*];
        }

        const CARD_NAMES: &str = concat!("a pair such as `132x2048`, or one of", $(" `", $name, "`",)*);
    };
}

// The counts are those of TechPowerUp's GPU database, or where a card's owners have published what its driver
// reports, that. The two differ for the L4 and the A10G. The threads follow from the compute capability.
presets! {
    T4, "t4", "T4", 40, 1024, false;
    V100, "v100", "V100", 80, 2048, false;
    A100, "a100", "A100, in every form", 108, 2048, false;
    A10, "a10", "A10, but not the A10G", 72, 1536, false;
    A10G, "a10g", "A10G", 80, 1536, false;
    A40, "a40", "A40", 84, 1536, false;
    L4, "l4", "L4", 58, 1536, false;
    L40, "l40", "L40", 142, 1536, false;
    L40S, "l40s", "L40S", 142, 1536, false;
    H20, "h20", "H20", 78, 2048, false;
    H100_SXM, "h100-sxm", "H100 SXM", 132, 2048, true;
    H100_PCIE, "h100-pcie", "H100 PCIe", 114, 2048, false;
    H100_NVL, "h100-nvl", "H100 NVL", 132, 2048, false;
    H200, "h200", "H200", 132, 2048, false;
    GH200, "gh200", "GH200", 132, 2048, false;
    B200, "b200", "B200", 148, 2048, false;
    GB200, "gb200", "GB200", 152, 2048, false;
    GB10, "gb10", "GB10, of the DGX Spark", 48, 1536, false;
    RTX_A4000, "rtx-a4000", "Desktop RTX A4000", 48, 1536, false;
    RTX_A5000, "rtx-a5000", "Desktop RTX A5000", 64, 1536, false;
    RTX_A6000, "rtx-a6000", "RTX A6000", 84, 1536, false;
    RTX_6000_ADA, "rtx-6000-ada", "RTX 6000 Ada", 142, 1536, false;
    RTX_PRO_6000, "rtx-pro-6000", "RTX PRO 6000 Blackwell, in every edition", 188, 1536, false;
    RTX_2080_TI, "rtx-2080-ti", "RTX 2080 Ti", 68, 1024, false;
    RTX_3060, "rtx-3060", "Desktop RTX 3060", 28, 1536, false;
    RTX_3060_TI, "rtx-3060-ti", "RTX 3060 Ti", 38, 1536, false;
    RTX_3070, "rtx-3070", "RTX 3070", 46, 1536, false;
    RTX_3070_TI, "rtx-3070-ti", "RTX 3070 Ti", 48, 1536, false;
    RTX_3080, "rtx-3080", "RTX 3080 with 10 GB", 68, 1536, false;
    RTX_3080_12GB, "rtx-3080-12gb", "RTX 3080 with 12 GB", 70, 1536, false;
    RTX_3080_TI, "rtx-3080-ti", "RTX 3080 Ti", 80, 1536, false;
    RTX_3090, "rtx-3090", "RTX 3090", 82, 1536, false;
    RTX_3090_TI, "rtx-3090-ti", "RTX 3090 Ti", 84, 1536, false;
    RTX_4060, "rtx-4060", "RTX 4060", 24, 1536, false;
    RTX_4060_TI, "rtx-4060-ti", "RTX 4060 Ti", 34, 1536, false;
    RTX_4070, "rtx-4070", "RTX 4070", 46, 1536, false;
    RTX_4070_SUPER, "rtx-4070-super", "RTX 4070 Super", 56, 1536, false;
    RTX_4070_TI, "rtx-4070-ti", "RTX 4070 Ti", 60, 1536, false;
    RTX_4070_TI_SUPER, "rtx-4070-ti-super", "RTX 4070 Ti Super", 66, 1536, false;
    RTX_4080, "rtx-4080", "RTX 4080", 76, 1536, false;
    RTX_4080_SUPER, "rtx-4080-super", "RTX 4080 Super", 80, 1536, false;
    RTX_4090, "rtx-4090", "RTX 4090", 128, 1536, false;
    RTX_5060, "rtx-5060", "RTX 5060", 30, 1536, false;
    RTX_5060_TI, "rtx-5060-ti", "RTX 5060 Ti", 36, 1536, false;
    RTX_5070, "rtx-5070", "RTX 5070", 48, 1536, false;
    RTX_5070_TI, "rtx-5070-ti", "RTX 5070 Ti", 70, 1536, false;
    RTX_5080, "rtx-5080", "RTX 5080", 84, 1536, false;
    RTX_5090, "rtx-5090", "RTX 5090", 170, 1536, false;
    NV, "nv", "The \"NV\" layout of diffusion tools, with a subsequence for each element and one block for each call. No real card is as large", 65536, 16384, false;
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
