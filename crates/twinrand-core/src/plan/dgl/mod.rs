//! twinrand's own parallel `choice`. `docs/dgl.md` defines its stream, which must never change.

mod uniform;
mod weighted;

pub use uniform::{LastSwaps, SwapResults, SwapTargets, UniformPicks};
pub use weighted::{RaceTimes, SumLevel, SumTree, TreePicks, Winners};

use super::Span;
use super::any_span::AnySpan;
use super::footprint::Region;
use crate::engine::Philox;

/// The random numbers of one call: a Philox block for each item.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Draws {
    pub seed: u64,
    pub call: u64,
}

impl Draws {
    /// The low and the high half of an item's 128 bits.
    #[inline(always)]
    fn bits(&self, item: u64) -> [u64; 2] {
        let [a, b, c, d] = Philox::block(self.seed, self.call, item);
        let join = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        [join(a, b), join(c, d)]
    }

    /// The item's bits as a fraction of `bound`, rounded down. There are so many that no result is
    /// likelier than another by more than 2^-65 of its chance, with nothing to reject.
    #[inline(always)]
    fn below(&self, item: u64, bound: u64) -> u64 {
        let [low, high] = self.bits(item);
        let times_bound = |half: u64| u128::from(half) * u128::from(bound);
        ((times_bound(high) + (times_bound(low) >> 64)) >> 64) as u64
    }

    /// The middle of one of 2^52 equal parts of (0, 1).
    #[inline(always)]
    fn fraction(&self, item: u64) -> f64 {
        let one_to_two = f64::from_bits(1f64.to_bits() | self.bits(item)[1] >> 12);
        one_to_two - (1.0 - f64::EPSILON / 2.0)
    }
}

/// An array of 32-bit or of 64-bit elements, so that one kernel serves both.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EitherWidth {
    pub start: *mut u8,
    pub len: u64,
    pub wide: bool,
}

// SAFETY: it is only an address, and every access through it is unsafe.
unsafe impl Send for EitherWidth {}
// SAFETY: as above.
unsafe impl Sync for EitherWidth {}

impl<T> From<Span<T>> for EitherWidth {
    #[inline(always)]
    fn from(span: Span<T>) -> Self {
        Self {
            start: span.start.cast(),
            len: span.len,
            wide: size_of::<T>() == 8,
        }
    }
}

impl From<AnySpan> for EitherWidth {
    fn from(span: AnySpan) -> Self {
        match span.dtype.size() {
            8 => span.bits::<u64>().into(),
            _ => span.bits::<u32>().into(),
        }
    }
}

impl From<EitherWidth> for Region {
    fn from(array: EitherWidth) -> Self {
        Self::of_numbers(array.start, array.len, if array.wide { 8 } else { 4 })
    }
}

impl EitherWidth {
    #[inline(always)]
    pub fn span<T>(&self) -> Span<T> {
        Span {
            start: self.start.cast(),
            len: self.len,
        }
    }

    /// # Safety
    /// As [`Span::write`].
    #[inline(always)]
    unsafe fn write_index(&self, sample: u64, index: u64) {
        // SAFETY: each arm has the elements' size, so `sample` is the element that the caller named.
        unsafe {
            if self.wide {
                self.span().write(sample, index as i64)
            } else {
                self.span().write(sample, index as i32)
            }
        }
    }

    /// A float, or 0 past the end.
    ///
    /// # Safety
    /// The array is live, and nothing is writing it.
    #[inline(always)]
    unsafe fn weight(&self, index: u64) -> f64 {
        // SAFETY: the array is live, the index is compared with its length, and each arm has the elements' size.
        unsafe {
            match (index < self.len, self.wide) {
                (false, _) => 0.0,
                (true, true) => self.span().read(index),
                (true, false) => self.span::<f32>().read(index).into(),
            }
        }
    }
}
