//! The shape of a launch.

use crate::UVec3;
use crate::shared::MOST_BYTES;

/// What stands between CUDA's `<<<` and `>>>`.
///
/// ```
/// use twinrand_kernel::cpu::Shape;
///
/// assert_eq!(Shape::covering(1000, 256), Shape::new(4, 256));
/// let tiles = Shape::new((64, 64), (16, 16)).with_shared_bytes(1024);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// The size of the grid, in blocks.
    pub grid: UVec3,
    /// The size of a block, in threads.
    pub block: UVec3,
    /// The size of each block's dynamic shared memory.
    pub shared_bytes: u32,
}

impl Shape {
    /// A `grid` of blocks of the size `block`.
    pub fn new(grid: impl Into<UVec3>, block: impl Into<UVec3>) -> Self {
        Self {
            grid: grid.into(),
            block: block.into(),
            shared_bytes: 0,
        }
    }

    /// Enough blocks of the size `block` to have `threads` along each axis.
    pub fn covering(threads: impl Into<UVec3>, block: impl Into<UVec3>) -> Self {
        let (threads, block) = (threads.into(), block.into());
        let blocks = |threads: u32, block: u32| threads.div_ceil(block.max(1));
        Self::new(
            (
                blocks(threads.x, block.x),
                blocks(threads.y, block.y),
                blocks(threads.z, block.z),
            ),
            block,
        )
    }

    /// The same with dynamic shared memory.
    #[must_use]
    pub fn with_shared_bytes(self, shared_bytes: u32) -> Self {
        Self {
            shared_bytes,
            ..self
        }
    }

    /// The number of blocks. A launch of none does nothing.
    pub fn blocks(&self) -> u64 {
        volume(self.grid)
    }

    /// Holds the shape to a GPU's limits, so that both devices take the same ones.
    ///
    /// # Errors
    /// What the shape must be, and is not.
    pub fn check(&self) -> Result<(), &'static str> {
        let Self {
            grid,
            block,
            shared_bytes,
        } = *self;
        if !(1..=1024).contains(&volume(block)) || block.z > 64 {
            Err("of blocks of 1 to 1024 threads, with at most 64 along z")
        } else if grid.x > i32::MAX as u32 || grid.y.max(grid.z) > u16::MAX.into() {
            Err("of under 2^31 blocks along x, and under 2^16 along y and z")
        } else if shared_bytes > MOST_BYTES {
            Err("of blocks with at most 48 KiB of shared memory")
        } else {
            Ok(())
        }
    }
}

pub(super) fn volume(size: UVec3) -> u64 {
    (u64::from(size.x) * u64::from(size.y)).saturating_mul(size.z.into())
}

/// The place that has `rank` others before it in a box of `size`.
pub(super) fn place_of(rank: u64, size: UVec3) -> UVec3 {
    let row = rank / u64::from(size.x);
    UVec3 {
        x: (rank % u64::from(size.x)) as u32,
        y: (row % u64::from(size.y)) as u32,
        z: (row / u64::from(size.y)) as u32,
    }
}
