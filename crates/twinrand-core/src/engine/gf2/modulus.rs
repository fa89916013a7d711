//! Working a jump out. Its long polynomials are on the heap, so that a small stack will do.

use std::vec;
use std::vec::Vec;

use super::{Polynomial, WORDS, has_term};

fn add_term(polynomial: &mut [u64], exponent: usize, coefficient: bool) {
    polynomial[exponent / 64] ^= u64::from(coefficient) << (exponent % 64);
}

/// Adds `addend` times t^`shift` to `sum`, as far as it fits.
fn add_shifted(sum: &mut [u64], addend: &[u64], shift: usize) {
    let (sum, bits) = (&mut sum[shift / 64..], shift % 64);
    sum.iter_mut()
        .zip(addend)
        .for_each(|(sum, word)| *sum ^= word << bits);
    if bits > 0 {
        sum[1..]
            .iter_mut()
            .zip(addend)
            .for_each(|(sum, word)| *sum ^= word >> (64 - bits));
    }
}

/// The bits of `half`, with a zero after each: its square.
fn spread(half: u32) -> u64 {
    [16, 8, 4, 2, 1].into_iter().fold(half.into(), |bits, gap| {
        (bits | bits << gap) & (u64::MAX / ((1 << gap) + 1))
    })
}

/// The coefficients from t^`first` on.
#[inline(always)]
fn eight_terms(bytes: &[u8], first: usize) -> u8 {
    (u16::from_le_bytes([bytes[first / 8], bytes[first / 8 + 1]]) >> (first % 8)) as u8
}

/// A characteristic polynomial.
pub struct Modulus {
    polynomial: Polynomial,
    degree: usize,
    /// For each value of the eight terms from t^`degree` on, the bytes of the multiple that has them.
    multiples: Vec<Vec<u8>>,
}

impl Modulus {
    /// The modulus with these bytes, least significant first. The last is not zero.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut polynomial = [0u64; WORDS];
        bytemuck::cast_slice_mut::<_, u8>(&mut polynomial)[..bytes.len()].copy_from_slice(bytes);
        let degree = 8 * bytes.len() - 1 - bytes[bytes.len() - 1].leading_zeros() as usize;
        Self::new(polynomial.map(u64::from_le), degree)
    }

    pub fn to_bytes(&self) -> impl Iterator<Item = u8> {
        let bytes = self.polynomial.into_iter().flat_map(u64::to_le_bytes);
        bytes.take(self.degree / 8 + 1)
    }

    fn new(polynomial: Polynomial, degree: usize) -> Self {
        let mut multiples = vec![vec![0; degree / 8 + 2]];
        for shift in 0..8 {
            let mut shifted = [0; WORDS];
            add_shifted(&mut shifted, &polynomial, shift);
            let shifted: Vec<u8> = shifted.into_iter().flat_map(u64::to_le_bytes).collect();
            // Its leading term is new, and the multiples so far cancel the others.
            let lower = usize::from(eight_terms(&shifted, degree)) - multiples.len();
            for terms in 0..multiples.len() {
                let sum = multiples[terms ^ lower].iter().zip(&shifted);
                multiples.push(sum.map(|(a, b)| a ^ b).collect());
            }
        }
        Self {
            polynomial,
            degree,
            multiples,
        }
    }

    /// The shortest recurrence of the top bits of `sequence`, by Berlekamp and Massey's algorithm.
    /// The sequence is twice as long as the degree.
    pub fn of(sequence: &[u32]) -> Self {
        let words = sequence.len().div_ceil(128) + 1;
        // A recurrence's taps, and their product with the sequence, which is what it gets wrong.
        let mut current = (vec![0; WORDS + 1], vec![0; 2 * WORDS + 2]);
        current.0[0] = 1;
        (0..)
            .zip(sequence)
            .for_each(|(n, word)| add_term(&mut current.1, n, word >> 31 == 1));
        let (mut previous, mut gap, mut degree) = (current.clone(), 1, 0);
        for n in 0..sequence.len() {
            if has_term(&current.1, n) {
                let before = (2 * degree <= n).then(|| current.clone());
                add_shifted(&mut current.0, &previous.0[..words], gap);
                add_shifted(&mut current.1, &previous.1[..2 * words], gap);
                if let Some(before) = before {
                    (previous, gap, degree) = (before, 0, n + 1 - degree);
                }
            }
            gap += 1;
        }
        let mut polynomial = [0; WORDS];
        (0..=degree).for_each(|k| add_term(&mut polynomial, degree - k, has_term(&current.0, k)));
        Self::new(polynomial, degree)
    }

    /// The square of `base`, times t if `step`.
    #[inline(always)]
    pub fn square(&self, base: &Polynomial, step: bool) -> Polynomial {
        let mut square = vec![0; 2 * WORDS];
        for (pair, &word) in square.as_chunks_mut().0.iter_mut().zip(base) {
            let halves = [word as u32, (word >> 32) as u32];
            *pair = halves.map(|half| (spread(half) << u32::from(step)).to_le());
        }
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut square);
        for excess in (0..self.degree.div_ceil(8)).rev() {
            let terms = eight_terms(bytes, self.degree + 8 * excess);
            if terms != 0 {
                for (sum, byte) in bytes[excess..]
                    .iter_mut()
                    .zip(&self.multiples[usize::from(terms)])
                {
                    *sum ^= byte;
                }
            }
        }
        core::array::from_fn(|k| u64::from_le(square[k]))
    }

    /// t^`exponent`.
    #[inline(always)]
    pub fn power(&self, exponent: u64) -> Polynomial {
        let mut power = [0; WORDS];
        power[0] = 1;
        for bit in (0..u64::BITS - exponent.leading_zeros()).rev() {
            power = self.square(&power, exponent >> bit & 1 == 1);
        }
        power
    }

    /// The `N` words that stand `steps` places after the start of `sequence`, which has `N` more words than
    /// the degree. It is inlined so that it gets its caller's vector instructions.
    #[inline(always)]
    pub fn ahead<const N: usize>(&self, sequence: &[u32], steps: u64) -> [u32; N] {
        let jump = self.power(steps);
        let mut state = [0; N];
        for i in 0..self.degree {
            if has_term(&jump, i) {
                for (sum, word) in state.iter_mut().zip(&sequence[i..i + N]) {
                    *sum ^= word;
                }
            }
        }
        state
    }
}
