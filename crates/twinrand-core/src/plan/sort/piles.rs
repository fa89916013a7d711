//! Where a GPU keeps the pairs that it has dealt.
//!
//! A block deals a tile of pairs at a time. With thousands of buckets, each pair would go to another one, and
//! cost an atomic addition and a scattered store. So the pairs are dealt into *groups* of neighbouring buckets
//! first, and each group then into its buckets. A *pile* is either.
//!
//! Both share one memory. The groups lie further on by a quarter of their number, and are dealt a quarter at a
//! time, into the room that the quarter before them has left.

use core::ops::Range;

use super::{Pairs, Sort, TILE, Tally};
use crate::plan::Span;

/// With no more buckets than this, a tile has enough pairs for each, and there are no groups.
/// Grouping 513 would also take a little more than the 34 bytes of scratch memory a key that are promised.
const MOST_UNGROUPED: u32 = 513;
const WAVES: u32 = 4;

/// Piles of `2^shift` buckets each, with a tile of room for every bucket.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Piles {
    pub pairs: Pairs,
    /// One for each pile.
    pub tallies: Span<Tally>,
    pub shift: u32,
}

impl Piles {
    /// The pairs that one pile can hold.
    #[inline(always)]
    pub fn room(&self) -> u32 {
        TILE << self.shift
    }

    /// Where in `pairs` a pile's `slot` is.
    #[inline(always)]
    pub fn place(&self, pile: u32, slot: u32) -> u64 {
        u64::from(pile) * u64::from(self.room()) + u64::from(slot)
    }
}

/// `count` groups of `2^shift` buckets. Neither number exceeds [`TILE`].
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    buckets: u32,
    count: u32,
    shift: u32,
}

impl Groups {
    pub(super) fn of(buckets: u32) -> Self {
        let size = buckets.isqrt().next_power_of_two();
        Self {
            buckets,
            count: u32::from(buckets > MOST_UNGROUPED) * buckets.div_ceil(size),
            shift: size.ilog2(),
        }
    }

    /// The groups that are dealt at a time.
    fn wave(self) -> u32 {
        self.count.div_ceil(WAVES)
    }

    /// The groups to deal together, in the order that they must have.
    pub fn waves(self) -> impl Iterator<Item = Range<u32>> {
        let start = move |wave: u32| (wave * self.wave()).min(self.count);
        (0..WAVES).map(move |wave| start(wave)..start(wave + 1))
    }

    pub fn tallies(self) -> u64 {
        (self.buckets + self.count).into()
    }

    /// The pairs that the buckets and the groups have room for, together.
    pub(super) fn room(self) -> u64 {
        let tiles = self.buckets.max((self.wave() + self.count) << self.shift);
        u64::from(tiles) * u64::from(TILE)
    }

    /// A plan's buckets, and its groups if it has any.
    pub fn piles(self, sort: &Sort) -> (Piles, Option<Piles>) {
        let piles = |first_tile: u32, first_tally: u32, count: u32, shift: u32| Piles {
            pairs: Pairs::over(sort.spare).part(
                u64::from(first_tile) * u64::from(TILE),
                u64::from(count << shift) * u64::from(TILE),
            ),
            tallies: sort.tallies.part(first_tally.into(), count.into()),
            shift,
        };
        let groups = piles(
            self.wave() << self.shift,
            self.buckets,
            self.count,
            self.shift,
        );
        (
            piles(0, 0, self.buckets, 0),
            (self.count > 0).then_some(groups),
        )
    }
}
