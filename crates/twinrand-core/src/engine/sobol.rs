//! Sobol points in Gray-code order.
//!
//! A coordinate of point `i` is a shift, exclusive-ored with direction number `k` for each set bit
//! `k` of `i ^ (i >> 1)`. Neighbouring points thus differ by one direction number.

use core::ops::{BitXor, BitXorAssign};

use crate::Element;

/// The width of a Sobol sequence: `u32` or `u64`. It has 2^`BITS` points, and then starts again.
pub trait Word: Element + Eq + BitXor<Output = Self> + BitXorAssign + Into<u64> {
    /// The number of bits.
    const BITS: usize;
    /// One dimension's direction numbers: `[u32; 32]` or `[u64; 64]`.
    type Directions: bytemuck::Pod + AsRef<[Self]> + core::fmt::Debug + Send + Sync;

    /// The low bits of `value`.
    #[doc(hidden)]
    fn truncate(value: u64) -> Self;

    /// The high bits of `value`.
    #[doc(hidden)]
    #[inline(always)]
    fn top(value: u64) -> Self {
        Self::truncate(value >> (64 - Self::BITS))
    }
}

macro_rules! words {
    ($($type:ty: $bits:literal),*) => {$(
        impl Word for $type {
            const BITS: usize = $bits;
            type Directions = [Self; $bits];

            #[inline(always)]
            fn truncate(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}

words!(u32: 32, u64: 64);

/// One coordinate of the point at `index`.
#[inline(always)]
pub fn coordinate<W: Word>(shift: W, index: u64, direction: impl Fn(usize) -> W) -> W {
    let index: u64 = W::truncate(index).into();
    let mut gray = index ^ index >> 1;
    let (mut sum, mut first) = (shift, 0);
    // Eight at a time, so that a GPU has several loads in flight.
    while gray != 0 {
        for k in 0..8 {
            if gray as u32 >> k & 1 == 1 {
                sum ^= direction(first + k);
            }
        }
        (gray, first) = (gray >> 8, first + 8);
    }
    sum
}

/// The direction number by which the points at `index` and `index + 1` differ.
#[inline(always)]
pub fn turn<W: Word>(index: u64) -> usize {
    let all_but_last = u64::MAX >> (65 - W::BITS);
    (index & all_but_last).trailing_ones() as usize
}

/// The 64-bit direction numbers of a primitive polynomial, by Bratley and Fox's recurrence.
///
/// As in Joe and Kuo's files, `initial` has as many odd numbers as the polynomial's degree, and
/// `inner` holds the coefficients between the first and the last. No polynomial at all stands for
/// the first dimension, which is van der Corput's sequence.
pub fn directions(inner: u32, initial: &[u32]) -> [u64; 64] {
    let degree = initial.len();
    let mut v = [0; 64];
    for k in 0..64 {
        v[k] = match initial.get(k) {
            Some(&m) => u64::from(m) << (63 - k),
            None if degree == 0 => 1 << (63 - k),
            None => (1..degree).fold(v[k - degree] ^ v[k - degree] >> degree, |sum, j| {
                sum ^ v[k - j] & u64::from(inner >> (degree - 1 - j) & 1).wrapping_neg()
            }),
        };
    }
    v
}

/// Matoušek's linear scramble: multiplies the direction numbers by a random lower triangular bit
/// matrix with a unit diagonal, and returns a random shift.
///
/// Each digit then depends only on itself and the digits above it, which keeps every net a net.
pub fn scramble(directions: &mut [u64; 64], mut random: impl FnMut() -> u64) -> u64 {
    let shift = random();
    let plain = core::mem::replace(directions, [0; 64]);
    for digit in (0..64).rev() {
        let column = 1 << digit | random() & ((1 << digit) - 1);
        for (scrambled, plain) in directions.iter_mut().zip(plain) {
            *scrambled ^= column & (plain >> digit & 1).wrapping_neg();
        }
    }
    shift
}
