//! MT19937, Matsumoto and Nishimura's Mersenne Twister, and the order in which cuRAND reads it.
//!
//! A lane is one sequence `x`, in which `x[k + 624]` follows from `x[k]`, `x[k + 1]` and
//! `x[k + 397]`. Its state here is always the 624 words that it is about to give out.

use crate::math::opaque;

/// The period is 2^`DEGREE` - 1.
pub const DEGREE: usize = 19_937;
/// The words of state in a lane, which are also what it gives to each round.
pub const STATE: usize = 624;
/// The distance to the recurrence's middle term.
pub const MIDDLE: usize = 397;
/// cuRAND's lanes, each 2^2048 words ahead of the one before.
pub const LANES: usize = 8192;
/// The neighbouring values that come from one lane.
pub const GROUP: usize = 8;
/// A round is this many rows, and a row is one group from each lane.
pub const ROWS: usize = STATE / GROUP;
/// The words of a row.
pub const ROW: usize = LANES * GROUP;
/// The words of a round.
pub const ROUND: usize = LANES * STATE;

/// Lane 0 of cuRAND's MT19937, which is C++'s `std::mt19937`.
///
/// Its state is 2.5 kB, so in a kernel it lives in local memory.
#[derive(Clone, Debug)]
pub struct Mt19937 {
    #[doc(hidden)]
    pub state: [u32; STATE],
    /// How many words of `state` are spent.
    #[doc(hidden)]
    pub used: usize,
}

impl Mt19937 {
    /// As in cuRAND, only the low 32 bits of the seed count.
    #[inline]
    pub fn new(seed: u64) -> Self {
        Self {
            state: seeded(seed as u32),
            used: 0,
        }
    }

    /// The next 32 random bits.
    #[inline]
    pub fn word(&mut self) -> u32 {
        if self.used >= STATE {
            twist(&mut self.state);
            self.used = 0;
        }
        let word = self.state[self.used];
        self.used += 1;
        temper(word)
    }
}

/// Knuth's recurrence, with which both Twisters spread a seed.
#[inline(always)]
pub(super) fn seed_word(previous: u32, index: usize) -> u32 {
    (previous ^ previous >> 30)
        .wrapping_mul(1_812_433_253)
        .wrapping_add(index as u32)
}

/// The words that a seed becomes. None is given out: a twist comes first.
#[inline]
pub fn spread_seed(seed: u32) -> [u32; STATE] {
    let mut x = [seed; STATE];
    for k in 1..STATE {
        x[k] = seed_word(x[k - 1], k);
    }
    x
}

/// The state of lane 0 in round 0.
#[inline]
pub fn seeded(seed: u32) -> [u32; STATE] {
    let mut x = spread_seed(seed);
    twist(&mut x);
    x
}

/// The state of lane 0 in this round.
#[cfg(any(feature = "std", test))]
pub fn first_lane(seed: u32, round: u64) -> [u32; STATE] {
    let state = seeded(seed);
    if round == 0 {
        return state;
    }
    let mut x = std::vec![0; 2 * DEGREE];
    sequence(&state, &mut x);
    super::gf2::Modulus::of(&x).ahead(&x, round * STATE as u64)
}

/// Fills `x` with the sequence that starts with `state`.
#[inline(always)]
pub fn sequence(state: &[u32; STATE], x: &mut [u32]) {
    x[..STATE].copy_from_slice(state);
    for k in 0..x.len() - STATE {
        x[k + STATE] = step(x[k], x[k + 1], x[k + MIDDLE]);
    }
}

/// `x[k + 624]`, from `x[k]`, `x[k + 1]` and `x[k + 397]`.
#[inline(always)]
pub fn step(oldest: u32, second: u32, middle: u32) -> u32 {
    // A GPU's logic unit is the limit. It joins in one step, and the product goes to another unit.
    let joined = second ^ opaque(opaque(oldest ^ second) & 0x8000_0000);
    middle ^ joined >> 1 ^ opaque(second & 1).wrapping_mul(0x9908_B0DF)
}

/// Moves a lane on by one round.
#[inline(always)]
pub fn twist(x: &mut [u32; STATE]) {
    for k in 0..STATE - MIDDLE {
        x[k] = step(x[k], x[k + 1], x[k + MIDDLE]);
    }
    for k in STATE - MIDDLE..STATE - 1 {
        x[k] = step(x[k], x[k + 1], x[k + MIDDLE - STATE]);
    }
    x[STATE - 1] = step(x[STATE - 1], x[0], x[MIDDLE - 1]);
}

/// The output that a word of the state gives.
#[inline(always)]
pub fn temper(mut word: u32) -> u32 {
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C_5680;
    word ^= word << 15 & 0xEFC6_0000;
    word ^ word >> 18
}

/// The rows after the first come in bands, within which a member walks through neighbouring words.
pub const BAND: u32 = 7;
pub const BANDS: u32 = (ROWS as u32 - 1) / BAND;

/// The word of its lane's state that a group's member gives in row 0: one of the eight that no band covers.
#[inline(always)]
pub const fn first_row_index(member: u32) -> u32 {
    band_index((member * BANDS).div_ceil(GROUP as u32), 0) - 1
}

/// The word that a group's member gives in the first row of a band.
#[inline(always)]
pub const fn band_index(band: u32, member: u32) -> u32 {
    1 + band * STATE as u32 / BANDS + BAND * member
}

/// The word that a group's member gives in any row.
#[inline(always)]
pub const fn state_index(row: u32, member: u32) -> u32 {
    match row.checked_sub(1) {
        None => first_row_index(member),
        Some(row) => band_index(row / BAND, member) + row % BAND,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_ten_thousandth_word_that_the_cpp_standard_requires() {
        let mut engine = Mt19937::new(5489);
        (0..9999).for_each(|_| _ = engine.word());
        assert_eq!(engine.word(), 4_123_659_995);
    }

    #[test]
    fn a_jump_lands_where_stepping_does() {
        let mut x = first_lane(7, 0);
        (0..12_345).for_each(|_| twist(&mut x));
        assert_eq!(first_lane(7, 12_345), x);
    }

    #[test]
    fn a_round_reads_each_word_once() {
        let mut reads = [0; STATE];
        (0..STATE)
            .for_each(|i| reads[state_index((i / GROUP) as u32, (i % GROUP) as u32) as usize] += 1);
        assert_eq!(reads, [1; STATE]);
    }
}
