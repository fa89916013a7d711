//! The engines as `rand_core` generators. `next_u32` is cuRAND's `curand`.

use core::convert::Infallible;

use rand_core::{SeedableRng, TryRng, utils};

use super::{Engine, Linear, Mrg32k3a, Philox, Xorwow};

/// Implements `TryRng` from an expression for the next word.
macro_rules! try_rng {
    ($type:ty $(where $engine:ident: Engine)?, |$rng:ident| $next:expr) => {
        impl$(<$engine: Engine>)? TryRng for $type {
            type Error = Infallible;

            #[inline]
            fn try_next_u32(&mut self) -> Result<u32, Infallible> {
                let $rng = self;
                Ok($next)
            }

            #[inline]
            fn try_next_u64(&mut self) -> Result<u64, Infallible> {
                utils::next_u64_via_u32(self)
            }

            #[inline]
            fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
                utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
            }
        }
    };
}

macro_rules! seedable {
    ($($type:ty, $new:expr;)*) => {$(
        impl SeedableRng for $type {
            /// cuRAND's seed, little-endian.
            type Seed = [u8; 8];

            #[inline]
            fn from_seed(seed: [u8; 8]) -> Self {
                Self::seed_from_u64(u64::from_le_bytes(seed))
            }

            /// `curand_init(seed, 0, 0)`. The seed is not scrambled first.
            #[inline]
            fn seed_from_u64(seed: u64) -> Self {
                $new(seed)
            }
        }

        try_rng!($type, |rng| rng.draw::<_, 1>(&<Self as Engine>::Bits::default())[0]);
    )*};
}

seedable! {
    Philox, |seed| Philox::new(seed, 0, 0);
    Xorwow, Xorwow::seeded;
    Mrg32k3a, Mrg32k3a::seeded;
}

try_rng!(crate::device::State<E> where E: Engine, |rng| rng.word());
