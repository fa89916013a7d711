//! `bernoulli_`, with one probability or a tensor of them.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicU32, Ordering};

use crate::Float;
use crate::math::Real;
use crate::plan::order::grid::{Zip, round_words};
use crate::plan::order::key::KeySource;
use crate::plan::walk::Walked;
use crate::plan::{Elementwise, Footprint, Held, Span, unrolled};
use crate::transform::{Bits, Map, UniformOf, Vendor};

chains! {
    pub fn bernoulli<U: Copy>(vendor: Vendor, p: f64, one: U) -> TorchBernoulli {
        Bits, Below<u32, U> = Below { limit: vendor.words_below((p as f32).into()), one },
    }

    /// An `f64` tensor alone compares in `f64`.
    pub fn bernoulli_double<U: Copy>(vendor: Vendor, p: f64, one: U) -> TorchBernoulliDouble {
        UniformOf<f64> = UniformOf::new(vendor), Below<f64, U> = Below { limit: p, one },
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

/// As [`Below`], with a probability for each element. PyTorch's comparison is `<=` here, and so is Paddle's.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AtMost<P, U> {
    pub one: U,
    /// Whether an `f64` probability stays one. It does only for an `f64` output.
    pub keeps_f64: bool,
    pub vendor: Vendor,
    pub probability: PhantomData<P>,
}

impl<P: Float, U: Copy + Default + Send + Sync> Zip for AtMost<P, U> {
    type In = P;
    type Out = U;
    const ANY_OFFSET: bool = true;

    #[inline(always)]
    fn zip(&self, p: P, word: u32) -> (U, bool) {
        let (p, rounded) = (p.widen(), P::Real::from_f32(p.widen().to_f32()));
        let hit = P::Real::from_f32(self.vendor.unit_f32(word))
            <= if self.keeps_f64 { p } else { rounded };
        (if hit { self.one } else { U::default() }, hit)
    }
}

#[inline(always)]
fn is_probability<P: Float>(p: P) -> bool {
    (P::Real::ZERO..=P::Real::ONE).contains(&p.widen())
}

/// Sets `status` if an element is NaN or outside [0, 1].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CheckProbabilities<P> {
    pub probabilities: Span<P>,
    pub status: Span<u32>,
}

// SAFETY: each index is clamped to the tensor, which has no items if it is empty, and the status is one word.
unsafe impl<P> Footprint for CheckProbabilities<P> {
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
            // SAFETY: the index is clamped to the tensor, which is not empty if there are items.
            sound &= is_probability(unsafe { self.probabilities.read(index) });
        }
        if !sound {
            // SAFETY: the status is one word, and is only used atomically.
            unsafe { AtomicU32::from_ptr(self.status.start) }.store(1, Ordering::Relaxed);
        }
    }
}

/// The probabilities are the walk's second tensor. What lies in their gaps is not looked at.
// SAFETY: every place of the walk is inside the probabilities.
unsafe impl<P> Footprint for Walked<CheckProbabilities<P>> {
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
        // SAFETY: the place is inside the tensor, so the part has one element, and the plan one item.
        unsafe {
            CheckProbabilities {
                probabilities,
                ..self.plan
            }
            .item(0)
        }
    }
}

/// [`CheckProbabilities`] that also draws, so that a long tensor is read only once. The outcomes wait for the
/// verdict as bits, a byte for the four elements of each lane.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CheckAndDraw<P> {
    pub check: CheckProbabilities<P>,
    pub key: KeySource,
    /// The lane whose first element is the first here. All lanes are below 2^32.
    pub first_lane: u64,
    pub outcomes: Span<u8>,
    /// Its `one` is 1.
    pub trial: AtMost<P, u8>,
}

// SAFETY: each index is clamped to the probabilities, and there is an item for each of the outcomes.
unsafe impl<P> Footprint for CheckAndDraw<P> {
    fn fits(&self, memory: &Held) -> bool {
        self.check.fits(memory)
            && self.key.fits(memory)
            && memory.writes(self.outcomes)
            && self.outcomes.len == self.check.probabilities.len.div_ceil(4)
    }
}

impl<P: Float> Elementwise for CheckAndDraw<P> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.outcomes.len
    }

    #[inline(always)]
    unsafe fn item(&self, lane: u64) {
        let (all, mut own) = (self.check.probabilities, [P::default(); 4]);
        let (mut bits, mut sound) = (0, true);
        // SAFETY: each index is clamped to the tensor, `lane` is this item's byte of the outcomes, and the status
        // is only used atomically.
        unsafe {
            unrolled(
                4,
                #[inline(always)]
                |i| own[i] = all.read((4 * lane + i as u64).min(all.len - 1)),
            );
            let key = self.key.get();
            let words = round_words::<true>(key, (self.first_lane + lane) as u32, key.block(0));
            unrolled(
                4,
                #[inline(always)]
                |i| {
                    bits |= self.trial.zip(own[i], words[i]).0 << i;
                    sound &= is_probability(own[i]);
                },
            );
            self.outcomes.write(lane, bits);
            if !sound {
                AtomicU32::from_ptr(self.check.status.start).store(1, Ordering::Relaxed);
            }
        }
    }
}

/// Writes the outcomes of a [`CheckAndDraw`] as zeros and `one`s.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct WriteOutcomes<U> {
    pub outcomes: Span<u8>,
    pub out: Span<U>,
    pub one: U,
}

// SAFETY: reads are clamped to the outcomes, and stores are clipped to `out`. If those are empty there are no
// items.
unsafe impl<U> Footprint for WriteOutcomes<U> {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.outcomes)
            && memory.writes(self.out)
            && self.outcomes.len == self.out.len.div_ceil(4)
    }
}

impl<U> WriteOutcomes<U> {
    /// The elements of an item. They lie a warp apart, so that a warp writes neighbours.
    const SHARE: usize = 8;
    const WARP: u64 = 32;
}

impl<U: Copy + Default + Send + Sync> Elementwise for WriteOutcomes<U> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out
            .len
            .div_ceil(Self::SHARE as u64)
            .next_multiple_of(Self::WARP)
    }

    #[inline(always)]
    unsafe fn item(&self, item: u64) {
        let (member, mut bytes) = (item % Self::WARP, [0; 8]);
        let index =
            |turn: usize| (item - member) * Self::SHARE as u64 + turn as u64 * Self::WARP + member;
        // SAFETY: reads are clamped to the outcomes and stores clipped to `out`, where each index is one item's.
        unsafe {
            unrolled(
                Self::SHARE,
                #[inline(always)]
                |turn| {
                    bytes[turn] = self
                        .outcomes
                        .read((index(turn) / 4).min(self.outcomes.len - 1))
                },
            );
            unrolled(
                Self::SHARE,
                #[inline(always)]
                |turn| {
                    let hit = bytes[turn] >> (member % 4) & 1 != 0;
                    self.out
                        .write_clipped(index(turn), &[if hit { self.one } else { U::default() }]);
                },
            );
        }
    }
}
