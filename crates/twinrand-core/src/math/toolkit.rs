//! The versions of CUDA whose math routines differ.

use super::{erf, erfcinv, erfinv::erfinvf_of, pow};

/// The CUDA toolkit that built a program, as far as it changes the bits of a math routine.
///
/// Each variant has the name of its first version. The methods are the routines that have changed, and the
/// functions of this module are those of the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
#[non_exhaustive]
pub enum Toolkit {
    /// CUDA 11.0 to 12.0.
    Cuda11,
    /// CUDA 12.1 to 12.9, with a new `powf` and a new tail of `erff`.
    Cuda12_1,
    /// CUDA 13.0 and 13.1, with new tails of `erfinvf` and `erfcinvf`.
    #[default]
    Cuda13,
    /// CUDA 13.2 to 13.5, with a new `erff`.
    Cuda13_2,
}

impl Toolkit {
    /// The routines of this version of CUDA, if they were checked.
    pub const fn of(major: u32, minor: u32) -> Option<Self> {
        match (major, minor) {
            (11, 0..=8) | (12, 0) => Some(Self::Cuda11),
            (12, 1..=9) => Some(Self::Cuda12_1),
            (13, 0..=1) => Some(Self::Cuda13),
            (13, 2..=5) => Some(Self::Cuda13_2),
            _ => None,
        }
    }

    /// The major and minor number of one version that has these routines.
    pub const fn version(self) -> (u32, u32) {
        match self {
            Self::Cuda11 => (11, 8),
            Self::Cuda12_1 => (12, 6),
            Self::Cuda13 => (13, 0),
            Self::Cuda13_2 => (13, 2),
        }
    }

    /// This toolkit's `powf`.
    #[inline(always)]
    pub fn powf(self, x: f32, y: f32) -> f32 {
        match self {
            Self::Cuda11 => pow::powf_of_cuda_11(x, y),
            _ => pow::powf(x, y),
        }
    }

    /// This toolkit's `erff`.
    #[inline(always)]
    pub fn erff(self, x: f32) -> f32 {
        erf::erff_of(self, x)
    }

    /// This toolkit's `erfinvf`.
    #[inline(always)]
    pub fn erfinvf(self, y: f32) -> f32 {
        erfinvf_of(self, y)
    }

    /// This toolkit's `erfcinvf`.
    #[inline(always)]
    pub fn erfcinvf(self, y: f32) -> f32 {
        erfcinv::erfcinvf_of(self, y)
    }
}
