//! `binomial`, in the order of `distribution_binary_elementwise_kernel`.

use crate::device::State;
use crate::math::Intrinsics;
use crate::plan::any_span::FloatSpan;
use crate::plan::order::key::KeySource;
use crate::plan::{Floatwise, Footprint, Held};
use crate::sampler;

/// The threads of one of PyTorch's blocks: `num_threads` in `thread_constants.h`.
const THREADS: u64 = 128;

/// The elements of a block. A thread takes every 128th, one after another from its own subsequence.
pub const BLOCK: u64 = 8 * THREADS;

/// An item is one of PyTorch's threads. The spans begin with block `first_block`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Binomial {
    pub key: KeySource,
    pub first_block: u64,
    pub count: FloatSpan,
    pub p: FloatSpan,
    pub out: FloatSpan,
}

// SAFETY: an item compares each element with the length of `out`, and both parameters are as long.
unsafe impl Footprint for Binomial {
    fn fits(&self, memory: &Held) -> bool {
        let serves = |span: FloatSpan| memory.reads(span) && span.is_like(self.out);
        self.key.fits(memory) && memory.writes(self.out) && serves(self.count) && serves(self.p)
    }
}

impl Floatwise for Binomial {
    const GRAIN: u64 = THREADS;

    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.out
    }

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len.div_ceil(BLOCK) * THREADS
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        let block_start = index / THREADS * BLOCK;
        let mut element = block_start + index % THREADS;
        // SAFETY: each element is compared with the spans' one length, and is in no other item's turn.
        unsafe {
            let key = self.key.get();
            let mut rng = State::philox(key.seed, self.first_block * THREADS + index, key.offset);
            while element < self.out.len.min(block_start + BLOCK) {
                let (count, p) = (self.count.read::<R>(element), self.p.read(element));
                let successes = sampler::binomial(&mut rng, count, p, self.out.float);
                self.out.write(element, successes);
                element += THREADS;
            }
        }
    }
}
