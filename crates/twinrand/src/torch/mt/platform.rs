//! The builds of PyTorch whose CPU streams differ.

use std::fmt::{self, Display};
use std::str::FromStr;

use twinrand_core::math::Real;
use twinrand_core::plan::torch_cpu::Scaling;

use crate::{Error, Result};

/// The build of PyTorch that an [`MtGenerator`](super::MtGenerator) follows, wherever it runs itself.
///
/// Builds draw the same words. They differ in a value's last bits, because only some compilers fuse a
/// product and a sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Platform {
    /// Linux on x86-64, with AVX2 or AVX-512.
    #[default]
    Linux,
    /// Windows on x86-64, with AVX2 or AVX-512.
    Windows,
}

impl Platform {
    /// Every platform.
    pub const ALL: &[Self] = &[Self::Linux, Self::Windows];

    pub(super) fn fuses(self) -> bool {
        match self {
            Self::Linux => true,
            Self::Windows => false,
        }
    }

    /// `value * scale + shift` as this build rounds it.
    pub(super) fn scaling<R: Real>(self, shift: R, scale: R) -> Scaling<R> {
        let fused = self.fuses();
        Scaling {
            scale,
            shift,
            fused,
        }
    }
}

impl Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Linux => "linux",
            Self::Windows => "windows",
        })
    }
}

impl FromStr for Platform {
    type Err = Error;

    /// Reads `linux` or `windows`, in any case.
    fn from_str(name: &str) -> Result<Self> {
        let named = |platform: &Self| platform.to_string().eq_ignore_ascii_case(name.trim());
        Self::ALL
            .iter()
            .copied()
            .find(named)
            .ok_or_else(|| Error::Parameter {
                name: "the platform",
                expected: "`linux` or `windows`",
                value: format!("{name:?}"),
            })
    }
}
