//! Working a jump out. Its long polynomials are on the heap, so that a small stack will do.

use std::vec;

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

/// A characteristic polynomial.
pub struct Modulus {
    polynomial: Polynomial,
    degree: usize,
}

impl Modulus {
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
        Self { polynomial, degree }
    }

    /// The square of `base`, times t if `step`.
    pub fn square(&self, base: &Polynomial, step: bool) -> Polynomial {
        let mut square = vec![0; 2 * WORDS];
        for k in 0..self.degree {
            add_term(&mut square, 2 * k + usize::from(step), has_term(base, k));
        }
        for excess in (0..self.degree).rev() {
            if has_term(&square, self.degree + excess) {
                add_shifted(&mut square, &self.polynomial[..=self.degree / 64], excess);
            }
        }
        core::array::from_fn(|k| square[k])
    }

    /// t^`exponent`.
    pub fn power(&self, exponent: u64) -> Polynomial {
        let mut power = [0; WORDS];
        power[0] = 1;
        for bit in (0..64).rev() {
            power = self.square(&power, exponent >> bit & 1 == 1);
        }
        power
    }
}

/// The `N` words that stand `steps` places after the start of `sequence`, which is as for
/// [`Modulus::of`].
pub fn ahead<const N: usize>(sequence: &[u32], steps: u64) -> [u32; N] {
    let modulus = Modulus::of(sequence);
    let jump = modulus.power(steps);
    let mut state = [0; N];
    for i in (0..modulus.degree).filter(|&i| has_term(&jump, i)) {
        state
            .iter_mut()
            .zip(&sequence[i..])
            .for_each(|(sum, word)| *sum ^= word);
    }
    state
}
