//! Reordering the rows of a matrix.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::plan::{Elementwise, Span};

/// The widest unit in which rows are moved.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Wide(u128);

/// Row `r` of `to` becomes row `sources[r]` of `from`. A row is `row_units` units of `U`, at least one.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GatherRows<U> {
    pub sources: Span<u32>,
    pub from: Span<U>,
    pub to: Span<U>,
    pub row_units: core::num::NonZeroU64,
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
        // SAFETY: the caller's promise, which covers that every source is a row.
        unsafe {
            let first = u64::from(self.sources.read(row)) * self.row_units.get();
            self.to.write(index, self.from.read(first + unit));
        }
    }
}

/// Inverts what should be a permutation. Run once, it fills `inverse`; run again with `check`, it
/// finds out whether that worked.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Invert {
    pub indices: Span<u32>,
    pub inverse: Span<u32>,
    /// Two words, zero at first: whether an index is out of range, and whether one is repeated.
    pub faults: Span<u32>,
    pub check: bool,
}

impl Elementwise for Invert {
    const GRAIN: u64 = 1 << 15;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.indices.len
    }

    #[inline(always)]
    unsafe fn item(&self, place: u64) {
        // SAFETY: the caller's promise. Words that several items may write are written atomically.
        unsafe {
            let index = self.indices.read(place).into();
            if index >= self.inverse.len {
                AtomicU32::from_ptr(self.faults.at(0)).store(1, Relaxed);
            } else if !self.check {
                AtomicU32::from_ptr(self.inverse.at(index)).store(place as u32, Relaxed);
            } else if self.inverse.read(index) != place as u32 {
                AtomicU32::from_ptr(self.faults.at(1)).store(1, Relaxed);
            }
        }
    }
}
