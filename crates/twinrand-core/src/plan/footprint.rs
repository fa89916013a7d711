//! What a plan needs of its memory, so that the host can check it before the plan runs.

use core::ops::Range;

use super::Span;

/// A plan that can say whether it stays inside the memory of a call.
///
/// `twinrand` runs a plan from safe code on the strength of this answer. So it names every span that the
/// plan touches, and every length that the plan takes for granted. A plan that follows indices which it
/// finds in memory cannot answer, and has no implementation.
pub trait Footprint {
    fn fits(&self, memory: &Held) -> bool;
}

/// The memory that a call holds: its caller's, and its generator's own.
pub struct Held<'a> {
    /// Whether these addresses are held, and for writing if that is asked.
    pub holds: &'a dyn Fn(Range<usize>, bool) -> bool,
}

impl Held<'_> {
    pub fn reads<T>(&self, span: Span<T>) -> bool {
        self.has(span, false)
    }

    pub fn writes<T>(&self, span: Span<T>) -> bool {
        self.has(span, true)
    }

    fn has<T>(&self, span: Span<T>, to_write: bool) -> bool {
        let holds = |addresses| span.start.is_aligned() && (self.holds)(addresses, to_write);
        span.len == 0 || addresses(span).is_some_and(holds)
    }
}

/// The addresses of a span's bytes, unless they overflow.
pub fn addresses<T>(span: Span<T>) -> Option<Range<usize>> {
    let bytes = usize::try_from(span.len)
        .ok()?
        .checked_mul(size_of::<T>())?;
    Some(span.start.addr()..span.start.addr().checked_add(bytes)?)
}
