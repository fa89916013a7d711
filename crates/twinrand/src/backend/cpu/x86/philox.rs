//! Philox's blocks.
//!
//! A round waits for the one before, and LLVM's vectoriser keeps only one vector in flight. Here the core's rounds
//! run on several.
//!
//! The multiplier takes every second word, and the quick way to join its results swaps the middle two of every four.
//! A round crosses the halves of a counter, so that swap never needs undoing between rounds: the first two words of
//! the counters stay *swapped*, and the last two stay in order.

use std::array;
use std::ops::Range;

use twinrand_core::engine::{Philox, PhiloxWords};

use super::Vector;
use crate::backend::cpu::planes::{Lanes, Plane, TILE};

/// The vectors in flight.
const DEPTH: usize = 2;

#[derive(Clone, Copy)]
struct Words<V>([V; DEPTH]);

impl<V: Vector> PhiloxWords for Words<V> {
    #[inline(always)]
    fn mix(mut self, other: Self, key: u32) -> Self {
        for k in 0..DEPTH {
            self.0[k] = self.0[k].xor(other.0[k].xor(V::splat(key)));
        }
        self
    }

    #[inline(always)]
    fn mul_wide(self, factor: u32) -> [Self; 2] {
        let (mut low, mut high, factor) = (self, self, V::splat_pairs(factor.into()));
        for k in 0..DEPTH {
            let (even, odd) = (self.0[k], self.0[k].right_pairs(32));
            [low.0[k], high.0[k]] = even.mul_wide(factor).split_pairs(odd.mul_wide(factor));
        }
        [low, high]
    }
}

/// The block of each lane. The low and the high words of the indices are swapped.
#[inline(always)]
fn draw<V: Vector>(seed: u64, lanes: [V; DEPTH], [low, high]: [[V; DEPTH]; 2]) -> [[V; DEPTH]; 4] {
    let zero = Words([V::splat(0); DEPTH]);
    let [mut a, mut b, c, d] = Philox::rounds(seed, [Words(low), Words(high), Words(lanes), zero]);
    for k in 0..DEPTH {
        (a.0[k], b.0[k]) = (a.0[k].swap_middle(), b.0[k].swap_middle());
    }
    [a.0, b.0, c.0, d.0]
}

/// Which of a vector's blocks a word's place makes. That order lets unpacking sort the blocks.
#[inline(always)]
fn block_at<V: Vector>(place: usize) -> usize {
    place / 4 + place % 4 * V::WORDS / 4
}

/// A pair `of` the block at each even place, and a pair of that at each odd place.
#[inline(always)]
fn pairs_by_block<V: Vector>(of: impl Fn(usize) -> u64) -> [V; 2] {
    let mut pairs = [[0; 8]; 2];
    for place in 0..V::WORDS {
        pairs[place % 2][place / 2] = of(block_at::<V>(place));
    }
    let [even, odd] = &pairs;
    [
        V::load(bytemuck::cast_slice(even)),
        V::load(bytemuck::cast_slice(odd)),
    ]
}

/// As the portable form in `cpu/philox.rs`, for whole steps.
#[inline(always)]
pub(in crate::backend::cpu) fn blocks<V: Vector, const APART: bool>(
    seed: u64,
    first: u32,
    index: u64,
    group_blocks: u32,
    ahead: &[u64],
    out: &mut [[u32; 4]],
) {
    let spread = group_blocks - 1;
    let index = pairs_by_block::<V>(|block| index.wrapping_add((block as u32 & spread).into()));
    let first_lanes: [u32; 16] =
        array::from_fn(|place| first.wrapping_add(block_at::<V>(place) as u32 >> spread));
    let (mut lane, lane_step) = (V::load(&first_lanes), V::splat(V::WORDS as u32 >> spread));
    for (step, out) in out.chunks_exact_mut(DEPTH * V::WORDS).enumerate() {
        let (mut lanes, mut low, mut high) = ([lane; DEPTH], [lane; DEPTH], [lane; DEPTH]);
        for k in 0..DEPTH {
            (lanes[k], lane) = (lane, lane.add(lane_step));
            let [mut even, mut odd] = index;
            if APART {
                let ahead = &ahead[(step * DEPTH + k) * V::WORDS..][..V::WORDS];
                let ahead = pairs_by_block(|block| ahead[block]);
                (even, odd) = (even.add_pairs(ahead[0]), odd.add_pairs(ahead[1]));
            }
            [low[k], high[k]] = even.split_pairs(odd);
        }
        let [a, b, c, d] = draw(seed, lanes, [low, high]);
        for (k, out) in out.chunks_exact_mut(V::WORDS).enumerate() {
            let blocks = V::transposed([a[k], b[k], c[k], d[k]]);
            for (blocks, out) in blocks
                .iter()
                .zip(out.as_flattened_mut().chunks_exact_mut(V::WORDS))
            {
                blocks.store(out);
            }
        }
    }
}

/// As the portable form in `cpu/planes.rs`, for the whole steps that hold `places`.
#[inline(always)]
pub(in crate::backend::cpu) fn planes<V: Vector>(
    seed: u64,
    lanes: Lanes,
    index: u64,
    places: Range<usize>,
    planes: &mut [Plane; 4],
) {
    const COUNTING: [u32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    let step_lanes = DEPTH * V::WORDS;
    let indices = [
        [V::splat(index as u32); DEPTH],
        [V::splat((index >> 32) as u32); DEPTH],
    ];
    for step in places.start / step_lanes..places.end.min(TILE).div_ceil(step_lanes) {
        // The remainder spares the stores a bounds check, which would upset the order of the rounds' instructions.
        let place_of = |k: usize| step * step_lanes % TILE + k * V::WORDS;
        let mut own = [V::splat(0); DEPTH];
        for (k, own) in own.iter_mut().enumerate() {
            *own = match lanes {
                Lanes::From(first) => {
                    V::splat(first.wrapping_add(place_of(k) as u32)).add(V::load(&COUNTING))
                }
                Lanes::Each(lanes) => V::load(&lanes[place_of(k)..]),
            };
        }
        for (plane, words) in planes.iter_mut().zip(&draw(seed, own, indices)) {
            for (k, words) in words.iter().enumerate() {
                words.store(&mut plane[place_of(k)..]);
            }
        }
    }
}
