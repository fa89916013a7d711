//! MTGP32, Saito and Matsumoto's Mersenne Twister for graphics processors, of period 2^11213 - 1.
//!
//! A lane is one sequence `x`, in which `x[k + 351]` follows from `x[k]`, `x[k + 1]` and
//! `x[k + pos]`. Every `pos` is small enough for 256 successive words to be independent.

use bytemuck::{Pod, Zeroable};

#[cfg(any(feature = "std", test))]
use super::gf2::Modulus;
use super::mt19937::seed_word;

/// The period is 2^`DEGREE` - 1.
pub const DEGREE: usize = 11_213;
/// The words of state in a lane.
pub const STATE: usize = 351;
/// The words that a lane gives to each round of cuRAND's stream.
pub const BLOCK: usize = 256;

/// The bits of the oldest word that belong to the state.
const MASK: u32 = 0xFFF8_0000;

/// The lanes that have parameters: those of cuRAND's default ordering.
pub const LANES: u32 = 192;

static PARAMETERS: &[u8; LANES as usize * size_of::<Parameters>()] =
    include_bytes!("../../data/mtgp32.bin");

/// One lane of cuRAND's MTGP32. Its host generator takes 256 words from each lane in turn.
///
/// Its state is 1.4 kB, so in a kernel it lives in local memory.
#[derive(Clone, Debug)]
pub struct Mtgp32 {
    parameters: Parameters,
    ring: [u32; STATE],
    oldest: usize,
}

/// An MTGP32 lane that has no parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("MTGP32 has {LANES} lanes, so {0} is out of range")]
pub struct LaneError(pub u32);

impl Mtgp32 {
    /// The start of a lane of this seed.
    ///
    /// # Errors
    /// `lane` must be below 192.
    #[inline]
    pub fn new(seed: u64, lane: u32) -> Result<Self, LaneError> {
        if lane >= LANES {
            return Err(LaneError(lane));
        }
        Ok(Self::in_lane(seed, lane))
    }

    #[inline]
    pub(super) fn in_lane(seed: u64, lane: u32) -> Self {
        let parameters = Parameters::of(lane);
        Self {
            parameters,
            ring: parameters.seeded(seed, lane),
            oldest: 0,
        }
    }

    /// The next 32 random bits.
    #[inline]
    pub fn word(&mut self) -> u32 {
        let oldest = self.oldest % STATE;
        let (next, word) = self.parameters.step(|i| self.ring[(oldest + i) % STATE]);
        (self.ring[oldest], self.oldest) = (next, oldest + 1);
        word
    }
}

/// One lane's parameter set.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Parameters {
    pub pos: u32,
    pub left_shift: u32,
    pub right_shift: u32,
    /// The rows of the two 4 by 32 bit matrices.
    pub recursion: [u32; 4],
    pub tempering: [u32; 4],
}

/// The product of the low four bits of `bits` and a matrix.
#[inline(always)]
pub fn product(rows: &[u32; 4], bits: u32) -> u32 {
    (0..4).fold(0, |sum, k| sum ^ rows[k] & (bits >> k & 1).wrapping_neg())
}

impl Parameters {
    /// The set of a lane below [`LANES`].
    #[inline]
    pub fn of(lane: u32) -> Self {
        let set: &[u8; size_of::<Self>()] = &PARAMETERS.as_chunks().0[lane as usize];
        let word = |k| u32::from_le_bytes(set.as_chunks().0[k]);
        bytemuck::cast::<[u32; 11], _>(core::array::from_fn(word))
    }

    /// The characteristic polynomial.
    #[cfg(any(feature = "std", test))]
    pub fn modulus(&self) -> Modulus {
        Modulus::of(&self.sequence(&self.seeded(0, 0), 2 * DEGREE))
    }

    /// `state` after this many rounds, given [`modulus`](Self::modulus).
    #[cfg(any(feature = "std", test))]
    #[inline(always)]
    pub fn ahead(&self, state: &[u32; STATE], rounds: u64, modulus: &Modulus) -> [u32; STATE] {
        modulus.ahead(&self.sequence(state, DEGREE + STATE), rounds * BLOCK as u64)
    }

    #[cfg(any(feature = "std", test))]
    fn sequence(&self, state: &[u32; STATE], len: usize) -> std::vec::Vec<u32> {
        let mut x = std::vec![0; len];
        x[..STATE].copy_from_slice(state);
        for k in 0..len - STATE {
            x[k + STATE] = self.step(|i| x[k + i]).0;
        }
        x
    }

    /// The first state of the lane with this number.
    #[inline]
    pub fn seeded(&self, seed: u64, lane: u32) -> [u32; STATE] {
        let hidden = self.recursion[2] ^ self.recursion[3] << 16;
        let folded = hidden.wrapping_add(hidden >> 16);
        let mut x = [(folded.wrapping_add(folded >> 8) & 0xFF) * 0x0101_0101; STATE];
        x[0] = (seed as u32 ^ (seed >> 32) as u32).wrapping_add(lane + 1);
        x[1] = hidden;
        for k in 1..STATE {
            x[k] ^= seed_word(x[k - 1], k);
        }
        x
    }

    /// Returns `x[k + 351]` and output `k`, given `x(i)` = `x[k + i]`.
    #[inline(always)]
    pub fn step(&self, x: impl Fn(usize) -> u32) -> (u32, u32) {
        let next = self.next_word(&x, |bits| product(&self.recursion, bits));
        let helper = x(self.pos as usize - 1);
        (
            next,
            temper(next, helper, |bits| product(&self.tempering, bits)),
        )
    }

    /// `x[k + 351]`, given [`product`] with the recursion's matrix, which a GPU has in a table.
    #[inline(always)]
    pub fn next_word(&self, x: impl Fn(usize) -> u32, recursion: impl Fn(u32) -> u32) -> u32 {
        let oldest = x(0) & MASK ^ x(1);
        let mixed = oldest ^ oldest << self.left_shift ^ x(self.pos as usize) >> self.right_shift;
        mixed ^ recursion(mixed)
    }
}

/// Output `k`, from `x[k + 351]` and `x[k + pos - 1]`, given [`product`] with the tempering's matrix.
#[inline(always)]
pub fn temper(next: u32, helper: u32, tempering: impl Fn(u32) -> u32) -> u32 {
    let helper = helper ^ helper >> 16;
    next ^ tempering(helper ^ helper >> 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_lands_where_stepping_does() {
        for lane in [0, 77, 191] {
            let mut walker = Mtgp32::in_lane(5, lane);
            let mut jumper = Mtgp32 {
                ring: walker
                    .parameters
                    .ahead(&walker.ring, 1000, &walker.parameters.modulus()),
                ..walker.clone()
            };
            (0..1000 * BLOCK).for_each(|_| _ = walker.word());
            assert!((0..2 * STATE).all(|_| jumper.word() == walker.word()));
        }
    }
}
