//! Places in a launch and in memory.

use core::fmt::{self, Display};

/// A place or a size in two dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct UVec2 {
    pub x: u32,
    pub y: u32,
}

/// A place or a size in three dimensions. As a size it is made from `x`, `(x, y)` or `(x, y, z)`, and the rest are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias("dim3", "uint3"))]
#[allow(missing_docs)]
pub struct UVec3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

impl UVec3 {
    /// The first place.
    pub const ZERO: Self = Self { x: 0, y: 0, z: 0 };

    /// How many places come before this one in a box of `size`, where `x` runs fastest.
    #[inline(always)]
    pub(crate) fn rank_in(self, size: Self) -> u32 {
        (self.z * size.y + self.y) * size.x + self.x
    }
}

impl From<u32> for UVec3 {
    fn from(x: u32) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<(u32, u32)> for UVec3 {
    fn from((x, y): (u32, u32)) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<(u32, u32, u32)> for UVec3 {
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Self { x, y, z }
    }
}

impl From<UVec3> for [u32; 3] {
    fn from(UVec3 { x, y, z }: UVec3) -> Self {
        [x, y, z]
    }
}

impl Display for UVec3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}

/// An integer that can index memory, so that a thread's `u32`s need no cast.
pub trait Index: Copy {
    /// The index. A negative one wraps around.
    fn to_usize(self) -> usize;
}

macro_rules! indices {
    ($($type:ty),*) => {$(
        impl Index for $type {
            #[inline(always)]
            fn to_usize(self) -> usize {
                self as usize
            }
        }
    )*};
}

indices!(i32, u32, usize);
