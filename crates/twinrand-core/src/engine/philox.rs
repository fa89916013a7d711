//! Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011), with cuRAND's key and counter.

use bytemuck::{Pod, Zeroable};

use super::{Engine, halves};
use crate::device::Proposal;
use crate::math::mul_wide;
use crate::plan::unrolled;
use crate::transform::{Bits, CoarseUniform, Normal, Uniform};

const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

/// One word, or a vector of words.
#[doc(hidden)]
pub trait PhiloxWords: Copy {
    /// The exclusive or of all three.
    fn mix(self, other: Self, key: u32) -> Self;
    /// The low and the high word of each product.
    fn mul_wide(self, factor: u32) -> [Self; 2];
}

impl PhiloxWords for u32 {
    #[inline(always)]
    fn mix(self, other: Self, key: u32) -> Self {
        self ^ other ^ key
    }

    #[inline(always)]
    fn mul_wide(self, factor: u32) -> [Self; 2] {
        mul_wide(self, factor)
    }
}

/// cuRAND's Philox4x32-10. Subsequences are 2^66 words apart.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Philox {
    seed: u64,
    subsequence: u64,
    block: u64,
    words: [u32; 4],
    /// How many of `words` are spent. The next block is made only when it is needed.
    used: u32,
    padding: u32,
}

impl Philox {
    /// The state that `curand_init(seed, subsequence, offset)` makes.
    #[inline(always)]
    pub fn new(seed: u64, subsequence: u64, offset: u64) -> Self {
        Self {
            seed,
            subsequence,
            block: offset / 4,
            words: Self::block(seed, subsequence, offset / 4),
            used: (offset % 4) as u32,
            padding: 0,
        }
    }

    /// Words `4 * index` to `4 * index + 3` of a subsequence, with no state.
    #[inline(always)]
    pub fn block(seed: u64, subsequence: u64, index: u64) -> [u32; 4] {
        let ([a, b], [c, d]) = (halves(index), halves(subsequence));
        Self::first_rounds::<10, _>(seed, [a, b, c, d])
    }

    /// [`block`](Self::block) with the seven rounds that attention kernels take.
    #[inline(always)]
    pub(crate) fn block_of_7_rounds(seed: u64, subsequence: u64, index: u64) -> [u32; 4] {
        let ([a, b], [c, d]) = (halves(index), halves(subsequence));
        Self::first_rounds::<7, _>(seed, [a, b, c, d])
    }

    /// The block function on a vector of counters.
    #[doc(hidden)]
    #[inline(always)]
    pub fn rounds<W: PhiloxWords>(seed: u64, mut counter: [W; 4]) -> [W; 4] {
        // The compiler would keep a loop of ten, and work out the keys again for every vector.
        unrolled(
            5,
            #[inline(always)]
            |pair| {
                let key = |half: usize| {
                    let steps = KEY_STEPS[half].wrapping_mul(2 * pair as u32);
                    u64::from(halves(seed)[half].wrapping_add(steps))
                };
                counter = Self::first_rounds::<2, _>(key(1) << 32 | key(0), counter);
            },
        );
        counter
    }

    #[inline(always)]
    fn first_rounds<const ROUNDS: u32, W: PhiloxWords>(seed: u64, mut counter: [W; 4]) -> [W; 4] {
        let mut key = halves(seed);
        for _ in 0..ROUNDS {
            let [p_low, p_high] = counter[0].mul_wide(MULTIPLIERS[0]);
            let [q_low, q_high] = counter[2].mul_wide(MULTIPLIERS[1]);
            counter = [
                q_high.mix(counter[1], key[0]),
                q_low,
                p_high.mix(counter[3], key[1]),
                p_low,
            ];
            key = [
                key[0].wrapping_add(KEY_STEPS[0]),
                key[1].wrapping_add(KEY_STEPS[1]),
            ];
        }
        counter
    }

    /// The counter is one 128-bit number, so a carry reaches the subsequence.
    #[inline(always)]
    fn skip_blocks(&mut self, count: u64) {
        let (block, carry) = self.block.overflowing_add(count);
        self.block = block;
        self.subsequence = self.subsequence.wrapping_add(carry.into());
        self.words = Self::block(self.seed, self.subsequence, self.block);
    }
}

impl Engine for Philox {
    type Bits = Bits;
    type Uniform = Uniform<f32>;
    type UniformDouble = CoarseUniform;
    type Normal = Normal<f32>;
    type NormalDouble = Normal<f64>;

    const POISSON_PROPOSAL: Proposal = Proposal::Unfused;

    #[inline(always)]
    fn step(&mut self) -> u32 {
        if self.used >= 4 {
            self.skip_blocks(1);
            self.used = 0;
        }
        // Masks, not an index: an indexed array would leave a GPU's registers for local memory.
        let pick = |bit: u32, a: u32, b: u32| a ^ ((a ^ b) & (self.used >> bit & 1).wrapping_neg());
        let [a, b, c, d] = self.words;
        let word = pick(1, pick(0, a, b), pick(0, c, d));
        self.used += 1;
        word
    }

    #[inline]
    fn skip(&mut self, steps: u64) {
        let within = u64::from(self.used) + steps % 4;
        self.used = (within % 4) as u32;
        self.skip_blocks(steps / 4 + within / 4);
    }

    #[inline]
    fn skip_sequences(&mut self, count: u64) {
        self.subsequence = self.subsequence.wrapping_add(count);
        self.skip_blocks(0);
    }
}
