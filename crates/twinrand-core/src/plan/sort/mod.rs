//! A stable sort of indices by key.
//!
//! A key and its index together are unique, so every way of sorting the pairs gives the stable order.
//! That leaves each back end free, even to move pairs in an order that varies from run to run.

pub mod permutation;
pub mod piles;
pub mod rows;

use self::piles::{Groups, Piles};
use super::{Footprint, Held, Span};

/// The pairs that a block of GPU threads sorts in shared memory.
pub const TILE: u32 = 2048;
/// The threads of such a block.
pub const THREADS: u32 = 512;
/// The keys that a bucket expects: three quarters of a tile, 13 deviations from overflowing.
pub const BUCKET_KEYS: u32 = TILE / 4 * 3;
/// The levels in which a GPU counts keys that are not evenly spread.
pub const LEVELS: u32 = 1 << 15;

/// How the keys are likely to be spread. It only decides how fast a GPU sorts them.
///
/// The logarithm of an exponential time has a smooth density, whatever its rate is. So whatever the weights
/// of a race are, its keys are nearly even within a sixteenth of an octave, which is what a level holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Spread {
    Even,
    /// A pair's key is the complement of a positive `f64` with its sign bit set.
    FallingF64,
    /// The same with an `f32` in the high word.
    FallingF32,
    /// A pair's key is the [key](Spread::key_of_logarithm) of a natural logarithm.
    Logarithms,
}

impl Spread {
    /// An integer in the order of the floats.
    #[inline(always)]
    pub const fn key_of_logarithm(logarithm: f64) -> u64 {
        let bits = logarithm.to_bits();
        bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
    }

    /// A word that never falls as a pair's key grows. Its top bits are the key's level.
    #[inline(always)]
    pub fn position(self, key: u64) -> u32 {
        let saturated = |position: u64| position.min(u32::MAX.into()) as u32;
        match self {
            Self::Even => (key >> 32) as u32,
            Self::FallingF64 => saturated(key >> 31),
            Self::FallingF32 => saturated(key >> 34),
            Self::Logarithms => {
                let logarithm = f64::from_bits(key ^ ((!key as i64 >> 63) as u64 | 1 << 63));
                // The logarithm of an `f64` is within 1024 of zero.
                ((logarithm + 1024.0) * f64::from(1 << 21)) as u32
            }
        }
    }
}

/// The keys of one level.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct Level {
    pub count: u32,
    /// The number of keys in earlier levels.
    pub start: u32,
}

/// What to sort: `rows` rows of `columns` keys, each row by itself.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Order {
    pub rows: u64,
    pub columns: u32,
    /// How many places at the front of each row are wanted. The others are left unspecified.
    pub keep: u32,
    /// How many low bits of a key count, from 1 to 64.
    pub bits: u32,
    pub spread: Spread,
    /// The bits to invert first: all for a descending order, the top one for signed keys.
    pub flip: u64,
}

impl Order {
    /// The pair of the key in column `index`. The bits that count move to the top.
    #[inline(always)]
    fn pair(&self, key: u64, index: u32) -> Pair {
        Pair::new((key ^ self.flip) << (64 - self.bits), index)
    }

    /// How many buckets a GPU tries before it falls back on merging: none, unless there is one long row.
    pub fn buckets(&self) -> u32 {
        let pays = self.rows == 1 && self.columns > 4 * TILE && self.keep > TILE;
        u32::from(pays) * self.columns.div_ceil(BUCKET_KEYS)
    }

    /// How a GPU groups the buckets.
    pub fn groups(&self) -> Groups {
        Groups::of(self.buckets())
    }

    /// The length of a plan's `spare`.
    pub fn spare_len(&self) -> u128 {
        let dealt_bytes = self.groups().room() * Pairs::BYTES;
        let dealt = dealt_bytes.div_ceil(size_of::<Pair>() as u64);
        (u128::from(self.rows) * u128::from(self.columns)).max(dealt.into())
    }

    /// How many levels a GPU needs to share the keys out evenly among its buckets.
    pub fn levels(&self) -> u32 {
        u32::from(self.buckets() > 0 && self.spread != Spread::Even) * LEVELS
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Pair {
    pub key: u64,
    pub index: u32,
    /// Padding would leave uninitialised bytes in the caller's scratch memory.
    unused: u32,
}

impl Pair {
    #[inline(always)]
    pub const fn new(key: u64, index: u32) -> Self {
        Self {
            key,
            index,
            unused: 0,
        }
    }

    /// One number that orders pairs, without a branch.
    #[inline(always)]
    pub fn rank(&self) -> u128 {
        u128::from(self.key) << 64 | u128::from(self.index)
    }
}

/// Pairs as two arrays.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pairs {
    pub keys: Span<u64>,
    pub indices: Span<u32>,
}

// SAFETY: it names both arrays, and one place is inside both or neither.
unsafe impl Footprint for Pairs {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.keys) && memory.writes(self.indices) && self.keys.len == self.indices.len
    }
}

impl Pairs {
    pub const EMPTY: Self = Self {
        keys: Span::EMPTY,
        indices: Span::EMPTY,
    };
    /// The size of one pair.
    const BYTES: u64 = 12;

    /// As many pairs as fit in `memory`.
    pub fn over(memory: Span<Pair>) -> Self {
        let len = memory.len * size_of::<Pair>() as u64 / Self::BYTES;
        Self {
            keys: memory.cast().part(0, len),
            indices: memory.cast().part(2 * len, len),
        }
    }

    /// As [`Span::part`].
    pub fn part(self, start: u64, len: u64) -> Self {
        Self {
            keys: self.keys.part(start, len),
            indices: self.indices.part(start, len),
        }
    }

    /// # Safety
    /// As [`Span::read`].
    #[inline(always)]
    pub unsafe fn read(self, place: u64) -> Pair {
        // SAFETY: both arrays have one length, so `place` is inside each.
        unsafe { Pair::new(self.keys.read(place), self.indices.read(place)) }
    }

    /// # Safety
    /// As [`Span::write`].
    #[inline(always)]
    pub unsafe fn write(self, place: u64, pair: Pair) {
        // SAFETY: both arrays have one length, so `place` is inside each.
        unsafe {
            self.keys.write(place, pair.key);
            self.indices.write(place, pair.index);
        }
    }
}

/// The bookkeeping of a bucket, a group of them or a list. It fills a sector of the GPU's cache, so that neighbours
/// do not contend.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
#[repr(C)]
pub struct Tally {
    pub count: u32,
    /// The number of pairs in earlier buckets.
    pub start: u32,
    unused: [u32; 6],
}

/// The plan. It reads `pairs.keys`, and leaves each row's sorted pairs in `pairs`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sort {
    pub order: Order,
    pub pairs: Pairs,
    /// If it is not empty, each row is a list of `count` keys that have their own indices, distinct and below 2^30.
    pub lens: Span<Tally>,
    /// Room for every pair, and for a GPU's [piles].
    pub spare: Span<Pair>,
    /// One for each bucket, and then one for each group.
    pub tallies: Span<Tally>,
    pub buckets: u32,
    pub levels: Span<Level>,
    /// One word, which is set when a bucket overflows.
    pub crowded: Span<u32>,
}

// SAFETY: each span has the length that `Order` works out, from which both back ends also take their indices. A
// pile that is full takes no more pairs.
unsafe impl Footprint for Sort {
    fn fits(&self, memory: &Held) -> bool {
        let order = self.order;
        let pairs = order.rows.saturating_mul(order.columns.into());
        self.pairs.fits(memory)
            && memory.reads(self.lens)
            && [0, order.rows].contains(&self.lens.len)
            && memory.writes(self.spare)
            && memory.writes(self.tallies)
            && memory.writes(self.levels)
            && memory.writes(self.crowded)
            && self.pairs.keys.len == pairs
            && u128::from(self.spare.len) >= order.spare_len()
            && self.buckets == order.buckets()
            && self.tallies.len == order.groups().tallies()
            && self.levels.len == order.levels().into()
            && self.crowded.len == 1
            && order.keep <= order.columns
    }
}

impl Sort {
    /// A pair before the sort. Past the end of a list it is one that comes last.
    ///
    /// # Safety
    /// The plan's memory is live and has this place, which nothing is writing.
    #[inline(always)]
    pub unsafe fn pair(&self, row: u64, column: u32) -> Pair {
        let place = row * u64::from(self.order.columns) + u64::from(column);
        // SAFETY: the place is inside the pairs, and any `lens` has every row.
        unsafe {
            if self.lens.len == 0 {
                return self.order.pair(self.pairs.keys.read(place), column);
            }
            if column >= (*self.lens.at(row)).count {
                return Pair::new(u64::MAX, 1 << 30 | column);
            }
            let Pair { key, index, .. } = self.pairs.read(place);
            self.order.pair(key, index)
        }
    }
}

/// GPU step: counts the keys of each level.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CountLevels(pub Sort);

/// GPU step: finds where each level starts.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SumLevels(pub Sort);

/// GPU step: deals the pairs that may be wanted into piles, by the places that they are likely to have.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Deal {
    pub sort: Sort,
    pub to: Piles,
}

/// GPU step: deals the pairs of some groups into their buckets.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DealGroups {
    pub sort: Sort,
    pub from: Piles,
    pub to: Piles,
    pub first_group: u32,
}

/// GPU step: finds where each bucket starts.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SumBuckets(pub Sort);

/// GPU step: sorts each bucket into its place, unless one overflowed.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SortBuckets {
    pub sort: Sort,
    pub from: Piles,
}

/// GPU step, unless the buckets did the work: sorts runs of up to a tile into `to`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SortRuns {
    pub sort: Sort,
    pub to: Pairs,
    /// The length of a run: a power of two, up to [`TILE`].
    pub width: u32,
    pub row_runs: u32,
    pub tiles: u64,
}

/// GPU step, unless the buckets did the work: merges neighbouring runs of `width`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MergeRuns {
    pub sort: Sort,
    pub from: Pairs,
    pub to: Pairs,
    pub width: u32,
    pub row_merges: u32,
    pub merge_tiles: u32,
    pub tiles: u64,
}
