//! Running sums along each of several rows, in place, in the order of Paddle's `InclusiveScanInnerDim`.
//!
//! Paddle cuts a row into tiles of 32, adds the last sum so far to a tile's first element, and runs Brent and
//! Kung's scan. On the way up, only the *spine* of places 0, 1, 3, 7, 15 and 31 depends on the tiles before. So
//! here the other additions come first, in parallel, and only the spine goes through a row.

use core::num::NonZeroU32;

use super::{WARP, each_place};
use crate::math::Real;
use crate::plan::{Elementwise, Footprint, Held, Span, unrolled};

const LEVELS: usize = WARP.ilog2() as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Stage {
    Up,
    Carries,
    Down,
}

/// Values that a GPU can move as vectors.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Aligned<R, const N: usize>([R; N]);

/// A tile's spine after the way up, and then the last sum before the tile.
pub type Spine<R> = Aligned<R, 8>;
const CARRY: usize = LEVELS + 1;
const BATCH_BYTES: usize = 512;

/// One stage, over fewer than 2^32 elements.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RowScan<R> {
    sums: Span<R>,
    columns: NonZeroU32,
    spines: Span<Spine<R>>,
    stage: Stage,
}

impl<R> RowScan<R> {
    /// The tiles of a row.
    #[inline(always)]
    pub fn tiles(columns: NonZeroU32) -> u64 {
        u64::from(columns.get()).div_ceil(WARP as u64)
    }

    /// The plans of a whole scan, in their order.
    pub fn stages(sums: Span<R>, columns: NonZeroU32, spines: Span<Spine<R>>) -> [Self; 3] {
        [Stage::Up, Stage::Carries, Stage::Down].map(|stage| Self {
            sums,
            columns,
            spines,
            stage,
        })
    }

    #[inline(always)]
    fn rows(&self) -> u64 {
        (self.sums.len as u32 / self.columns).into()
    }

    #[inline(always)]
    fn row(&self, row: u64) -> Span<R> {
        let columns = u64::from(self.columns.get());
        self.sums.part(row * columns, columns)
    }
}

// SAFETY: every access to `sums` is compared with the length of a part of it, and each tile has a spine.
unsafe impl<R> Footprint for RowScan<R> {
    fn fits(&self, memory: &Held) -> bool {
        (memory.writes(self.sums) && memory.writes(self.spines))
            && self.spines.start.is_aligned()
            && self.spines.len == self.rows() * Self::tiles(self.columns)
    }
}

/// The additions off the spine: at each level, every odd run's last place adds that of the run before.
#[inline(always)]
fn up<R: Real>(tile: &mut [R; WARP]) {
    unrolled(
        LEVELS,
        #[inline(always)]
        |level| {
            each_place(
                #[inline(always)]
                |place| {
                    let run = 1 << level;
                    if (place + 1).is_multiple_of(2 * run) && place + 1 > 2 * run {
                        tile[place] = tile[place] + tile[place - run];
                    }
                },
            )
        },
    );
}

/// The spine, and then the way down: each other place adds the last of the runs before its own.
#[inline(always)]
fn down<R: Real>(tile: &mut [R; WARP], carry: R) {
    each_place(
        #[inline(always)]
        |place| {
            let before = match place + 1 {
                1 => carry,
                end if end.is_power_of_two() => tile[end / 2 - 1],
                end => tile[(end & (end - 1)) - 1],
            };
            tile[place] = tile[place] + before;
        },
    );
}

/// Calls `step` for each tile of a batch, of which a GPU's registers hold two.
#[inline(always)]
fn each_of_batch<R>(mut step: impl FnMut(usize)) {
    each_place(
        #[inline(always)]
        |turn| {
            if turn < BATCH_BYTES / size_of::<Spine<R>>() {
                step(turn);
            }
        },
    );
}

impl<R: Real> RowScan<R> {
    /// # Safety
    /// As [`Elementwise::item`].
    #[inline(always)]
    unsafe fn carry_through(&self, row: u64) {
        let (tiles, batch) = (
            Self::tiles(self.columns),
            (BATCH_BYTES / size_of::<Spine<R>>()) as u64,
        );
        let spines = self.spines.part(row * tiles, tiles);
        let (mut carry, mut first) = (R::ZERO, 0);
        // SAFETY: the loops' bounds keep every tile inside the row, which is this item's.
        unsafe {
            if tiles >= 2 * batch {
                let mut ahead = [Aligned([R::ZERO; 8]); WARP];
                each_of_batch::<R>(
                    #[inline(always)]
                    |turn| ahead[turn] = spines.read(turn as u64),
                );
                while first + 2 * batch <= tiles {
                    // The wait for the next batch overlaps with this one's additions.
                    let current = ahead;
                    each_of_batch::<R>(
                        #[inline(always)]
                        |turn| ahead[turn] = spines.read(first + batch + turn as u64),
                    );
                    each_of_batch::<R>(
                        #[inline(always)]
                        |turn| carry = pass(spines.at(first + turn as u64), current[turn], carry),
                    );
                    first += batch;
                }
            }
            for tile in first..tiles {
                carry = pass(spines.at(tile), spines.read(tile), carry);
            }
        }
    }
}

/// Leaves a tile its carry, and returns that of the next.
///
/// # Safety
/// `place` is live, and nothing else is using it.
#[inline(always)]
unsafe fn pass<R: Real>(place: *mut Spine<R>, spine: Spine<R>, mut carry: R) -> R {
    // SAFETY: the caller has this spine to itself.
    unsafe { (*place).0[CARRY] = carry };
    unrolled(
        LEVELS + 1,
        #[inline(always)]
        |level| carry = carry + spine.0[level],
    );
    carry
}

impl<R: Real> Elementwise for RowScan<R> {
    const GRAIN: u64 = 256;

    #[inline(always)]
    fn items(&self) -> u64 {
        match self.stage {
            // Rows that shared a warp would wait for each other's reads.
            Stage::Carries => self.rows() * WARP as u64,
            Stage::Up | Stage::Down => self.spines.len,
        }
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: an item has a row that exists, or a tile with its spine, which are all that it writes. A tile moves
        // as vectors only if it is whole and aligned.
        unsafe {
            if self.stage == Stage::Carries {
                if index.is_multiple_of(WARP as u64) {
                    self.carry_through(index / WARP as u64);
                }
                return;
            }
            let tiles = Self::tiles(self.columns).max(1);
            let own = self
                .row(index / tiles)
                .part(index % tiles * WARP as u64, WARP as u64);
            let whole = own.start.cast::<Aligned<R, WARP>>();
            let is_whole = own.len == WARP as u64 && whole.is_aligned();
            // Paddle has zeros past the end of a row.
            let mut tile = [R::ZERO; WARP];
            if is_whole {
                tile = whole.read().0;
            } else {
                each_place(
                    #[inline(always)]
                    |place| {
                        if (place as u64) < own.len {
                            tile[place] = own.read(place as u64);
                        }
                    },
                );
            }
            up(&mut tile);
            if self.stage == Stage::Up {
                let mut spine = Aligned([R::ZERO; 8]);
                unrolled(
                    LEVELS + 1,
                    #[inline(always)]
                    |level| spine.0[level] = tile[(1 << level) - 1],
                );
                return self.spines.write(index, spine);
            }
            down(&mut tile, self.spines.read(index).0[CARRY]);
            if is_whole {
                whole.write(Aligned(tile));
            } else {
                each_place(
                    #[inline(always)]
                    |place| own.write_clipped(place as u64, &[tile[place]]),
                );
            }
        }
    }
}
