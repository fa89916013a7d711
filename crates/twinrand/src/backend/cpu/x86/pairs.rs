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

/// The last place of `c0`.
const UNIT: f32 = 1.0 / (1 << 26) as f32;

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

/// `(c0 << 11) + c1 x + c2 square`, as a multiple of 2^11 and a word whose low 11 bits are the rest. `square` is in
/// the high half.
#[inline(always)]
fn sum<V: Vector>([c0, c2_c1]: [V; 2], x: V, square: V) -> [V; 2] {
    let c1 = c2_c1.and(V::splat(0xFFFF));
    let rise = c1.mul(x).add(c2_c1.dot_halves(square));
    [c0.add(rise.right(11)), rise]
}

/// The `f32` of a [`sum`] over 2^11, cut to 24 bits and not rounded.
#[inline(always)]
fn cut<V: Vector>([whole, rest]: [V; 2]) -> V {
    // Without its 25th bit from the top, a number rounds down.
    let float = whole.right(24).not_and(whole).to_floats();
    // The rest fills the places of the significand that are left.
    let beyond = float.right(23).add(V::splat(9u32.wrapping_sub(127)));
    float.add(rest.left(21).right_each(beyond))
}

/// Mirrors the place within an odd eighth of a turn, so that it lies in the first half of the table.
#[inline(always)]
fn folded(phase: u32) -> u32 {
    phase ^ ((phase << 9).cast_signed() >> 31).cast_unsigned() >> 10
}

/// The sine and the cosine over [`UNIT`], of a vector of [`folded`] phases.
#[inline(always)]
fn sin_cos<V: Vector>(phases: &[u32]) -> [V; 2] {
    let [near_c0, near_c2_c1, far_c0, far_c2_c1] = V::look_up(phases, &ROWS);
    let (phase, offsets) = (V::load(phases), V::splat(0x1_FFFF));
    let squares = squares(phase);
    let near = sum([near_c0, near_c2_c1], phase.and(offsets), squares.left(16));
    let square = squares.and(V::splat(0xFFFF_0000));
    let [far, _] = sum([far_c0, far_c2_c1], phase.not_and(offsets), square);
    // The far one is above a half, so its 24 bits are always the same ones.
    let (near, far) = (cut(near), far.and(V::splat(!3)).to_floats());

    // Within an eighth of a turn of its zeros, the sine is the nearer to the table's start.
    let [half, quarter, eighth] = [phase.left(7), phase.left(8), phase.left(9)];
    let swap = near.xor(far).and(quarter.xor(eighth).right_signed(31));
    let sign = V::splat(1 << 31);
    [
        near.xor(swap).xor(half.and(sign)),
        far.xor(swap).xor(half.xor(quarter).and(sign)),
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
    // Each step is one long chain. In a short loop of its own, the processor overlaps several of them.
    let places = vectors.start * V::WORDS..vectors.end * V::WORDS;
    for uniform in &mut pairs.first[places.clone()] {
        *uniform = box_muller_square(*uniform);
    }
    for angle in &mut pairs.second[places] {
        *angle = f32::from_bits(folded(phase_of_small(*angle)));
    }
    for vector in vectors {
        if let Some([one, other]) = coming {
            prefetch_line(one.wrapping_add(vector * V::WORDS));
            prefetch_line(other.wrapping_add(vector * V::WORDS));
        }
        let first = &mut pairs.first[vector * V::WORDS..][..V::WORDS];
        let second = &mut pairs.second[vector * V::WORDS..][..V::WORDS];
        // LLVM makes one vector of this loop. The slow root runs beside the sine's work.
        let mut radii = [0.0; 16];
        for k in 0..V::WORDS {
            radii[k] = radius_of_square(first[k]) * UNIT;
        }
        let radii = V::load(bytemuck::cast_slice(&radii));
        let [sin, cos] = sin_cos::<V>(bytemuck::cast_slice(second));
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
            for (values, found) in sin_cos::<V>(&phases[place..]).into_iter().zip(&mut *found) {
                let unit = V::splat(UNIT.to_bits());
                values.mul_floats(unit).store(&mut found[place..]);
            }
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
                sines_and_cosines(cpu, &phases.map(folded), &mut found);
                assert_eq!(found, expected, "{}, from {first:#x}", cpu.isa());
            }
        }
    }
}
