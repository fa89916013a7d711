//! The numbers of `torch.compile`'s kernels, as fills.

use crate::fused::compiled;
use crate::plan::{Elementwise, Footprint, Held, Span};

/// One of Inductor's three random primitives.
pub trait Primitive: Copy + Send + Sync {
    type Value: Copy + Send + Sync;

    fn value(self, seed: i64, index: u32) -> Self::Value;
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rand;

impl Primitive for Rand {
    type Value = f32;

    #[inline(always)]
    fn value(self, seed: i64, index: u32) -> f32 {
        compiled::rand(seed, index)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Randn;

impl Primitive for Randn {
    type Value = f32;

    #[inline(always)]
    fn value(self, seed: i64, index: u32) -> f32 {
        compiled::randn(seed, index)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Randint {
    pub low: i64,
    pub high: i64,
}

impl Primitive for Randint {
    type Value = i64;

    #[inline(always)]
    fn value(self, seed: i64, index: u32) -> i64 {
        compiled::randint(seed, index, self.low, self.high)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Compiled<P: Primitive> {
    pub seed: i64,
    pub out: Span<P::Value>,
    pub primitive: P,
}

// SAFETY: the items are the elements of `out`.
unsafe impl<P: Primitive> Footprint for Compiled<P> {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out)
    }
}

impl<P: Primitive> Elementwise for Compiled<P> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        let value = self.primitive.value(self.seed, index as u32);
        // SAFETY: an index below the count is an element of `out`, and this item's alone.
        unsafe { self.out.write(index, value) }
    }
}
