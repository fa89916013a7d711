//! Memory that all of a launch's threads may read and write.

use core::marker::PhantomData;

use bytemuck::Pod;

use crate::atomic::{Atomic, Number};
use crate::{Index, target};

/// A slice of the device's memory that every thread may read and write: what a kernel takes in place of `&mut [T]`.
///
/// A thread that reads what another writes, with no barrier between them, may get the old value, the new one, or
/// parts of both. Neither device reports that.
///
/// # Faults
/// If an index is outside the slice. On a GPU that ends the kernel, and the driver then reports an error.
#[derive(Clone, Copy)]
pub struct Global<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T> Global<'a, T> {
    /// # Safety
    /// These are `len` aligned elements of global memory, which stay live for `'a` and are used only through
    /// `Global`s of this type.
    #[inline(always)]
    pub unsafe fn from_raw_parts(start: *mut T, len: usize) -> Self {
        Self {
            start,
            len,
            borrow: PhantomData,
        }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The address of an element.
    #[inline(always)]
    #[track_caller]
    pub fn as_ptr(self, index: impl Index) -> *mut T {
        let index = index.to_usize();
        if index >= self.len {
            target::out_of_bounds(index, self.len);
        }
        self.start.wrapping_add(index)
    }
}

impl<'a, T: Pod> Global<'a, T> {
    /// An element.
    #[inline(always)]
    #[track_caller]
    pub fn read(self, index: impl Index) -> T {
        // SAFETY: `as_ptr` has checked the index, and the memory is only used as a `Global`.
        unsafe { target::read_global(self.as_ptr(index)) }
    }

    /// Replaces an element.
    #[inline(always)]
    #[track_caller]
    pub fn write(self, index: impl Index, value: T) {
        // SAFETY: `as_ptr` has checked the index, and the memory is only used as a `Global`.
        unsafe { target::write_global(self.as_ptr(index), value) }
    }

    /// An element, for atomic operations.
    #[inline(always)]
    #[track_caller]
    pub fn atomic(self, index: impl Index) -> Atomic<T, crate::atomic::InGlobal<'a, T>>
    where
        T: Number,
    {
        // SAFETY: `as_ptr` has checked the index, and on a CPU `read` and `write` are atomic too.
        unsafe { Atomic::from_ptr(self.as_ptr(index)) }
    }
}
