//! Marsaglia's XORWOW (Journal of Statistical Software 8, 2003), with cuRAND's seeding.

use bytemuck::{Pod, Zeroable};

use super::xorwow_polynomial::{Polynomial, STEPS, SUBSEQUENCES, factors};
use super::{Engine, Linear, halves};
use crate::transform::{Bits, Normal, Uniform};

const WEYL_STEP: u32 = 362_437;

/// How each half of a seed is scrambled: a mask, and then an odd factor.
type Scramble = [[u32; 2]; 2];
const CURAND: Scramble = [[0xAAD2_6B49, 1_099_087_573], [0xF7DC_EFDD, 2_591_861_531]];
const ROCRAND: Scramble = [[0x2C7F_967F, 1_228_688_033], [0xA036_97CB, 2_073_658_381]];

#[inline(always)]
fn scrambled(seed: u64, scramble: Scramble) -> [u32; 2] {
    let half = |i: usize| (halves(seed)[i] ^ scramble[i][0]).wrapping_mul(scramble[i][1]);
    [half(0), half(1)]
}

/// The reciprocal of an odd number modulo 2^32, by Newton's method.
const fn inverse(odd: u32) -> u32 {
    let mut guess = odd;
    while guess.wrapping_mul(odd) != 1 {
        guess = guess.wrapping_mul(2u32.wrapping_sub(guess.wrapping_mul(odd)));
    }
    guess
}

/// cuRAND's XORWOW, its default engine. Subsequences are 2^67 words apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Xorwow {
    weyl: u32,
    shift: [u32; 5],
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Jump {
    weyl: u32,
    shift: Polynomial,
}

impl Xorwow {
    /// The state that `curand_init(seed, subsequence, offset)` makes.
    #[inline]
    pub fn new(seed: u64, subsequence: u64, offset: u64) -> Self {
        let mut engine = Self::seeded(seed);
        engine.skip_sequences(subsequence);
        engine.skip(offset);
        engine
    }

    /// The seed from which cuRAND's XORWOW gives the words that rocRAND's gives from `seed`. The two differ
    /// only in how they scramble it.
    #[inline(always)]
    pub fn seed_of_rocrand(seed: u64) -> u64 {
        let [a, b] = scrambled(seed, ROCRAND);
        let low = a.wrapping_mul(const { inverse(CURAND[0][1]) }) ^ CURAND[0][0];
        let high = b.wrapping_mul(const { inverse(CURAND[1][1]) }) ^ CURAND[1][0];
        u64::from(high) << 32 | u64::from(low)
    }

    #[inline(always)]
    fn shifted([a, b, c, d, e]: [u32; 5]) -> [u32; 5] {
        let t = a ^ (a >> 2);
        [b, c, d, e, e ^ (e << 4) ^ t ^ (t << 1)]
    }

    /// Sums the next 160 states, weighted by the polynomial's coefficients.
    #[inline(always)]
    fn evaluate(&mut self, polynomial: &Polynomial) {
        let (mut state, mut sum) = (self.shift, [0; 5]);
        let [mut a, mut b, mut c, mut d, mut e] = polynomial.0;
        // After ten steps the state is back in the same registers. More to a turn would only give the
        // driver more to compile.
        for _ in 0..16 {
            for bit in 0..10 {
                let mask = (a >> bit & 1).wrapping_neg();
                sum = core::array::from_fn(|i| sum[i] ^ (state[i] & mask));
                state = Self::shifted(state);
            }
            let down = |low: u32, high: u32| low >> 10 | high << 22;
            [a, b, c, d, e] = [down(a, b), down(b, c), down(c, d), down(d, e), e >> 10];
        }
        self.shift = sum;
    }
}

impl Engine for Xorwow {
    type Bits = Bits;
    type Uniform = Uniform<f32>;
    type UniformDouble = Uniform<f64>;
    type Normal = Normal<f32>;
    type NormalDouble = Normal<f64>;

    #[inline(always)]
    fn step(&mut self) -> u32 {
        self.shift = Self::shifted(self.shift);
        self.weyl = self.weyl.wrapping_add(WEYL_STEP);
        self.shift[4].wrapping_add(self.weyl)
    }

    #[inline]
    fn skip(&mut self, steps: u64) {
        self.weyl = self.weyl.wrapping_add(WEYL_STEP.wrapping_mul(steps as u32));
        // A polynomial costs 160 steps, so the last two digits are cheaper to walk.
        for polynomial in factors(&STEPS, steps & !0xFF) {
            self.evaluate(polynomial);
        }
        for _ in 0..steps & 0xFF {
            self.shift = Self::shifted(self.shift);
        }
    }

    #[inline]
    fn skip_sequences(&mut self, count: u64) {
        for polynomial in factors(&SUBSEQUENCES, count) {
            self.evaluate(polynomial);
        }
    }
}

impl Linear for Xorwow {
    type Jump = Jump;

    #[inline(always)]
    fn seeded(seed: u64) -> Self {
        let [a, b] = scrambled(seed, CURAND);
        Self {
            weyl: a.wrapping_add(b).wrapping_add(6_615_241),
            shift: [
                a.wrapping_add(123_456_789),
                a ^ 362_436_069,
                b.wrapping_add(521_288_629),
                b ^ 88_675_123,
                a.wrapping_add(5_783_321),
            ],
        }
    }

    #[inline(always)]
    fn skip_lanes(&mut self, count: u32) {
        self.skip_sequences(count.into());
    }

    fn jump_of(steps: u64) -> Jump {
        Jump {
            weyl: WEYL_STEP.wrapping_mul(steps as u32),
            shift: factors(&STEPS, steps).fold(Polynomial::ONE, |all, factor| all.times(factor)),
        }
    }

    fn compose(first: &Jump, second: &Jump) -> Jump {
        Jump {
            weyl: first.weyl.wrapping_add(second.weyl),
            shift: first.shift.times(&second.shift),
        }
    }

    #[inline(always)]
    fn jump(&mut self, jump: &Jump) {
        self.weyl = self.weyl.wrapping_add(jump.weyl);
        self.evaluate(&jump.shift);
    }

    #[inline(always)]
    fn to_words(self) -> [u32; 6] {
        let [a, b, c, d, e] = self.shift;
        [self.weyl, a, b, c, d, e]
    }

    #[inline(always)]
    fn from_words([weyl, shift @ ..]: [u32; 6]) -> Self {
        Self { weyl, shift }
    }
}
