//! `cumsum` of a single row, in place, in the order of CUB 3.0's `DeviceScan`, which PyTorch uses for that.
//!
//! The row is cut into tiles, and a tile into a share for each of 128 threads. A thread's running sum starts
//! from the sum of three things: the threads before it in its warp, the warps before that in its tile, and
//! the tiles before that.
//!
//! CUB finds the last by looking back over earlier tiles until it meets one that has finished, so from the
//! fourth tile on, its order depends on timing. Here the first finished tile is always 32 back, or the row's
//! first. That is what happens to a row whose tiles all start together.

use crate::FloatType;
use crate::math::{Intrinsics, Real};
use crate::plan::any_span::{FloatSpan, rounded_to};
use crate::plan::{Floatwise, Footprint, Held};

const WARP: u64 = 32;
const WARPS: u64 = 4;
const THREADS: u64 = WARPS * WARP;

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
enum Stage {
    /// Each thread adds up its share.
    Threads,
    /// Kogge and Stone's scan of those sums, in each warp.
    Warps,
    /// Each tile adds up its warps.
    Tiles,
    /// Each tile adds up the tiles before it. An item takes every 32nd.
    LookBack,
    /// Each thread runs through its share.
    Shares,
}

/// One stage.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TileScan {
    sums: FloatSpan,
    /// A sum for each thread, then each tile's total, then the sum before each tile.
    scratch: FloatSpan,
    tiles: u64,
    stage: Stage,
}

/// The elements of a thread: CUB's default of 15, scaled by the size of the type.
#[inline(always)]
fn share(float: FloatType) -> u64 {
    match float {
        FloatType::F16 | FloatType::BF16 => 30,
        FloatType::F32 => 15,
        FloatType::F64 => 7,
    }
}

impl TileScan {
    /// How many elements of scratch memory a row of `len` needs.
    pub fn scratch_len(len: u64, float: FloatType) -> u64 {
        len.div_ceil(THREADS * share(float)) * (THREADS + 2)
    }

    /// The plans of a whole scan, in their order.
    pub fn stages(sums: FloatSpan, scratch: FloatSpan) -> [Self; 5] {
        use Stage::{LookBack, Shares, Threads, Tiles, Warps};

        [Threads, Warps, Tiles, LookBack, Shares].map(|stage| Self {
            sums,
            scratch,
            tiles: scratch.len / (THREADS + 2),
            stage,
        })
    }

    #[inline(always)]
    fn add<R: Real>(&self, a: R, b: R) -> R {
        rounded_to(self.sums.float, a + b)
    }

    /// Where a tile's total is, and the sum before it.
    #[inline(always)]
    fn places(&self, tile: u64) -> [u64; 2] {
        [THREADS, THREADS + 1].map(|arrays| arrays * self.tiles + tile)
    }

    /// Runs through a thread's share from `sum` on, and returns the last sum.
    ///
    /// # Safety
    /// This and the next two are as [`Floatwise::item`], for a thread or a tile that exists.
    #[inline(always)]
    unsafe fn run_through<R: Real>(&self, thread: u64, mut sum: R, stores: bool) -> R {
        let share = share(self.sums.float);
        for index in thread * share..self.sums.len.min((thread + 1) * share) {
            // SAFETY: the index is inside the row, and in this thread's share alone.
            unsafe {
                sum = self.add(sum, self.sums.read(index));
                if stores {
                    self.sums.write(index, sum);
                }
            }
        }
        sum
    }

    /// The sum of a tile's first `warps` warps.
    #[inline(always)]
    unsafe fn first_warps<R: Real>(&self, tile: u64, warps: u64) -> R {
        (1..warps + 1).fold(R::ZERO, |sum, warp| {
            // SAFETY: that is the last thread of one of the tile's warps, whose sum an earlier stage wrote.
            self.add(sum, unsafe {
                self.scratch.read(tile * THREADS + warp * WARP - 1)
            })
        })
    }

    /// The sum before a tile: a balanced tree over the 32 before it, the nearest first.
    #[inline(always)]
    unsafe fn look_back<R: Real>(&self, tile: u64) -> R {
        // The sums of the subtrees that wait for a sibling, smallest first.
        let mut waiting = [R::ZERO; WARP.ilog2() as usize];
        let mut sum = R::ZERO;
        for back in 0..WARP {
            sum = tile.checked_sub(back + 1).map_or(R::ZERO, |earlier| {
                let [total, before] = self.places(earlier);
                // SAFETY: an earlier tile exists too. Its total is from an earlier stage, and the sum before the
                // farthest is this item's own.
                unsafe {
                    let before = if back + 1 == WARP {
                        self.scratch.read(before)
                    } else {
                        R::ZERO
                    };
                    self.add(before, self.scratch.read(total))
                }
            });
            let height = back.trailing_ones() as usize;
            for (level, subtree) in waiting.iter_mut().enumerate() {
                sum = if level < height {
                    self.add(*subtree, sum)
                } else {
                    sum
                };
                *subtree = if level == height { sum } else { *subtree };
            }
        }
        sum
    }
}

// SAFETY: a share is clipped to `sums`, and the scratch memory has `THREADS + 2` places for each tile.
unsafe impl Footprint for TileScan {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.sums)
            && memory.writes(self.scratch)
            && self.scratch.len == Self::scratch_len(self.sums.len, self.sums.float)
    }
}

impl Floatwise for TileScan {
    const GRAIN: u64 = 512;

    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.sums
    }

    #[inline(always)]
    fn items(&self) -> u64 {
        match self.stage {
            Stage::Threads | Stage::Shares => self.tiles * THREADS,
            Stage::Warps => self.tiles * WARPS,
            Stage::Tiles => self.tiles,
            Stage::LookBack => WARP,
        }
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        let scratch = self.scratch;
        // SAFETY: the items are the threads, warps or tiles that the scratch memory has places for, and each
        // writes only its own.
        unsafe {
            match self.stage {
                Stage::Threads => scratch.write(index, self.run_through(index, R::ZERO, false)),
                Stage::Warps => {
                    for distance in (0..WARP.ilog2()).map(|step| 1 << step) {
                        for thread in (index * WARP + distance..(index + 1) * WARP).rev() {
                            let sum = scratch.read::<R>(thread - distance) + scratch.read(thread);
                            scratch.write(thread, sum);
                        }
                    }
                }
                Stage::Tiles => {
                    scratch.write(self.places(index)[0], self.first_warps::<R>(index, WARPS))
                }
                Stage::LookBack => {
                    let mut tile = index;
                    while tile < self.tiles {
                        scratch.write(self.places(tile)[1], self.look_back::<R>(tile));
                        tile += WARP;
                    }
                }
                Stage::Shares => {
                    let (tile, warp) = (index / THREADS, index % THREADS / WARP);
                    let in_warp = match index % WARP {
                        0 => R::ZERO,
                        _ => scratch.read(index - 1),
                    };
                    let in_tile = self.add(self.first_warps(tile, warp), in_warp);
                    let before = self.add(scratch.read(self.places(tile)[1]), in_tile);
                    self.run_through(index, before, true);
                }
            }
        }
    }
}
