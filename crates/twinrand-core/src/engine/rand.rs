//! The engines as `rand_core` generators. `next_u32` is cuRAND's `curand`.

use core::convert::Infallible;

use rand_core::{SeedableRng, TryRng, utils};

use super::{Engine, Linear, Mrg32k3a, Mt19937, Mtgp32, Philox, SobolWord, Xorwow};
use crate::device::{Sobol, State};
use crate::transform::MrgBits;

/// Implements `TryRng` from expressions for the next `u32` and `u64`. Without the second, a `u64`
/// is two words, the low one first.
macro_rules! try_rng {
    ($(#[$doc:meta])* $type:ty $(where $parameter:ident: $bound:path)?, |$rng:ident| $word:expr) => {
        try_rng!($(#[$doc])* $type $(where $parameter: $bound)?, |$rng| $word, utils::next_u64_via_u32($rng));
    };
    ($(#[$doc:meta])* $type:ty $(where $parameter:ident: $bound:path)?, |$rng:ident| $word:expr, $wide:expr) => {
        $(#[$doc])*
        impl$(<$parameter: $bound>)? TryRng for $type {
            type Error = Infallible;

            #[inline]
            fn try_next_u32(&mut self) -> Result<u32, Infallible> {
                let $rng = self;
                Ok($word)
            }

            #[inline]
            fn try_next_u64(&mut self) -> Result<u64, Infallible> {
                let $rng = self;
                $wide
            }

            #[inline]
            fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
                utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
            }
        }
    };
}

macro_rules! seedable {
    ($($type:ty $(where $parameter:ident)?, $new:expr;)*) => {$(
        impl$(<$parameter: Engine + SeedableRng>)? SeedableRng for $type {
            /// cuRAND's seed, little-endian.
            type Seed = [u8; 8];

            #[inline]
            fn from_seed(seed: [u8; 8]) -> Self {
                Self::seed_from_u64(u64::from_le_bytes(seed))
            }

            /// The first subsequence or lane of cuRAND's seed. The seed is not scrambled first.
            #[inline]
            fn seed_from_u64(seed: u64) -> Self {
                $new(seed)
            }
        }
    )*};
}

seedable! {
    Philox, |seed| Philox::new(seed, 0, 0);
    Xorwow, Xorwow::seeded;
    Mrg32k3a, Mrg32k3a::seeded;
    Mt19937, Mt19937::new;
    Mtgp32, |seed| Mtgp32::in_lane(seed, 0);
    State<E> where E, |seed| E::seed_from_u64(seed).into();
}

try_rng!(Philox, |rng| rng.step());
try_rng!(Xorwow, |rng| rng.step());
try_rng!(Mrg32k3a, |rng| rng.draw::<_, 1>(&MrgBits)[0]);
try_rng!(Mt19937, |rng| rng.word());
try_rng!(Mtgp32, |rng| rng.word());
try_rng!(State<E> where E: Engine, |rng| rng.word());
try_rng! {
    /// A number of either width is one point, with the coordinate in its top bits, so `rand`'s
    /// floats are the coordinates too. Neighbouring points are not independent: a sampler that
    /// takes several numbers needs a dimension for each.
    Sobol<W> where W: SobolWord, |rng| (fraction(rng) >> 32) as u32, Ok(fraction(rng))
}

/// The next coordinate, in units of 2^-64.
#[inline(always)]
fn fraction<W: SobolWord>(points: &mut Sobol<W>) -> u64 {
    points.word().into() << (64 - W::BITS)
}
