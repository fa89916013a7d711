//! The unit's fixed-point quadratic interpolator (Oberman and Siu, ARITH 2005).
//!
//! Its sums are up to 40 bits wide. They are kept in two words here, so that a vector holds as many as it can.

use crate::math::fma;

/// The three coefficients of one interval. One 64-bit load would halve the width of a vectorised loop.
#[derive(Clone, Copy)]
pub(super) struct Row {
    c0: u32,
    /// 13 bits of `c2` above 19 bits of `c1`.
    c2_c1: i32,
}

pub(super) const fn row(c0: u32, c1: i32, c2: i32) -> Row {
    Row {
        c0,
        c2_c1: c2 << 19 | c1 & 0x7_FFFF,
    }
}

/// The exact sum `high * 2^9 + low`, with `low` below 2^9.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    pub high: u32,
    pub low: u32,
}

impl Row {
    #[inline(always)]
    pub(super) const fn coefficients(self) -> [i32; 3] {
        [self.c0 as i32, self.c2_c1 << 13 >> 13, self.c2_c1 >> 19]
    }

    /// `(c0 << shift) + c1 x + weight c2 square + bias`, at the 17-bit offset `x`.
    #[inline(always)]
    pub(super) fn sum(self, x: Offset, shift: u32, weight: i32, bias: i32) -> Sum {
        let [_, c1, c2] = self.coefficients();
        let fine = c1 * (x.value & 0x1FF) + weight * c2 * x.square + bias;
        Sum {
            high: (self.c0 << (shift - 9)).wrapping_add_signed(c1 * (x.value >> 9) + (fine >> 9)),
            low: fine as u32 & 0x1FF,
        }
    }

    /// `(c0 << 11) + c1 x + c2 square`, cut. For the sine, the last two terms fit one word, which saves steps.
    #[inline(always)]
    pub(super) fn sine(self, x: Offset) -> f32 {
        let (c1, c2) = (self.c2_c1 & 0x7FFF, self.c2_c1 >> 19);
        let rise = c1.wrapping_mul(x.value).wrapping_add(c2 * x.square) as u32;
        cut(
            (self.c0 + (rise >> 11)) >> 2,
            (self.c0 << 11).wrapping_add(rise) & 0x1FFF,
            8192.0,
        )
    }
}

/// A 17-bit offset into an interval, with the unit's idea of its square.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    value: i32,
    square: i32,
}

impl Offset {
    /// Takes the low 17 bits of `x`.
    #[inline(always)]
    pub(super) fn new(x: u32) -> Self {
        Self::with_complement(x).0
    }

    /// The offsets of `x` and of `!x`, which share half of their work.
    #[inline(always)]
    pub(super) fn with_complement(x: u32) -> (Self, Self) {
        // Four copies, 7 bits apart: byte k starts with the number shifted right by k.
        const SPREAD: u32 = 1 | 1 << 7 | 1 << 14 | 1 << 21;
        let (high, low) = ((x >> 10 & 0x7F) * SPREAD, (x >> 2 & 0x7F) * SPREAD);
        let (x, spread) = (x & 0x1_FFFF, [low, high >> 3, low >> 3, high]);
        let [a, b, c, d] = spread;
        (
            Self::squared(x, spread),
            Self::squared(x ^ 0x1_FFFF, [!a, !b, !c, !d]),
        )
    }

    /// The squarer drops every partial product below 2^18: it gives half the sum of `x >> (18 - i)` over the set
    /// bits `i` of `x`. For `x = high * 2^9 + low`, that is `high^2 / 2` plus `low >> (9 - k)` for each set bit `k`
    /// of `high`. Those seven terms are two dot products of bytes, which a multiplication leaves in its top byte.
    #[inline(always)]
    fn squared(x: u32, [large_terms, large_bits, small_terms, small_bits]: [u32; 4]) -> Self {
        let large = (large_terms & 0x0F1F_3F7F).wrapping_mul(large_bits & 0x0101_0101);
        let small = (small_terms & 0x0103_0700).wrapping_mul(small_bits & 0x0001_0101);
        let square = (((x >> 9) * (x >> 9)) >> 1) + (large.wrapping_add(small) >> 24);
        Self {
            value: x as i32,
            square: square as i32,
        }
    }
}

/// `high * unit + low`, cut to 24 bits, not rounded. Both parts are at most 2^24, and `low` is below `unit`.
#[inline(always)]
pub(super) fn cut(high: u32, low: u32, unit: f32) -> f32 {
    let (high, low) = (high as i32 as f32, low as i32 as f32);
    let nearest = fma(high, unit, low);
    let rounded_up = fma(high, -unit, nearest) > low;
    f32::from_bits(nearest.to_bits() - u32::from(rounded_up))
}

#[cfg(test)]
mod tests {
    use super::Offset;

    #[test]
    fn the_square_is_the_sum_of_the_kept_partial_products() {
        let plain =
            |x: u32| (0..17).map(|i| (x >> i & 1) * (x >> (18 - i))).sum::<u32>() as i32 / 2;
        for x in 0..1 << 17 {
            let (offset, complement) = Offset::with_complement(x);
            assert_eq!(
                (offset.square, complement.square),
                (plain(x), plain(x ^ 0x1FFFF)),
                "{x:#x}"
            );
        }
    }
}
