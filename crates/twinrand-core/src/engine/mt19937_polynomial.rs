//! MT19937's jump polynomial for any distance, in microseconds.
//!
//! [`gf2`](super::gf2) finds a Twister's characteristic polynomial and divides by it a bit at a time.
//! MT19937's has only 135 terms, and its second lies 623 places below its first. So a division by it can
//! settle 512 bits of the quotient at once, from 134 shifted copies of the bits above them.

use super::gf2::Polynomial;
use super::mt19937::DEGREE;

/// How far each lower term of the characteristic polynomial lies below its leading one.
const GAPS: [u16; 134] = [
    623, 850, 1077, 1246, 1304, 1531, 1700, 1758, 1869, 1985, 2096, 2154, 2212, 2439, 2492, 2608,
    2666, 2777, 2893, 3004, 3062, 3115, 3120, 3342, 3347, 3400, 3516, 3569, 3574, 3685, 3796, 3801,
    3912, 3970, 4028, 4255, 4308, 4361, 4424, 4482, 4588, 4593, 4709, 4820, 4878, 4931, 4936, 4984,
    5158, 5163, 5216, 5332, 5385, 5390, 5501, 5612, 5617, 5728, 5786, 5844, 6071, 6124, 6177, 6240,
    6298, 6404, 6409, 6525, 6636, 6694, 6747, 6752, 6800, 6974, 6979, 7032, 7148, 7201, 7206, 7264,
    7317, 7428, 7433, 7544, 7602, 7660, 7940, 7993, 8056, 8099, 8220, 8225, 8326, 8452, 8553, 8563,
    8616, 8722, 8780, 8790, 8848, 9017, 9176, 9244, 9809, 9968, 10036, 10432, 11731, 11958, 12185,
    12354, 12412, 12460, 12808, 13368, 13600, 14276, 15184, 15575, 15802, 16029, 16256, 16483,
    16710, 16937, 17164, 17444, 18067, 18294, 18352, 18521, 18748, 19937,
];

const WORDS: usize = size_of::<Polynomial>() / size_of::<u64>();
/// The words that a step of the division settles. Their bits are fewer than the least gap.
const STEP: usize = 8;

/// Puts a zero after each bit, which squares a polynomial over GF(2).
#[inline(always)]
fn spread(half: u32) -> u64 {
    let mut bits = u64::from(half);
    for width in [16, 8, 4, 2, 1] {
        bits = (bits | bits << width) & (u64::MAX / ((1 << width) + 1));
    }
    bits
}

/// The square of `base`, times t if `step`, modulo the characteristic polynomial.
#[inline(always)]
pub fn square(base: &Polynomial, step: bool) -> Polynomial {
    // The quotient times t^DEGREE, with zeros on both sides as far as a gap reaches.
    let mut quotient = [0u64; 3 * WORDS + STEP];
    let mut remainder = [0; WORDS];
    for first in (0..2 * WORDS).step_by(STEP).rev() {
        let mut sum = [0; STEP];
        for (k, word) in sum.iter_mut().enumerate() {
            *word = spread((base[(first + k) / 2] >> (k % 2 * 32)) as u32) << u32::from(step);
        }
        for gap in GAPS {
            let (above, bits) = (
                &quotient[first + usize::from(gap / 64)..][..=STEP],
                gap % 64,
            );
            for k in 0..STEP {
                sum[k] ^= above[k] >> bits ^ above[k + 1] << 1 << (63 - bits);
            }
        }
        if first >= WORDS {
            quotient[first..][..STEP].copy_from_slice(&sum);
        } else {
            remainder[first..][..STEP].copy_from_slice(&sum);
        }
        // The remainder's last word also holds the quotient's lowest bits.
        if first + STEP == WORDS {
            quotient[WORDS - 1] = sum[STEP - 1] & u64::MAX << (DEGREE % 64);
            remainder[WORDS - 1] ^= quotient[WORDS - 1];
        }
    }
    remainder
}

/// t^`steps` modulo the characteristic polynomial: the jump over `steps` words.
#[inline(always)]
pub fn power(steps: u64) -> Polynomial {
    // The leading bits make a power that is below the degree as it is.
    let squarings = (u64::BITS - steps.leading_zeros()).saturating_sub(DEGREE.ilog2());
    let (mut power, exponent) = ([0; WORDS], (steps >> squarings) as usize);
    power[exponent / 64] = 1 << (exponent % 64);
    for bit in (0..squarings).rev() {
        power = square(&power, steps >> bit & 1 == 1);
    }
    power
}

#[cfg(test)]
mod tests {
    use super::super::gf2::Modulus;
    use super::super::mt19937::{seeded, sequence};
    use super::*;

    #[test]
    fn agrees_with_the_polynomial_that_berlekamp_and_massey_find() {
        let mut words = std::vec![0; 2 * DEGREE];
        sequence(&seeded(1), &mut words);
        let modulus = Modulus::of(&words);
        for steps in [0, 1, 16_383, 19_936, 19_937, 19_968, 123_456_789, u64::MAX] {
            assert_eq!(power(steps), modulus.power(steps), "{steps}");
        }
    }
}
