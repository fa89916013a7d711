//! PyTorch's releases, and the one table of how their streams differ.

use std::fmt;
use std::str::FromStr;

use super::VectorWidth;
use crate::math::Toolkit;
use crate::{DType, Error, Result, Vendor};

/// The release of PyTorch whose stream a [`Generator`](super::Generator) or an
/// [`MtGenerator`](super::MtGenerator) gives, with the version of CUDA that built it.
///
/// It parses from `torch.__version__`. Patch releases share their release's stream. Without a suffix such as
/// `+cu126`, the build is that of PyPI's wheel for Linux.
///
/// ```
/// use twinrand::math::Toolkit;
/// use twinrand::torch::Release;
///
/// assert_eq!("2.16.0+cu130".parse::<Release>()?, Release::V2_16);
/// assert_eq!("2.4.1+cu118".parse::<Release>()?.toolkit(), Toolkit::Cuda11);
/// assert_eq!(Release::default().to_string(), "2.11");
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "String", try_from = "String"))]
pub struct Release {
    minor: u32,
    /// `None` if its routines are those of PyPI's wheel.
    other_toolkit: Option<Toolkit>,
}

macro_rules! releases {
    ($($constant:ident = $minor:literal, CUDA $cuda:expr;)+) => {
        impl Release {
            $(
                #[doc = concat!("PyTorch 2.", $minor, ".")]
                pub const $constant: Self = Self { minor: $minor, other_toolkit: None };
            )+

            /// Every known release, oldest first.
            pub const ALL: &[Self] = &[$(Self::$constant),+];

            fn toolkit_of_pypi(self) -> Toolkit {
                let (major, minor) = match self.minor {
                    $($minor => $cuda,)+
                    _ => unreachable!("only these releases can be made"),
                };
                toolkit_of_streams(major, minor).expect("each wheel's toolkit is known")
            }
        }
    };
}

// `docs/testing.md` says how to add one.
releases! {
    V2_1 = 1, CUDA (12, 1);
    V2_2 = 2, CUDA (12, 1);
    V2_3 = 3, CUDA (12, 1);
    V2_4 = 4, CUDA (12, 1);
    V2_5 = 5, CUDA (12, 4);
    V2_6 = 6, CUDA (12, 4);
    V2_7 = 7, CUDA (12, 6);
    V2_8 = 8, CUDA (12, 8);
    V2_9 = 9, CUDA (12, 8);
    V2_10 = 10, CUDA (12, 8);
    V2_11 = 11, CUDA (13, 0);
    V2_12 = 12, CUDA (13, 0);
    V2_13 = 13, CUDA (13, 0);
    V2_14 = 14, CUDA (13, 0);
    V2_15 = 15, CUDA (13, 2);
    V2_16 = 16, CUDA (13, 2);
}

const KNOWN: &str = "one of PyTorch's releases from `2.1` to `2.16`";
const CHECKED: &str = "at most `2.16`, since a later one's numbers may differ (for those of 2.16, pass \
    `release=\"2.16\"` in Python or `--release 2.16` to the binary)";

impl Default for Release {
    fn default() -> Self {
        Self::V2_11
    }
}

impl Release {
    /// The CUDA whose math routines this build's GPU kernels have.
    pub fn toolkit(self) -> Toolkit {
        self.other_toolkit.unwrap_or_else(|| self.toolkit_of_pypi())
    }
}

/// Each difference, in the order in which they came. It is of both generators unless it names one.
impl Release {
    /// The values of a round that CUDA's `calc_execution_policy` counts on, if the round makes `values`. A fill
    /// that makes fewer than that reads past its reservation.
    pub(super) fn reserves_for(self, values: usize) -> usize {
        if self >= Self::V2_5 { values } else { 4 }
    }

    /// Whether `randint` takes two words for each element.
    pub(super) fn draws_wide(self, dtype: DType, range: u64) -> bool {
        use DType::{BF16, F32, F64, I64};

        if self >= Self::V2_7 {
            range >= 1 << 28
        } else {
            range >= 1 << 32 && [I64, BF16, F32, F64].contains(&dtype)
        }
    }

    /// The most elements of this type that a GPU's dropout takes at a time: `get_vector_size` in `Dropout.cu`.
    pub(super) fn widest_dropout(self, vendor: Vendor, dtype: DType) -> u64 {
        if self < Self::V2_7 || (vendor, dtype) == (Vendor::Amd, DType::F64) {
            4
        } else {
            16 / dtype.size() as u64
        }
    }

    /// Whether the CPU's `bernoulli_` and `exponential_` come from MKL, in a build that has it.
    pub(super) fn draws_from_mkl(self) -> bool {
        self < Self::V2_7
    }

    /// Whether the CPU's `uniform_` and `normal_` work in `f32` for a 16-bit type.
    pub(super) fn draws_halves_in_f32(self) -> bool {
        self >= Self::V2_12
    }

    /// Whether the CPU's `uniform_` turns its upper bound into the lower, as CUDA's always has.
    pub(super) fn wraps_uniform(self) -> bool {
        self >= Self::V2_12
    }

    /// Whether `nn.init.trunc_normal_` draws again where it misses, in place of inverting the CDF.
    pub(super) fn truncates_by_rejection(self) -> bool {
        self >= Self::V2_12
    }

    /// Whether the CPU's 16-bit `normal_` is the `f32` one rounded, and every build fuses a block's scaling.
    pub(super) fn shares_block_normal(self) -> bool {
        self >= Self::V2_13
    }

    /// The type of `multinomial`'s noise and scores, for weights of this type.
    pub(super) fn race_type(self, weights: DType) -> DType {
        if self >= Self::V2_16 && weights.size() == 2 {
            DType::F32
        } else {
            weights
        }
    }

    /// Whether CUDA's `exponential_` keeps all 32 bits of a word for its least values.
    pub(super) fn has_fine_exponential(self, dtype: DType) -> bool {
        self >= Self::V2_16 && dtype != DType::F64
    }

    /// Whether CUDA's dropout uses every word that it draws, and reserves them all.
    pub(super) fn dropout_uses_whole_blocks(self) -> bool {
        self >= Self::V2_16
    }

    /// This release's width of dropout for a dense tensor of `len` elements whose `data_ptr()` is
    /// `address`. That of a tensor with an allocation of its own counts as 0.
    ///
    /// It is an NVIDIA card's. [`Generator::dropout_width`](super::Generator::dropout_width) serves any card.
    pub fn dropout_width(self, dtype: DType, len: u64, address: u64) -> VectorWidth {
        self.dropout_width_on(Vendor::Nvidia, dtype, len, address)
    }

    pub(super) fn dropout_width_on(
        self,
        vendor: Vendor,
        dtype: DType,
        len: u64,
        address: u64,
    ) -> VectorWidth {
        let suits = |&width: &VectorWidth| {
            let width = width as u64;
            width <= self.widest_dropout(vendor, dtype)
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
        f.pad(&match self.other_toolkit.map(Toolkit::version) {
            Some((major, minor)) => format!("2.{}+cu{major}{minor}", self.minor),
            None => format!("2.{}", self.minor),
        })
    }
}

/// Takes `2.16`, `v2.7.1`, `2.16.0+cu130` or `2.6.0a0+df5bbc09d1`.
impl FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |expected| Error::Parameter {
            name: "the release",
            expected,
            value: format!("{text:?}"),
        };
        let lower = text.trim().to_ascii_lowercase();
        let version = lower.strip_prefix('v').unwrap_or(&lower);
        let (version, build) = version.split_once('+').unwrap_or((version, ""));
        let numbers = major_and_minor(version).ok_or_else(|| refuse(KNOWN))?;
        let known = Self::ALL.iter().find(|known| (2, known.minor) == numbers);
        let release =
            *known.ok_or_else(|| refuse(if numbers < (2, 1) { KNOWN } else { CHECKED }))?;
        if build.starts_with("rocm") {
            return Err(refuse(
                "free of a suffix for ROCm, since it is an AMD card, such as `mi300x`, that stands for that build",
            ));
        }
        let Some(cuda) = build.strip_prefix("cu") else {
            return Ok(release);
        };
        let toolkit = toolkit_of(cuda)
            .ok_or_else(|| refuse("a build for a CUDA that was checked, such as `2.7+cu126`"))?;
        Ok(Self {
            other_toolkit: (toolkit != release.toolkit()).then_some(toolkit),
            ..release
        })
    }
}

/// The first two numbers of `2.7` or `2.7.1`, whatever follows the third.
fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let mut parts = version.splitn(3, '.');
    let numbers = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    let is_patch = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    parts.next().is_none_or(is_patch).then_some(numbers)
}

/// The toolkit of the `126` in `+cu126`, which some builds follow with more words.
fn toolkit_of(cuda: &str) -> Option<Toolkit> {
    let digits = cuda.split(['.', '-', '_']).next()?;
    let (major, minor) = digits.split_at_checked(2)?;
    toolkit_of_streams(major.parse().ok()?, minor.parse().ok()?)
}

/// CUDA 13.2 changes only `erff`, which no stream uses, so its builds are one release with 13.0's.
fn toolkit_of_streams(major: u32, minor: u32) -> Option<Toolkit> {
    Toolkit::of(major, minor).map(|toolkit| toolkit.min(Toolkit::Cuda13))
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
