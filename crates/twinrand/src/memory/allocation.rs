//! Owned memory on either back end.

use std::alloc::{Layout, alloc_zeroed, dealloc};

use twinrand_core::plan::Span;

use crate::error::at_most;
use crate::{Device, Error, Result};

/// Enough for a GPU's vector stores, and little enough that the host's allocator can hand out pages
/// that are zero already.
const ALIGNMENT: usize = 16;

/// It belongs to a context, not to a stream. So its owner frees it, on the stream that used it last.
#[derive(Debug)]
pub(super) struct Allocation {
    bytes: Span<u8>,
    layout: Layout,
}

impl Allocation {
    /// Room for `len` elements of `T`. It is zero on a CPU, and unset on a GPU.
    pub fn new<T>(device: &Device, len: u64) -> Result<Self> {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        let wanted = u128::from(len) * size_of::<T>() as u128;
        let limit = isize::MAX as u64 - ALIGNMENT as u64;
        // Neither allocator takes a size of zero.
        let bytes = at_most("the size in bytes", wanted, limit)?.max(1) as usize;
        let layout =
            Layout::from_size_align(bytes, ALIGNMENT).expect("the size is below the limit");
        let start = match device {
            // SAFETY: the size is not zero.
            Device::Cpu(_) => unsafe { alloc_zeroed(layout) },
            Device::Cuda(gpu) => gpu.allocate(bytes)?,
        };
        if start.is_null() {
            return Err(Error::OutOfMemory { bytes });
        }
        Ok(Self {
            bytes: Span {
                start,
                len: wanted as u64,
            },
            layout,
        })
    }

    /// The first `len` elements, if there is room for them.
    pub fn span<T>(&self, len: u64) -> Option<Span<T>> {
        let fits = len.checked_mul(size_of::<T>() as u64)? <= self.bytes.len;
        fits.then_some(Span {
            start: self.bytes.start.cast(),
            len,
        })
    }

    /// All of it.
    pub fn bytes(&self) -> Span<u8> {
        self.bytes
    }

    /// Frees the memory once `device`'s enqueued work is done.
    ///
    /// # Safety
    /// It was allocated on `device`, or on another stream of its context, and is not used again.
    pub unsafe fn free(&mut self, device: &Device) {
        // SAFETY: `new` allocated it in the same way, and the caller uses it no more.
        unsafe {
            match device {
                Device::Cpu(_) => dealloc(self.bytes.start, self.layout),
                Device::Cuda(gpu) => gpu.free(self.bytes.start),
            }
        }
    }
}
