//! A tensor mapped through the uniforms of a [grid-stride fill](super::grid), which are never stored.

use core::num::{NonZeroU32, NonZeroU64};

use super::grid::round_words;
use super::key::KeySource;
use crate::FloatType;
use crate::math::{Intrinsics, Real};
use crate::plan::any_span::FloatSpan;
use crate::plan::{Floatwise, Footprint, Held};
use crate::transform::Vendor;

/// A function of a tensor's element and a uniform in (0, 1].
pub trait WithUniform: Copy + Send + Sync {
    /// The result, or none where the element is handed on as it is, with a NaN's payload.
    fn map<R: Real>(&self, element: R, uniform: R, float: FloatType) -> Option<R>;
}

/// Draw `d` of the fill serves the `run` neighbouring elements from `d * run` on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GridMap<F> {
    pub key: KeySource,
    pub vendor: Vendor,
    pub threads: NonZeroU32,
    /// The launch's first draw, counted in the whole fill.
    pub origin: u64,
    /// The draws that are wanted, counted from `origin`. There is at least one.
    pub wanted: [u32; 2],
    pub run: NonZeroU64,
    /// The spans hold the elements from here on.
    pub start: u64,
    pub input: FloatSpan,
    pub out: FloatSpan,
    pub function: F,
}

// SAFETY: an item compares each element with the length of `out`, and `input` has that length and type.
unsafe impl<F> Footprint for GridMap<F> {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.input)
            && self.key.fits(memory)
            && memory.writes(self.out)
            && self.input.is_like(self.out)
    }
}

impl<F> GridMap<F> {
    /// How many elements of a run an item takes. They lie apart, so that neighbouring items read neighbours.
    const SHARE: u64 = 8;

    /// The rows that one round fills.
    #[inline(always)]
    pub fn round_rows(float: FloatType) -> u32 {
        if float == FloatType::F64 { 2 } else { 4 }
    }

    /// The items are rounds, by threads of the original, by shares of a run. This is the first round and
    /// those three counts.
    #[inline(always)]
    fn extent(&self) -> (u32, [u64; 3]) {
        let ([first, end], rows) = (self.wanted, Self::round_rows(self.out.float));
        let round = |draw: u32| draw / self.threads / rows;
        let rounds = round(end - 1) - round(first) + 1;
        let columns = self.threads.get().min(end - first);
        let shares = self.run.get().min(self.out.len).div_ceil(Self::SHARE);
        (round(first), [rounds.into(), columns.into(), shares])
    }
}

impl<F: WithUniform> Floatwise for GridMap<F> {
    const GRAIN: u64 = 4096;

    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.out
    }

    #[inline(always)]
    fn items(&self) -> u64 {
        self.extent().1.into_iter().product()
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        let (first_round, [_, columns, shares]) = self.extent();
        let (columns, shares) = (columns.max(1), shares.max(1));
        let (place, share) = (index / shares, index % shares);
        let round = u64::from(first_round) + place / columns;
        let thread = (self.wanted[0] + (place % columns) as u32) % self.threads;
        // SAFETY: a resident key is part of the plan's memory, and nothing writes it meanwhile.
        let key = unsafe { self.key.get() };
        let mut words = round_words::<false>(key, thread, key.block(round));

        let rows = u64::from(Self::round_rows(self.out.float));
        for row in round * rows..(round + 1) * rows {
            let [a, b, c, d] = words;
            let uniform;
            (uniform, words) = match size_of::<R>() {
                8 => (R::from_f64(self.vendor.unit_f64(a, b)), [c, d, 0, 0]),
                _ => (R::from_f32(self.vendor.unit_f32(a)), [b, c, d, 0]),
            };
            let draw = row * u64::from(self.threads.get()) + u64::from(thread);
            if draw < self.wanted[0].into() || draw >= self.wanted[1].into() {
                continue;
            }
            let first = (self.origin + draw) * self.run.get();
            let end = (first + self.run.get()).saturating_sub(self.start);
            let mut element = first.saturating_sub(self.start) + share;
            while element < end.min(self.out.len) {
                // SAFETY: the element is inside both spans, which are alike, and is in no other item's share.
                unsafe {
                    let value = self.input.read(element);
                    let mapped = self.function.map(value, uniform, self.out.float);
                    self.out.write_or_copy(element, mapped, self.input);
                }
                element += shares;
            }
        }
    }
}
