//! Owned memory on either back end.

use std::alloc::{Layout, alloc_zeroed, dealloc};

use twinrand_core::plan::Span;

use crate::backend::Device;
use crate::error::at_most;
use crate::{Error, Result};

/// Enough for a GPU's vector stores, and little enough that the host's allocator can hand out pages
/// that are zero already.
const ALIGNMENT: usize = 16;

#[derive(Debug)]
pub(super) struct Allocation {
    device: Device,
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
            device: device.clone(),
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
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated this memory in the same way, and it is freed once.
        unsafe {
            match &self.device {
                Device::Cpu(_) => dealloc(self.bytes.start, self.layout),
                Device::Cuda(gpu) => gpu.free(self.bytes.start),
            }
        }
    }
}

/// Working memory that a generator keeps between calls. It only grows.
#[derive(Debug, Default)]
pub(crate) struct Scratch(Option<Allocation>);

impl Scratch {
    /// Room for `len` elements. The contents are kept unless it has to grow, which on a GPU waits
    /// for the work that uses the old memory.
    pub fn reserve<T>(&mut self, device: &Device, len: u64) -> Result<Span<T>> {
        if let Some(span) = self.0.as_ref().and_then(|allocation| allocation.span(len)) {
            return Ok(span);
        }
        self.0 = None;
        let allocation = self.0.insert(Allocation::new::<T>(device, len)?);
        Ok(allocation
            .span(len)
            .expect("it was allocated for this length"))
    }

    /// A copy of `values` on the device, made in order with plans.
    pub fn hold<T: Copy>(&mut self, device: &Device, values: &[T]) -> Result<Span<T>> {
        let span = self.reserve(device, values.len() as u64)?;
        // SAFETY: the memory is this scratch's own, and the library page-locks nothing.
        unsafe { device.write(span, values)? };
        Ok(span)
    }
}
