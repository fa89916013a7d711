//! The Box-Muller pairs of a tile. They have a loop of their own, which serves every transform.

use std::mem::MaybeUninit;
use std::ops::Range;

use twinrand_core::transform::{Transform, pair_f32};

use super::Cpu;
use super::planes::TILE;

/// Each pair's uniform and angle, until its two normals replace them.
#[repr(align(64))]
pub(super) struct Pairs {
    pub first: [f32; TILE],
    pub second: [f32; TILE],
}

/// Two runs of output, of a word for each place, to fetch while the pairs are made. Fetched all at once, their
/// lines would fill the processor's queue of misses and stall it.
pub(super) type Coming = Option<[*const u32; 2]>;

impl Pairs {
    const ZERO: Self = Self {
        first: [0.0; TILE],
        second: [0.0; TILE],
    };

    #[inline(always)]
    pub fn at(&self, place: usize) -> [f32; 2] {
        [self.first[place], self.second[place]]
    }
}

impl Cpu {
    /// The pair of the `arguments` at each of `places`. It costs nothing if `T` has no pair.
    #[inline(always)]
    pub(super) fn pairs<T: Transform>(
        self,
        places: Range<usize>,
        room: &mut MaybeUninit<Pairs>,
        coming: Coming,
        arguments: impl Fn(usize) -> [f32; 2] + Copy,
    ) -> &Pairs {
        if !T::HAS_PAIR {
            return &Pairs::ZERO;
        }
        let (start, end) = (places.start, places.end);
        if start > 0 || end < TILE {
            room.write(Pairs::ZERO);
        }
        self.vectorized(
            room,
            #[inline(always)]
            move |room, pace| {
                let pairs = room.as_mut_ptr();
                for i in pace.over(start..end.min(TILE)) {
                    // SAFETY: the room is ours, and is only written.
                    unsafe { [(*pairs).first[i], (*pairs).second[i]] = arguments(i) };
                }
            },
        );
        // SAFETY: the loop wrote every place, or the zeros did.
        let pairs = unsafe { room.assume_init_mut() };
        self.make_pairs(places, pairs, coming);
        pairs
    }

    /// Turns the arguments at each of `places`, and perhaps at others, into normals.
    #[inline(never)]
    fn make_pairs(self, places: Range<usize>, pairs: &mut Pairs, _coming: Coming) {
        #[cfg(target_arch = "x86_64")]
        super::x86::return_on_vectors!(self, x86::pairs::make_pairs(places, pairs, _coming));
        let (start, end) = (places.start, places.end);
        self.vectorized(
            pairs,
            #[inline(always)]
            move |Pairs { first, second }, pace| {
                for i in pace.over(start..end.min(TILE)) {
                    let mut pair = [0.0; 2];
                    pair_f32(first[i], second[i], &mut pair);
                    [first[i], second[i]] = pair;
                }
            },
        );
    }
}
