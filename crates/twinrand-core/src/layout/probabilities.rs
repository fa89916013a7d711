//! Checking a tensor of probabilities.

use core::sync::atomic::{AtomicU32, Ordering};

use super::{Elementwise, Span};
use crate::Float;
use crate::math::Real;

/// Sets `status` if an element is NaN or outside [0, 1].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CheckProbabilities<P> {
    pub probabilities: Span<P>,
    pub status: Span<u32>,
}

impl<P: Float> CheckProbabilities<P> {
    /// The elements of an item. They lie far apart, so that neighbouring items read neighbours.
    const SHARE: u64 = 8;
}

impl<P: Float> Elementwise for CheckProbabilities<P> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.probabilities.len.div_ceil(Self::SHARE)
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        let mut sound = true;
        for turn in 0..Self::SHARE {
            let index = (index + turn * self.items()).min(self.probabilities.len - 1);
            // SAFETY: the caller's promise, and the index is held inside the tensor.
            let p = unsafe { self.probabilities.read(index) }.widen();
            sound &= (P::Real::ZERO..=P::Real::ONE).contains(&p);
        }
        if !sound {
            // SAFETY: the caller's promise; every access during the plan is atomic.
            unsafe { AtomicU32::from_ptr(self.status.start) }.store(1, Ordering::Relaxed);
        }
    }
}
