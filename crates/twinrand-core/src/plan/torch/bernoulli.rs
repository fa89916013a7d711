//! `bernoulli_`, with one probability or a tensor of them.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicU32, Ordering};

use crate::Float;
use crate::math::Real;
use crate::plan::order::grid::Zip;
use crate::plan::walk::Walked;
use crate::plan::{Elementwise, Footprint, Held, Span};
use crate::transform::{Bits, Map, Uniform, unit_f32};

chains! {
    pub fn bernoulli<U: Copy>(p: f64, one: U) -> TorchBernoulli {
        Bits, Below<u32, U> = Below { limit: words_below(p as f32), one },
    }

    /// An `f64` tensor alone compares in `f64`.
    pub fn bernoulli_double<U: Copy>(p: f64, one: U) -> TorchBernoulliDouble {
        Uniform<f64>, Below<f64, U> = Below { limit: p, one },
    }
}

/// `one` for a draw below `limit`, else zero. `one` is the bits of a 1, so types of a size share a kernel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Below<D, U> {
    pub limit: D,
    pub one: U,
}

impl<D: Copy + PartialOrd + Send + Sync, U: Copy + Default + Send + Sync> Map<D> for Below<D, U> {
    type Out = U;

    #[inline(always)]
    fn map(&self, draw: D) -> U {
        if draw < self.limit {
            self.one
        } else {
            U::default()
        }
    }
}

/// How many words have an `f32` uniform below `p`, which is at most 1. The uniform grows with the word,
/// so a word can be compared with this and never converted.
fn words_below(p: f32) -> u32 {
    (0..32).rev().fold(0, |count, bit| {
        let more = count | 1 << bit;
        if unit_f32(more - 1) < p { more } else { count }
    })
}

/// As [`Below`], with a probability for each element. PyTorch's comparison is `<=` here.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AtMost<P, U> {
    pub one: U,
    /// Whether an `f64` probability stays one. It does only for an `f64` output.
    pub keeps_f64: bool,
    pub probability: PhantomData<P>,
}

impl<P: Float, U: Copy + Default + Send + Sync> Zip for AtMost<P, U> {
    type In = P;
    type Out = U;

    #[inline(always)]
    fn zip(&self, p: P, word: u32) -> (U, bool) {
        let (p, rounded) = (p.widen(), P::Real::from_f32(p.widen().to_f32()));
        let hit = P::Real::from_f32(unit_f32(word)) <= if self.keeps_f64 { p } else { rounded };
        (if hit { self.one } else { U::default() }, hit)
    }
}

/// Sets `status` if an element is NaN or outside [0, 1].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CheckProbabilities<P> {
    pub probabilities: Span<P>,
    pub status: Span<u32>,
}

impl<P> Footprint for CheckProbabilities<P> {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.probabilities) && memory.writes(self.status) && self.status.len == 1
    }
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

/// The probabilities are the walk's second tensor. What lies in their gaps is not looked at.
impl<P> Footprint for Walked<CheckProbabilities<P>> {
    fn fits(&self, memory: &Held) -> bool {
        self.plan.fits(memory)
            && self
                .walk
                .is_within(&[u64::MAX, self.plan.probabilities.len])
    }
}

impl<P: Float> Elementwise for Walked<CheckProbabilities<P>> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.walk.len
    }

    #[inline(always)]
    unsafe fn item(&self, element: u64) {
        let probabilities = self
            .plan
            .probabilities
            .part(self.walk.at(element).places[1], 1);
        // SAFETY: the caller's promise.
        unsafe {
            CheckProbabilities {
                probabilities,
                ..self.plan
            }
            .item(0)
        }
    }
}
