//! Work that is the same small function at every index.

use super::{Footprint, Held};

/// A plan made of independent items. Wrapped in [`Each`], it runs on both back ends as it is.
pub trait Elementwise: Copy + Send + Sync {
    /// How many items a CPU thread takes at a time. Costly items want fewer.
    const GRAIN: u64 = 4096;

    fn items(&self) -> u64;

    /// Does one item. Implementations are `#[inline(always)]`, so that a CPU compiles them for the
    /// instruction set it has chosen.
    ///
    /// # Safety
    /// The plan's memory is live, `index` is below [`items`](Self::items), and no index runs twice.
    unsafe fn item(&self, index: u64);

    /// Does every `step`th item from `index` on, as a GPU thread does.
    ///
    /// # Safety
    /// As [`item`](Self::item), for those indices.
    #[inline(always)]
    unsafe fn items_from(&self, mut index: u64, step: u64) {
        while index < self.items() {
            // SAFETY: the index is below the count, and is one of those that the caller named.
            unsafe { self.item(index) };
            index += step;
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Each<P>(pub P);

// SAFETY: it runs the items of `P`, and touches nothing else.
unsafe impl<P: Footprint> Footprint for Each<P> {
    fn fits(&self, memory: &Held) -> bool {
        self.0.fits(memory)
    }
}
