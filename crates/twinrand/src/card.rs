//! The GPU model whose stream a framework's fill reproduces.

use std::str::FromStr;

use crate::error::require;
use crate::{Cuda, Error, Result};

/// The threads in a block of PyTorch's and Paddle's fills.
const BLOCK: u32 = 256;

/// The two numbers of a GPU that decide its launches, and so the order of a long fill.
///
/// It is a parameter of the stream, not of the back end: a CPU or an H100 can give an A100's numbers.
///
/// ```
/// use twinrand::Card;
///
/// assert_eq!("rtx-4090".parse::<Card>()?, Card::RTX_4090);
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

            /// Every named card. Laptop, Ti and Super models and MIG slices have other numbers.
            pub const PRESETS: &[Preset] =
                &[$(Preset { name: $name, card: Self::$constant, checked: $checked }),*];
        }

        const CARD_NAMES: &str = concat!("a pair such as `132x2048`, or one of", $(" `", $name, "`",)*);
    };
}

presets! {
    T4, "t4", "T4", 40, 1024, false;
    V100, "v100", "V100", 80, 2048, false;
    A100, "a100", "A100, in every form", 108, 2048, false;
    A10, "a10", "A10, but not the A10G", 72, 1536, false;
    L4, "l4", "L4", 58, 1536, false;
    L40S, "l40s", "L40S", 142, 1536, false;
    H100_SXM, "h100-sxm", "H100 SXM", 132, 2048, true;
    H100_PCIE, "h100-pcie", "H100 PCIe", 114, 2048, false;
    H200, "h200", "H200", 132, 2048, false;
    B200, "b200", "B200", 148, 2048, false;
    RTX_3060, "rtx-3060", "Desktop RTX 3060", 28, 1536, false;
    RTX_3080, "rtx-3080", "RTX 3080 with 10 GB", 68, 1536, false;
    RTX_3080_12GB, "rtx-3080-12gb", "RTX 3080 with 12 GB", 70, 1536, false;
    RTX_3090, "rtx-3090", "RTX 3090", 82, 1536, false;
    RTX_4070, "rtx-4070", "RTX 4070", 46, 1536, false;
    RTX_4080, "rtx-4080", "RTX 4080", 76, 1536, false;
    RTX_4090, "rtx-4090", "RTX 4090", 128, 1536, false;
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

/// Takes a preset's name in any case, or a pair such as `132x2048`.
impl FromStr for Card {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.to_ascii_lowercase().replace([' ', '_'], "-");
        if let Some(preset) = Self::PRESETS.iter().find(|preset| preset.name == name) {
            return Ok(preset.card);
        }
        let pair = name.split_once('x');
        match pair.map(|(sms, threads)| (sms.parse(), threads.parse())) {
            Some((Ok(sms), Ok(threads))) => Self::new(sms, threads),
            _ => Err(Error::Parameter {
                name: "the card",
                expected: CARD_NAMES,
                value: format!("{text:?}"),
            }),
        }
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
    type Error = Error;

    fn try_from(card: Unchecked) -> Result<Self> {
        Self::new(card.sm_count, card.threads_per_sm)
    }
}
