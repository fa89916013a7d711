//! What a plan needs of its memory, so that the host can check it before the plan runs.

use core::alloc::Layout;
use core::ops::Range;

use super::Span;

/// A plan that can say whether it stays inside the memory of a call. `twinrand` runs a plan from safe code on
/// the strength of this answer.
///
/// # Safety
/// Whatever values safe code has put in the plan, [`fits`](Self::fits) returns true only if, on either back end:
///
/// - every element that the plan reads is in a region that [`Held::reads`] or [`Held::writes`] accepted, and
/// - every element that it writes is in a region that [`Held::writes`] accepted.
///
/// So it names every span that the plan touches, and checks every length that the plan takes for granted. A plan
/// that follows indices which it finds in memory, and does not clamp them, cannot implement it.
///
/// It does not answer for overlap, between two spans or within a strided output. That is refused when the memory
/// is lent to the call.
pub unsafe trait Footprint {
    fn fits(&self, memory: &Held) -> bool;
}

/// Neighbouring elements of one type, which may be known only at run time.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub start: usize,
    pub len: u64,
    pub element: Layout,
}

impl Region {
    /// For numbers, which are aligned to their size.
    pub(super) fn of_numbers(start: *mut u8, len: u64, size: usize) -> Self {
        Self {
            start: start.addr(),
            len,
            element: Layout::from_size_align(size, size)
                .expect("a number's size is a power of two"),
        }
    }

    /// The addresses of its bytes, unless they overflow.
    fn addresses(self) -> Option<Range<usize>> {
        let bytes = usize::try_from(self.len)
            .ok()?
            .checked_mul(self.element.size())?;
        Some(self.start..self.start.checked_add(bytes)?)
    }
}

impl<T> From<Span<T>> for Region {
    fn from(span: Span<T>) -> Self {
        Self {
            start: span.start.addr(),
            len: span.len,
            element: Layout::new::<T>(),
        }
    }
}

/// The memory that a call holds: its caller's, and its generator's own.
pub struct Held<'a> {
    /// Whether these addresses are held, and for writing if that is asked.
    pub holds: &'a dyn Fn(Range<usize>, bool) -> bool,
}

impl Held<'_> {
    /// Whether the region is empty, or is aligned and held.
    pub fn reads(&self, region: impl Into<Region>) -> bool {
        self.has(region.into(), false)
    }

    /// The same, and held for writing.
    pub fn writes(&self, region: impl Into<Region>) -> bool {
        self.has(region.into(), true)
    }

    #[inline]
    fn has(&self, region: Region, to_write: bool) -> bool {
        let is_aligned = region.start & (region.element.align() - 1) == 0;
        let holds = |addresses| is_aligned && (self.holds)(addresses, to_write);
        region.len == 0 || region.addresses().is_some_and(holds)
    }
}

/// The addresses of a span's bytes, unless they overflow.
pub fn addresses<T>(span: Span<T>) -> Option<Range<usize>> {
    Region::from(span).addresses()
}
