//! The builds of PyTorch whose CPU streams differ.

use std::fmt::{self, Display};
use std::str::FromStr;

use twinrand_core::FloatType;
use twinrand_core::math::Real;
use twinrand_core::plan::any_span::rounded_to;
use twinrand_core::plan::torch_cpu::{Narrowing, Scaling};

use crate::{Error, Result};

/// The build of PyTorch that an [`MtGenerator`](super::MtGenerator) follows, wherever it runs itself.
///
/// Builds differ in a value's last bits, because only some compilers fuse a product and a sum, and only some
/// have vector code for normals. Up to release 2.6, those for x86 also take some draws from MKL.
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
    /// The kernels that need no vector unit, as x86-64 runs them without AVX2 or with
    /// `ATEN_CPU_CAPABILITY=default`. Its standard normals in `f32` are also [`Arm`](Self::Arm)'s.
    Portable,
    /// The same kernels as 64-bit Arm runs them, with fused products.
    Arm,
}

impl Platform {
    /// Every platform.
    pub const ALL: &[Self] = &[Self::Linux, Self::Windows, Self::Portable, Self::Arm];

    pub(super) fn fuses(self) -> bool {
        matches!(self, Self::Linux | Self::Arm)
    }

    pub(super) fn has_avx2(self) -> bool {
        matches!(self, Self::Linux | Self::Windows)
    }

    pub(super) fn is_x86(self) -> bool {
        self != Self::Arm
    }

    /// Whether the samplers that reject fuse too. On x86 they are built for processors without FMA.
    pub(super) fn fuses_samplers(self) -> bool {
        !self.is_x86()
    }

    pub(super) fn narrowing(self, float: FloatType) -> Narrowing {
        Narrowing::new(!self.is_x86() && float == FloatType::F16)
    }

    /// A parameter as this build converts it to a type of at most 32 bits.
    pub(super) fn stored(self, float: FloatType, parameter: f64) -> f32 {
        rounded_to(float, self.narrowing(float).prepare(parameter) as f32)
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
            Self::Portable => "portable",
            Self::Arm => "arm",
        })
    }
}

impl FromStr for Platform {
    type Err = Error;

    /// Reads `linux`, `windows`, `portable` or `arm`, in any case.
    fn from_str(name: &str) -> Result<Self> {
        let named = |platform: &Self| platform.to_string().eq_ignore_ascii_case(name.trim());
        Self::ALL
            .iter()
            .copied()
            .find(named)
            .ok_or_else(|| Error::Parameter {
                name: "the platform",
                expected: "`linux`, `windows`, `portable` or `arm`",
                value: format!("{name:?}"),
            })
    }
}
