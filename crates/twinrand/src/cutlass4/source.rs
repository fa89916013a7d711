//! Which of CUTLASS's functions a fill stands for.

use std::num::NonZeroU32;

use crate::error::require;
use crate::{Card, Result, Vendor};

/// Where CUTLASS makes the values. It is a parameter of the stream, not of the back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Source {
    /// `cutlass::reference::host`, with glibc's `rand`. Only the seed's low 32 bits count.
    Host,
    /// `cutlass::reference::device` on this card, with a XORWOW stream for each thread of its launch.
    Device(Card),
    /// The same in a launch of this many threads, its grid size times its block size.
    Threads(NonZeroU32),
}

impl Source {
    /// The threads of the launch, if there is one.
    pub(super) fn threads(self) -> Result<Option<u32>> {
        Ok(match self {
            Self::Host => None,
            Self::Device(card) => {
                let vendor = card.vendor();
                require(
                    vendor == Vendor::Nvidia,
                    "the vendor of CUTLASS's card",
                    "Nvidia",
                    vendor,
                )?;
                Some(card.threads_of_cutlass())
            }
            Self::Threads(threads) => Some(threads.get()),
        })
    }
}
