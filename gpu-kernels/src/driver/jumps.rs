//! Seeding MT19937 is 8191 jumps of six million reads of shared memory each, which would take minutes. So a launch
//! runs the kernel for its first lane, and the others get the same sum from a plain loop.

use twinrand_core::engine::mt19937::{DEGREE, STATE, sequence};
use twinrand_core::plan::curand::twister::Mt19937Jump;

/// As many words as AVX2's registers can sum at once.
const RUN: usize = STATE / 6;

/// # Safety
/// The plan's memory is live.
pub unsafe fn after_the_first(plan: &Mt19937Jump) {
    // SAFETY: the three spans are the plan's, and the one that it writes is apart from the others.
    let (jump, from, to) = unsafe {
        (
            plan.jump.read(0),
            plan.from.as_slice(),
            plan.to.as_mut_slice(),
        )
    };
    let terms = Vec::from_iter((0..DEGREE).filter(|term| jump[term / 64] >> (term % 64) & 1 == 1));
    let mut words = vec![0; DEGREE + STATE];
    for (from, to) in from.iter().zip(to).skip(1) {
        sequence(from, &mut words);
        for (run, to) in to.as_chunks_mut().0.iter_mut().enumerate() {
            let mut sums = [0; RUN];
            for term in &terms {
                let window = &words[term + run * RUN..][..RUN];
                (0..RUN).for_each(|k| sums[k] ^= window[k]);
            }
            *to = sums;
        }
    }
}
