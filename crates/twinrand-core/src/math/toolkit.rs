//! The versions of CUDA whose math routines differ.

/// The CUDA toolkit that built a program, as far as it changes the bits of a math routine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
#[non_exhaustive]
pub enum Toolkit {
    /// CUDA 11, which has another `powf` than CUDA 12.
    Cuda11,
    /// CUDA 12, whose `erfinvf` and `erfcinvf` have other tails than CUDA 13's.
    Cuda12,
    /// CUDA 13.
    #[default]
    Cuda13,
}

impl Toolkit {
    /// The routines of this version of CUDA, if they are known.
    pub const fn of(major: u32, minor: u32) -> Option<Self> {
        match (major, minor) {
            (11, _) => Some(Self::Cuda11),
            (12, _) => Some(Self::Cuda12),
            (13, _) => Some(Self::Cuda13),
            _ => None,
        }
    }

    /// The major and minor number of one version that has these routines.
    pub const fn version(self) -> (u32, u32) {
        match self {
            Self::Cuda11 => (11, 8),
            Self::Cuda12 => (12, 6),
            Self::Cuda13 => (13, 0),
        }
    }
}
