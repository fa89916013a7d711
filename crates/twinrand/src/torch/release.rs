//! PyTorch's releases, and the one table of how their CUDA streams differ.

use std::fmt;
use std::str::FromStr;

use super::VectorWidth;
use crate::{DType, Error, Result};

macro_rules! releases {
    ($($(#[$attribute:meta])* $variant:ident = $name:literal,)+) => {
        /// The release of PyTorch whose CUDA stream a [`Generator`](super::Generator) gives.
        ///
        /// It parses from `torch.__version__`. Patch releases and CUDA builds share their release's stream.
        ///
        /// ```
        /// use twinrand::torch::Release;
        ///
        /// assert_eq!("2.16.0+cu130".parse::<Release>()?, Release::V2_16);
        /// assert_eq!(Release::default().to_string(), "2.11");
        /// # Ok::<(), twinrand::Error>(())
        /// ```
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "serde", serde(into = "String", try_from = "String"))]
        #[non_exhaustive]
        pub enum Release {
            $(#[doc = concat!("PyTorch ", $name, ".")] $(#[$attribute])* $variant,)+
        }

        impl Release {
            /// Every known release, oldest first.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)+ }
            }
        }
    };
}

releases! {
    V2_1 = "2.1", V2_2 = "2.2", V2_3 = "2.3", V2_4 = "2.4", V2_5 = "2.5", V2_6 = "2.6",
    V2_7 = "2.7", V2_8 = "2.8", V2_9 = "2.9", V2_10 = "2.10", #[default] V2_11 = "2.11",
    V2_12 = "2.12", V2_13 = "2.13", V2_14 = "2.14", V2_15 = "2.15", V2_16 = "2.16",
}

const KNOWN: &str = "one of PyTorch's CUDA releases from `2.1` to `2.16`";

/// From this many values on, `randint` takes two words for each element: `random_from_to_kernel` in
/// `DistributionTemplates.h`.
pub(super) const WIDE_RANGE: u64 = 1 << 28;

/// Each difference, in the order in which they came.
impl Release {
    /// The values of a round that `calc_execution_policy` counts on, if the round makes `values`. A fill
    /// that makes fewer than that reads past its reservation.
    pub(super) fn reserves_for(self, values: usize) -> usize {
        if self >= Self::V2_5 { values } else { 4 }
    }

    /// Whether `randint` takes two words for each element.
    pub(super) fn draws_wide(self, dtype: DType, range: u64) -> bool {
        use DType::{BF16, F32, F64, I64};

        match self >= Self::V2_7 {
            true => range >= WIDE_RANGE,
            false => range >= 1 << 32 && [I64, BF16, F32, F64].contains(&dtype),
        }
    }

    /// The most elements of this type that dropout takes at a time: `get_vector_size` in `Dropout.cu`.
    pub(super) fn widest_dropout(self, dtype: DType) -> u64 {
        match self >= Self::V2_7 {
            true => 16 / dtype.size() as u64,
            false => 4,
        }
    }

    /// Whether `nn.init.trunc_normal_` draws again where it misses, in place of inverting the CDF.
    pub(super) fn truncates_by_rejection(self) -> bool {
        self >= Self::V2_12
    }

    /// Whether `exponential_` keeps all 32 bits of a word for its least values.
    pub(super) fn has_fine_exponential(self, dtype: DType) -> bool {
        self >= Self::V2_16 && dtype != DType::F64
    }

    /// Whether dropout uses every word that it draws, and reserves them all.
    pub(super) fn dropout_uses_whole_blocks(self) -> bool {
        self >= Self::V2_16
    }

    /// This release's width of dropout for a dense tensor of `len` elements whose `data_ptr()` is
    /// `address`. That of a tensor with an allocation of its own counts as 0.
    pub fn dropout_width(self, dtype: DType, len: u64, address: u64) -> VectorWidth {
        let suits = |&width: &VectorWidth| {
            let width = width as u64;
            width <= self.widest_dropout(dtype)
                && len.is_multiple_of(width)
                && address.is_multiple_of(width * dtype.size() as u64)
        };
        [VectorWidth::Eight, VectorWidth::Four, VectorWidth::Two]
            .into_iter()
            .find(suits)
            .unwrap_or(VectorWidth::One)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Takes `2.16`, `v2.7.1`, `2.16.0+cu130` or `2.6.0a0+df5bbc09d1`.
impl FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let version = text.trim();
        let version = version.strip_prefix(['v', 'V']).unwrap_or(version);
        let (version, build) = version.split_once('+').unwrap_or((version, ""));
        let is_patch = |rest: &str| matches!(rest.as_bytes(), [] | [b'.', b'0'..=b'9', ..]);
        let is_named = |release: &&Self| version.strip_prefix(release.name()).is_some_and(is_patch);
        match Self::ALL.iter().find(is_named) {
            // A build for AMD's GPUs draws from another library.
            Some(&release) if !build.starts_with("rocm") => Ok(release),
            _ => Err(Error::Parameter {
                name: "the release",
                expected: KNOWN,
                value: format!("{text:?}"),
            }),
        }
    }
}

impl TryFrom<String> for Release {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Release> for String {
    fn from(release: Release) -> Self {
        release.to_string()
    }
}
