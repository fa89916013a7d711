//! Reordering the rows of a matrix.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::plan::{Elementwise, Footprint, Held, Span};

/// The widest unit in which rows are moved.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Wide(u128);

/// Row `r` of `to` becomes row `sources[r]` of `from`. A row is `row_units` units of `U`. A source past
/// the end stands for the last unit, so that no content of `sources` reads outside `from`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GatherRows<U> {
    pub sources: Span<u32>,
    pub from: Span<U>,
    pub to: Span<U>,
    pub row_units: core::num::NonZeroU64,
}

// SAFETY: each unit of `to` has a row in `sources`, and the source is clamped to `from`.
unsafe impl<U> Footprint for GatherRows<U> {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.sources)
            && memory.reads(self.from)
            && memory.writes(self.to)
            && self.from.len == self.to.len
            && self.sources.len.checked_mul(self.row_units.get()) == Some(self.to.len)
    }
}

impl<U: Copy + Send + Sync> Elementwise for GatherRows<U> {
    const GRAIN: u64 = 1 << 15;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.to.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        let (row, unit) = (index / self.row_units, index % self.row_units);
        // SAFETY: `index` is this item's unit of `to`, its row has a source, and that is clamped to `from`.
        unsafe {
            let first = u64::from(self.sources.read(row)).wrapping_mul(self.row_units.get());
            let source = first.wrapping_add(unit).min(self.from.len - 1);
            self.to.write(index, self.from.read(source));
        }
    }
}

/// Inverts what should be a permutation. Run with no `faults`, it fills `inverse`; run again with them, it
/// finds out whether that worked.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Invert {
    pub indices: Span<u32>,
    pub inverse: Span<u32>,
    /// Two words, zero at first: whether an index is out of range, and whether one is repeated.
    pub faults: Span<u32>,
}

// SAFETY: an index is compared with the length of `inverse` before it is followed, and `faults` is used only if it
// has its two words.
unsafe impl Footprint for Invert {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.indices)
            && memory.writes(self.inverse)
            && memory.writes(self.faults)
            && [0, 2].contains(&self.faults.len)
    }
}

impl Elementwise for Invert {
    const GRAIN: u64 = 1 << 15;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.indices.len
    }

    #[inline(always)]
    unsafe fn item(&self, place: u64) {
        // SAFETY: an index is followed only if it is inside `inverse`. Words that several items may write are
        // written atomically.
        unsafe {
            let index = self.indices.read(place).into();
            if self.faults.len == 0 {
                if index < self.inverse.len {
                    AtomicU32::from_ptr(self.inverse.at(index)).store(place as u32, Relaxed);
                }
            } else if index >= self.inverse.len {
                AtomicU32::from_ptr(self.faults.at(0)).store(1, Relaxed);
            } else if self.inverse.read(index) != place as u32 {
                AtomicU32::from_ptr(self.faults.at(1)).store(1, Relaxed);
            }
        }
    }
}
