//! Philox's blocks.
//!
//! A round waits for the one before, and LLVM's vectoriser keeps only one vector in flight. Here the
//! core's rounds run on several. Each word is the low one of a pair, where the multiplier wants it, and
//! the high one is never read.

use std::ops::Range;

use twinrand_core::engine::{Philox, PhiloxWords};

use super::Vector;
use crate::backend::cpu::planes::{Lanes, Plane, TILE};

/// The vectors in flight. It is even.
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
        let (mut low, mut high) = (self, self);
        for k in 0..DEPTH {
            low.0[k] = self.0[k].mul_wide(V::splat_pairs(factor.into()));
            high.0[k] = low.0[k].right_pairs(32);
        }
        [low, high]
    }
}

/// The block of each lane, at the index in the same pair.
#[inline(always)]
fn draw<V: Vector>(seed: u64, lanes: [V; DEPTH], indices: [V; DEPTH]) -> [[V; DEPTH]; 4] {
    let mut high = indices;
    for index in &mut high {
        *index = index.right_pairs(32);
    }
    let zero = Words([V::splat(0); DEPTH]);
    let [a, b, c, d] = Philox::rounds(seed, [Words(indices), Words(high), Words(lanes), zero]);
    [a.0, b.0, c.0, d.0]
}

/// The vector whose pairs are `of` the blocks that they make. That order lets unpacking sort the blocks.
#[inline(always)]
fn by_block<V: Vector>(of: impl Fn(usize) -> u64) -> V {
    let mut pairs = [0; 8];
    for (pair, value) in pairs[..V::WORDS / 2].iter_mut().enumerate() {
        *value = of(pair / 2 + pair % 2 * V::WORDS / 4);
    }
    V::load(bytemuck::cast_slice(&pairs))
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
    let (spread, vector_blocks) = (u64::from(group_blocks - 1), V::WORDS / 2);
    let index: V = by_block(|block| index.wrapping_add(block as u64 & spread));
    let mut lane: V = by_block(|block| u64::from(first) + (block as u64 >> spread));
    let lane_step = V::splat_pairs(vector_blocks as u64 >> spread);
    for (step, out) in out.chunks_exact_mut(DEPTH * vector_blocks).enumerate() {
        let (mut lanes, mut indices) = ([lane; DEPTH], [index; DEPTH]);
        for k in 0..DEPTH {
            (lanes[k], lane) = (lane, lane.add_pairs(lane_step));
            if APART {
                let ahead = &ahead[(step * DEPTH + k) * vector_blocks..][..vector_blocks];
                indices[k] = index.add_pairs(by_block(|block| ahead[block]));
            }
        }
        let [a, b, c, d] = draw(seed, lanes, indices);
        for k in 0..DEPTH {
            let (front, back) = (a[k].low_words(b[k]), c[k].low_words(d[k]));
            let out = out[k * vector_blocks..].as_flattened_mut();
            front.first_pairs(back).store(out);
            front.second_pairs(back).store(&mut out[V::WORDS..]);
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
    let step_lanes = DEPTH / 2 * V::WORDS;
    for step in places.start / step_lanes..places.end.min(TILE).div_ceil(step_lanes) {
        let place_of = |k: usize| step * step_lanes + k * V::WORDS;
        // The even lanes of a vector are where the multiplier wants them, and the odd ones are moved there.
        let mut halves = [V::splat(0); DEPTH];
        for k in 0..DEPTH / 2 {
            let all = match lanes {
                Lanes::From(first) => {
                    V::splat(first.wrapping_add(place_of(k) as u32)).add(V::load(&COUNTING))
                }
                Lanes::Each(lanes) => V::load(&lanes[place_of(k)..]),
            };
            (halves[2 * k], halves[2 * k + 1]) = (all, all.right_pairs(32));
        }
        let words = draw(seed, halves, [V::splat_pairs(index); DEPTH]);
        for (plane, words) in planes.iter_mut().zip(&words) {
            for k in 0..DEPTH / 2 {
                let all = words[2 * k].low_words(words[2 * k + 1]);
                all.store(&mut plane[place_of(k)..]);
            }
        }
    }
}
