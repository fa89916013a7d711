//! What a user's kernel might do. The suite compiles this file for the CPU too.

use rand_core::{Rng, SeedableRng};
use twinrand_core::device::Sobol;
use twinrand_core::engine::{Mrg32k3a, Mt19937, Mtgp32, Philox, Xorwow};

/// Fills a local array `rounds` times through `rand_core`, and returns a checksum of it all.
#[inline(always)]
fn checksum(mut rng: impl Rng, rounds: u32) -> u32 {
    let (mut bytes, mut sum) = ([0; 32], 0u32);
    for _ in 0..rounds {
        rng.fill_bytes(&mut bytes);
        sum = sum.rotate_left(5) ^ u32::from(bytes[sum as usize % 32]);
    }
    sum
}

#[inline(always)]
pub fn user_code(thread: u32, rounds: u32) -> u32 {
    let seed = thread.into();
    let first_dimension = core::array::from_fn(|k| 1 << (31 - k));
    checksum(Philox::seed_from_u64(seed), rounds)
        ^ checksum(Xorwow::seed_from_u64(seed), rounds)
        ^ checksum(Mrg32k3a::seed_from_u64(seed), rounds)
        ^ checksum(Mt19937::seed_from_u64(seed), rounds)
        ^ Mtgp32::new(seed, thread).map_or(0, |lane| checksum(lane, rounds))
        ^ checksum(Sobol::<u32>::new(first_dimension, thread), rounds)
}
