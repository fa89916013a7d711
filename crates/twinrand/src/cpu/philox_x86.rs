//! Philox's words in x86 vectors.
//!
//! A round waits for the one before, and LLVM's vectoriser keeps only one vector in flight. Here the
//! core's rounds run on two. Each word is the low half of a 64-bit lane, where the multiplier wants it,
//! and the high half is never read.

macro_rules! vector_philox {
    ($module:ident, $features:literal, $vector:ident, $order:expr, $load:ident, $store:ident, $splat:ident,
        $add:ident, $xor:ident, $multiply:ident, $left:ident, $right:ident, $low:ident, $high:ident) => {
        pub(super) mod $module {
            use std::arch::x86_64::*;

            use twinrand_core::engine::{Philox, PhiloxWords};

            const LANES: usize = size_of::<$vector>() / 8;
            /// The block that each lane makes, so that unpacking leaves the blocks in order.
            const ORDER: [u64; LANES] = $order;

            /// It exists only inside `blocks`, so the processor has the instructions.
            #[derive(Clone, Copy)]
            struct Words([$vector; 2]);

            impl PhiloxWords for Words {
                #[inline(always)]
                fn mix(self, other: Self, key: u32) -> Self {
                    let ([a, b], [c, d]) = (self.0, other.0);
                    // SAFETY: see the type.
                    unsafe {
                        let key = $splat(key.into());
                        Self([$xor(a, $xor(c, key)), $xor(b, $xor(d, key))])
                    }
                }

                #[inline(always)]
                fn mul_wide(self, factor: u32) -> [Self; 2] {
                    // SAFETY: see the type.
                    unsafe {
                        let factor = $splat(factor.into());
                        let (a, b) = ($multiply(self.0[0], factor), $multiply(self.0[1], factor));
                        [Self([a, b]), Self([$right::<32>(a), $right::<32>(b)])]
                    }
                }
            }

            /// As the portable form, for whole steps of `2 * LANES` blocks.
            #[target_feature(enable = $features)]
            pub fn blocks<const APART: bool>(
                seed: u64,
                first: u32,
                index: u64,
                group_blocks: u32,
                ahead: &[u64],
                out: &mut [[u32; 4]],
            ) {
                let spread = u64::from(group_blocks - 1);
                // SAFETY: the array is one vector long.
                let load = |lanes: [u64; LANES]| unsafe { $load(lanes.as_ptr().cast()) };
                let indices = load(ORDER.map(|place| index.wrapping_add(place & spread)));
                let mut lanes = load(ORDER.map(|place| u64::from(first) + (place >> spread)));
                let step = $splat((LANES >> spread) as i64);
                let join = |low, high| $xor($right::<32>($left::<32>(low)), $left::<32>(high));
                for (turn, both) in out.chunks_exact_mut(2 * LANES).enumerate() {
                    let later = $add(lanes, step);
                    let (mut front, mut back) = (indices, indices);
                    if APART {
                        let ahead = &ahead[turn * 2 * LANES..][..2 * LANES];
                        let (mut first, mut second) = ([0; LANES], [0; LANES]);
                        for k in 0..LANES {
                            let place = ORDER[k] as usize;
                            (first[k], second[k]) = (ahead[place], ahead[LANES + place]);
                        }
                        (front, back) = ($add(front, load(first)), $add(back, load(second)));
                    }
                    let counter = [
                        [front, back],
                        [$right::<32>(front), $right::<32>(back)],
                        [lanes, later],
                        [$splat(0); 2],
                    ];
                    let [a, b, c, d] = Philox::rounds(seed, counter.map(Words));
                    for (half, blocks) in both.chunks_exact_mut(LANES).enumerate() {
                        let (front, back) =
                            (join(a.0[half], b.0[half]), join(c.0[half], d.0[half]));
                        let to = blocks.as_mut_ptr().cast::<$vector>();
                        // SAFETY: `LANES` blocks are two vectors long.
                        unsafe {
                            $store(to, $low(front, back));
                            $store(to.add(1), $high(front, back));
                        }
                    }
                    lanes = $add(later, step);
                }
            }
        }
    };
}

vector_philox!(
    avx2,
    "avx2",
    __m256i,
    [0, 2, 1, 3],
    _mm256_loadu_si256,
    _mm256_storeu_si256,
    _mm256_set1_epi64x,
    _mm256_add_epi64,
    _mm256_xor_si256,
    _mm256_mul_epu32,
    _mm256_slli_epi64,
    _mm256_srli_epi64,
    _mm256_unpacklo_epi64,
    _mm256_unpackhi_epi64
);
vector_philox!(
    avx512,
    "avx512f",
    __m512i,
    [0, 4, 1, 5, 2, 6, 3, 7],
    _mm512_loadu_si512,
    _mm512_storeu_si512,
    _mm512_set1_epi64,
    _mm512_add_epi64,
    _mm512_xor_si512,
    _mm512_mul_epu32,
    _mm512_slli_epi64,
    _mm512_srli_epi64,
    _mm512_unpacklo_epi64,
    _mm512_unpackhi_epi64
);
