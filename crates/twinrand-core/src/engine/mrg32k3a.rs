//! L'Ecuyer's MRG32k3a (Operations Research 47, 1999), with cuRAND's seeding and spacing.

use bytemuck::{Pod, Zeroable};

use super::{Engine, Linear, halves};
use crate::transform::{MrgBits, MrgNormal, MrgUniform};

const M1: u64 = 4_294_967_087;
const M2: u64 = 4_294_944_443;
/// The first component is `A12 * s[1] - A13 * s[0]`, and the second `A21 * s[2] - A23 * s[0]`.
const A12: u64 = 1_403_580;
const A13: u64 = 810_728;
const A21: u64 = 527_612;
const A23: u64 = 1_370_589;

const SUBSEQUENCE_BITS: usize = 76;
const SEQUENCE_BITS: usize = 127;

/// cuRAND's MRG32k3a. Subsequences are 2^76 steps apart.
///
/// [`Engine::step`] gives a number from 1 to 4,294,967,087, which `curand` then stretches to 32
/// bits. As in cuRAND, the seed `0xAAAAAAAA55555555` gives a constant stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Mrg32k3a {
    first: [u32; 3],
    second: [u32; 3],
}

/// An MRG32k3a subsequence of 2^51 or more, which would zero cuRAND's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("MRG32k3a has 2^51 subsequences, so {0} is out of range")]
pub struct SubsequenceError(pub u64);

type Matrix = [[u32; 3]; 3];

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Jump {
    first: Matrix,
    second: Matrix,
}

/// Entry `i` is the jump by 2^i steps.
static POWERS: [Jump; SEQUENCE_BITS + 64] = {
    let mut powers = [Jump {
        first: [[0, 1, 0], [0, 0, 1], [(M1 - A13) as u32, A12 as u32, 0]],
        second: [[0, 1, 0], [0, 0, 1], [(M2 - A23) as u32, 0, A21 as u32]],
    }; _];
    let mut i = 1;
    while i < powers.len() {
        powers[i] = powers[i - 1].then(&powers[i - 1]);
        i += 1;
    }
    powers
};

impl Jump {
    const fn then(&self, other: &Self) -> Self {
        Self {
            first: product::<M1>(&self.first, &other.first),
            second: product::<M2>(&self.second, &other.second),
        }
    }
}

#[inline(always)]
const fn dot<const M: u64>(a: [u32; 3], b: [u32; 3]) -> u32 {
    let sum = a[0] as u64 * b[0] as u64 % M
        + a[1] as u64 * b[1] as u64 % M
        + a[2] as u64 * b[2] as u64 % M;
    (sum % M) as u32
}

#[inline(always)]
const fn applied<const M: u64>(matrix: &Matrix, v: [u32; 3]) -> [u32; 3] {
    [
        dot::<M>(matrix[0], v),
        dot::<M>(matrix[1], v),
        dot::<M>(matrix[2], v),
    ]
}

const fn product<const M: u64>(a: &Matrix, b: &Matrix) -> Matrix {
    let columns = [
        [b[0][0], b[1][0], b[2][0]],
        [b[0][1], b[1][1], b[2][1]],
        [b[0][2], b[1][2], b[2][2]],
    ];
    [
        applied::<M>(&columns, a[0]),
        applied::<M>(&columns, a[1]),
        applied::<M>(&columns, a[2]),
    ]
}

/// The entries of [`POWERS`] that make up `count * 2^shift` steps.
#[inline(always)]
fn factors(mut count: u64, shift: usize) -> impl Iterator<Item = &'static Jump> {
    core::iter::from_fn(move || {
        (count != 0).then(|| {
            let bit = count.trailing_zeros() as usize % 64;
            count &= count - 1;
            &POWERS[shift + bit]
        })
    })
}

/// A smaller number of the same residue: 2^32 is congruent to `2^32 - M`.
#[inline(always)]
fn fold<const M: u64>(value: u64) -> u64 {
    let [low, high] = halves(value);
    u64::from(high) * ((1 << 32) - M) + u64::from(low)
}

/// The residue of a value whose high word folds to less than 2^31.
#[inline(always)]
fn residue<const M: u64>(value: u64) -> u32 {
    let ([low, high], gap) = (halves(value), (M as u32).wrapping_neg());
    // With the gap added once more, the sum wraps exactly if the folded value reaches `M`.
    let sum = low.wrapping_add(high * gap);
    let raised = sum.wrapping_add(gap);
    if raised < low { raised } else { sum }
}

impl Mrg32k3a {
    /// The state that `curand_init(seed, subsequence, offset)` makes.
    ///
    /// # Errors
    /// `subsequence` must be below 2^51.
    #[inline]
    pub fn new(seed: u64, subsequence: u64, offset: u64) -> Result<Self, SubsequenceError> {
        let mut engine = Self::seeded(seed);
        engine.skip_subsequences(subsequence)?;
        engine.skip(offset);
        Ok(engine)
    }

    /// `skipahead_subsequence`: moves on by `count` times 2^76 steps.
    ///
    /// # Errors
    /// `count` must be below 2^51.
    #[inline]
    pub fn skip_subsequences(&mut self, count: u64) -> Result<(), SubsequenceError> {
        if count >> (SEQUENCE_BITS - SUBSEQUENCE_BITS) != 0 {
            return Err(SubsequenceError(count));
        }
        self.leap(count, SUBSEQUENCE_BITS);
        Ok(())
    }

    #[inline(always)]
    fn leap(&mut self, count: u64, shift: usize) {
        factors(count, shift).for_each(|jump| self.jump(jump));
    }
}

impl Engine for Mrg32k3a {
    type Bits = MrgBits;
    type Uniform = MrgUniform<f32>;
    type UniformDouble = MrgUniform<f64>;
    type Normal = MrgNormal<f32>;
    type NormalDouble = MrgNormal<f64>;

    #[inline(always)]
    fn step(&mut self) -> u32 {
        let ([a0, a1, a2], [b0, b1, b2]) = (self.first, self.second);
        let p = A12 * u64::from(a1) + A13 * u64::from((M1 as u32).wrapping_sub(a0));
        let q = A21 * u64::from(b2) + A23 * u64::from((M2 as u32).wrapping_sub(b0));
        let p = residue::<M1>(p);
        let q = residue::<M2>(fold::<M2>(q));
        (self.first, self.second) = ([a1, a2, p], [b1, b2, q]);
        p.wrapping_sub(q)
            .wrapping_add(if p > q { 0 } else { M1 as u32 })
    }

    #[inline]
    fn skip(&mut self, steps: u64) {
        self.leap(steps, 0);
    }

    #[inline]
    fn skip_sequences(&mut self, count: u64) {
        self.leap(count, SEQUENCE_BITS);
    }
}

impl Linear for Mrg32k3a {
    type Jump = Jump;

    #[inline(always)]
    fn seeded(seed: u64) -> Self {
        let [low, high] = halves(seed);
        let (a, b) = if seed == 0 {
            (1, 1)
        } else {
            (low ^ 0x5555_5555, high ^ 0xAAAA_AAAA)
        };
        Self {
            first: [a, b, a].map(|x| (u64::from(x) * 12_345 % M1) as u32),
            second: [b, a, b].map(|x| (u64::from(x) * 12_345 % M2) as u32),
        }
    }

    #[inline(always)]
    fn skip_lanes(&mut self, count: u32) {
        self.leap(count.into(), SUBSEQUENCE_BITS);
    }

    fn jump_of(steps: u64) -> Jump {
        const IDENTITY: Matrix = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
        let none = Jump {
            first: IDENTITY,
            second: IDENTITY,
        };
        factors(steps, 0).fold(none, |all, factor| all.then(factor))
    }

    fn compose(first: &Jump, second: &Jump) -> Jump {
        first.then(second)
    }

    #[inline(always)]
    fn jump(&mut self, jump: &Jump) {
        self.first = applied::<M1>(&jump.first, self.first);
        self.second = applied::<M2>(&jump.second, self.second);
    }

    #[inline(always)]
    fn to_words(self) -> [u32; 6] {
        let ([a, b, c], [d, e, f]) = (self.first, self.second);
        [a, b, c, d, e, f]
    }

    #[inline(always)]
    fn from_words([a, b, c, d, e, f]: [u32; 6]) -> Self {
        Self {
            first: [a, b, c],
            second: [d, e, f],
        }
    }
}
