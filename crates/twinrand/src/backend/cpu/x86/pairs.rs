//! Box-Muller pairs. The sine and cosine are the GPU's, as in `sfu::model`: a test compares every phase.
//!
//! One of the two lies in the first half of the table, and the other at the mirror image of that place.
//! So one index below 32 finds both rows, and both offsets are squared at once in the halves of a word.

use std::ops::Range;

use twinrand_core::math::sfu::model::{phase_of_small, sine_coefficients};
use twinrand_core::math::{box_muller_square, radius_of_square};

use super::vector::{Table, Vector};
use crate::backend::cpu::emit::prefetch_line;
use crate::backend::cpu::pairs::{Coming, Pairs};
use crate::backend::cpu::planes::TILE;

/// `c0`, and `c2` above `c1`, of each row in the first half and of its mirror image.
static ROWS: Table = {
    let mut rows = [[0; 4]; 32];
    let mut i = 0;
    while i < 32 {
        let ([a0, a1, a2], [b0, b1, b2]) = (sine_coefficients(i), sine_coefficients(63 - i));
        let (a, b) = (a2 << 16 | a1, b2 << 16 | b1);
        rows[i] = [a0 as u32, a as u32, b0 as u32, b as u32];
        i += 1;
    }
    Table::new(rows)
};

/// Rearranges the bytes of every word in the same way: byte `k` of `order` says which comes `k`th.
#[inline(always)]
fn reorder<V: Vector>(words: V, order: u32) -> V {
    const WORD_STARTS: [u32; 16] = {
        let (mut starts, mut i) = ([0; 16], 0);
        while i < 16 {
            starts[i] = i as u32 % 4 * 0x0404_0404;
            i += 1;
        }
        starts
    };
    words.shuffle_bytes(V::load(&WORD_STARTS).add(V::splat(order)))
}

/// All ones where a word has this bit.
#[inline(always)]
fn has_bit<V: Vector>(words: V, bit: i32) -> V {
    words.left(31 - bit).right_signed(31)
}

/// The unit's square of a 17-bit offset in the low half, and of its complement in the high half.
///
/// Bits 10 to 16 are a number `a`, and bits 2 to 8 a number `b`. The square is half that of the top eight
/// bits, plus the partial products of `a * b` from 64 up, over 64.
#[inline(always)]
fn squares<V: Vector>(offset: V) -> V {
    let both = reorder(offset.right(1), 0x0100_0100).xor(V::splat(0xFFFF_0000));
    let top = both.right_halves(8);
    let factors = both.right_halves(1);
    let swapped = reorder(factors, 0x0203_0001);
    // The top four bits of both, then each lower bit of either with the bits of the other that count.
    let mut kept = V::splat(0);
    for (bits, others) in [
        (0x0078_0078, 0x7878_7878),
        (0x0404_0404, 0x7070_7070),
        (0x0202_0202, 0x6060_6060),
        (0x0101_0101, 0x4040_4040),
    ] {
        let others = swapped.and(V::splat(others));
        kept = kept.add(factors.and(V::splat(bits)).dot_bytes(others));
    }
    let half_square = top.mul_halves(top).right_halves(1);
    half_square.add(kept.right_halves(6))
}

/// `(c0 << 11) + c1 x + c2 square`, as a multiple of 2^11 and the rest. `square` is in the high half.
#[inline(always)]
fn sum<V: Vector>([c0, c2_c1]: [V; 2], offset: V, square: V) -> [V; 2] {
    let (c1, x) = (c2_c1.and(V::splat(0xFFFF)), offset.and(V::splat(0x1_FFFF)));
    let rise = c1.mul(x).add(c2_c1.dot_halves(square));
    [c0.add(rise.right(11)), rise.and(V::splat(0x7FF))]
}

#[inline(always)]
fn sin_cos<V: Vector>(phase: V) -> [V; 2] {
    let folded = phase.xor(has_bit(phase, 22));
    let [near_c0, near_c2_c1, far_c0, far_c2_c1] = folded.right(17).look_up(&ROWS);
    let squares = squares(folded);
    let [high, low] = sum([near_c0, near_c2_c1], folded, squares.left(16));
    let near = high.cut(low);
    let (complement, square) = (folded.xor(V::splat(!0)), squares.and(V::splat(0xFFFF_0000)));
    let [high, low] = sum([far_c0, far_c2_c1], complement, square);
    let far = high.cut(low);

    // Within an eighth of a turn of its zeros, the sine is the nearer to the table's start.
    let swap = near.xor(far).and(has_bit(phase.add(V::splat(1 << 22)), 23));
    let (sin_phase, cos_phase) = (phase, phase.add(V::splat(1 << 23)));
    let sign = V::splat(1 << 31);
    [
        near.xor(swap).xor(sin_phase.left(7).and(sign)),
        far.xor(swap).xor(cos_phase.left(7).and(sign)),
    ]
}

/// As the portable form, for the whole vectors that hold `places`.
#[inline(always)]
pub(in crate::backend::cpu) fn make_pairs<V: Vector>(
    places: Range<usize>,
    pairs: &mut Pairs,
    coming: Coming,
) {
    let vectors = places.start / V::WORDS..places.end.min(TILE).div_ceil(V::WORDS);
    // The logarithm is one long chain. In a short loop of its own, the processor overlaps several of them.
    for uniform in &mut pairs.first[vectors.start * V::WORDS..vectors.end * V::WORDS] {
        *uniform = box_muller_square(*uniform);
    }
    for vector in vectors {
        if let Some([one, other]) = coming {
            prefetch_line(one.wrapping_add(vector * V::WORDS));
            prefetch_line(other.wrapping_add(vector * V::WORDS));
        }
        let first = &mut pairs.first[vector * V::WORDS..][..V::WORDS];
        let second = &mut pairs.second[vector * V::WORDS..][..V::WORDS];
        // LLVM makes one vector of each inner loop. The slow root runs beside the sine's work.
        let (mut radii, mut phases) = ([0.0; 16], [0; 16]);
        for k in 0..V::WORDS {
            (radii[k], phases[k]) = (radius_of_square(first[k]), phase_of_small(second[k]));
        }
        let radii = V::load(bytemuck::cast_slice(&radii));
        let [sin, cos] = sin_cos(V::load(&phases));
        radii.mul_floats(sin).store(bytemuck::cast_slice_mut(first));
        radii
            .mul_floats(cos)
            .store(bytemuck::cast_slice_mut(second));
    }
}

#[cfg(test)]
mod tests {
    use twinrand_core::math::sfu::model::sin_cos_of_phase;

    use super::*;
    use crate::backend::cpu::planes::Plane;
    use crate::backend::cpu::x86::return_on_vectors;
    use crate::{Cpu, Isa};

    #[inline(always)]
    fn in_vectors<V: Vector>(phases: &Plane, found: &mut [Plane; 2]) {
        for place in (0..TILE).step_by(V::WORDS) {
            let [sin, cos] = sin_cos(V::load(&phases[place..]));
            sin.store(&mut found[0][place..]);
            cos.store(&mut found[1][place..]);
        }
    }

    fn sines_and_cosines(cpu: Cpu, phases: &Plane, found: &mut [Plane; 2]) {
        return_on_vectors!(cpu, in_vectors(phases, found));
    }

    #[test]
    fn vectors_have_the_models_sine_and_cosine_at_every_phase() {
        let cpus = [Isa::Avx2, Isa::Avx512].map(Cpu::with_isa);
        for first in (0..1 << 25).step_by(TILE) {
            // Whole turns, in the bits above a phase, must not matter.
            let phases = std::array::from_fn(|i| (first + i as u32) | (i as u32 % 41) << 25);
            let model = phases.map(sin_cos_of_phase);
            let expected = [
                model.map(|pair| pair.0.to_bits()),
                model.map(|pair| pair.1.to_bits()),
            ];
            for &cpu in cpus.iter().flatten() {
                let mut found = [[0; TILE]; 2];
                sines_and_cosines(cpu, &phases, &mut found);
                assert_eq!(found, expected, "{}, from {first:#x}", cpu.isa());
            }
        }
    }
}
