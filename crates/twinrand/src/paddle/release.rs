//! The forms of Paddle whose streams differ.

use std::fmt;
use std::str::FromStr;

use crate::math::Toolkit;
use crate::{Error, Result};

/// The Paddle whose stream a [`Generator`](super::Generator) gives.
///
/// It parses from `2022`, or from `3.3` or `3.3.1`, with a suffix such as `+cu130` for its CUDA.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "String", try_from = "String"))]
#[non_exhaustive]
pub enum Release {
    /// The `distribution_helper.h` of 2022, which has only `uniform`, `normal` and `exponential`.
    #[default]
    V2022,
    /// Paddle 3.3, built with CUDA 11 or 12.
    V3_3,
    /// The same with CUDA 13, which changes `truncated_normal` beyond 3.8 deviations.
    V3_3Cuda13,
}

impl Release {
    pub(super) fn toolkit(self) -> Toolkit {
        match self {
            Self::V2022 | Self::V3_3 => Toolkit::Cuda12_1,
            Self::V3_3Cuda13 => Toolkit::Cuda13,
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::V2022 => "2022",
            Self::V3_3 => "3.3",
            Self::V3_3Cuda13 => "3.3+cu130",
        })
    }
}

impl FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (version, build) = text.trim().split_once('+').unwrap_or((text.trim(), "cu12"));
        let numbers: Option<Vec<u32>> = version.split('.').map(|part| part.parse().ok()).collect();
        match (numbers.as_deref(), build.get(..4)) {
            (Some([2022]), Some("cu11" | "cu12")) => Ok(Self::V2022),
            (Some([3] | [3, 3] | [3, 3, _]), Some("cu11" | "cu12")) => Ok(Self::V3_3),
            (Some([3] | [3, 3] | [3, 3, _]), Some("cu13")) => Ok(Self::V3_3Cuda13),
            _ => Err(Error::Parameter {
                name: "Paddle's release",
                expected: "`3.3`, `3.3+cu130` or `2022`, since another one's numbers may differ",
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
