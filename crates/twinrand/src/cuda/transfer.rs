//! Device memory: allocating, copying and checking it.

use twinrand_core::plan::Span;

use super::Cuda;
use super::driver::{self, Address, Handle, returned};
use crate::{Error, Result};

/// CUDA takes a copy of this size from pageable memory without waiting for the stream.
const ASYNCHRONOUS_BYTES: usize = 1 << 16;
const CONTEXT: u32 = 1;
const DEVICE_ORDINAL: u32 = 9;

impl Cuda {
    pub(crate) fn allocate(&self, bytes: usize) -> Result<Address> {
        self.context.allocate(bytes)
    }

    /// Waits for the stream, then frees. A failure means that the context has gone, and the memory
    /// with it.
    ///
    /// # Safety
    /// `address` came from [`allocate`](Self::allocate), and is not used again.
    pub(crate) unsafe fn free(&self, address: Address) {
        // SAFETY: the caller's promise. A stream in capture cannot be waited for, and then the free
        // does the waiting.
        let _ = self.context.enter_relaxed(|| unsafe {
            if !self.is_capturing()? {
                self.wait()?;
            }
            driver::free(address)
        });
    }

    /// Refuses memory of another GPU. On the default stream, whose fills are safe because their context
    /// orders them, it also refuses memory of another context.
    pub(crate) fn require_own(&self, address: Address) -> Result<()> {
        // SAFETY: the call stores a handle into a local, and only looks the address up.
        let context = returned(|context: *mut Handle| unsafe {
            driver::pointer_attribute(context.cast(), CONTEXT, address)
        });
        // Memory from a pool has no context.
        let context = context.ok().filter(|context| !context.is_null());
        if context == Some(self.context.handle) {
            return Ok(());
        }
        let (buffer, generator) = (self.owner_of(address)?, self.info().ordinal);
        if buffer != generator {
            Err(Error::WrongGpu { buffer, generator })
        } else if context.is_some() && self.stream.is_null() {
            Err(Error::WrongContext)
        } else {
            Ok(())
        }
    }

    /// The ordinal of the GPU that holds `address`.
    fn owner_of(&self, address: Address) -> Result<u32> {
        // SAFETY: the call stores into a local, and only looks the address up.
        let owner = returned(|owner: *mut u32| unsafe {
            driver::pointer_attribute(owner.cast(), DEVICE_ORDINAL, address)
        });
        owner.map_err(|error| match error {
            Error::Driver {
                code: driver::INVALID_VALUE,
                ..
            } => Error::NotGpuMemory {
                address: address.addr() as u64,
            },
            other => other,
        })
    }

    /// # Safety
    /// As [`Device::write`](crate::backend::Device::write), and `to` has room for `values`.
    pub(crate) unsafe fn write<T>(&self, to: *mut T, values: &[T]) -> Result<()> {
        let (to, from, bytes) = (
            to.cast::<u8>(),
            values.as_ptr().cast::<u8>(),
            size_of_val(values),
        );
        self.context.enter(|| {
            (0..bytes).step_by(ASYNCHRONOUS_BYTES).try_for_each(|done| {
                let piece = (bytes - done).min(ASYNCHRONOUS_BYTES);
                // SAFETY: inside both, by the caller's promise.
                unsafe { driver::write(to.wrapping_add(done), from.add(done), piece, self.stream) }
            })
        })
    }

    /// # Safety
    /// `from` is live device memory, and `to` is host memory with room for it.
    pub(crate) unsafe fn read<T>(&self, from: Span<T>, to: *mut T) -> Result<()> {
        if self.is_capturing()? {
            return Err(Error::NotCapturable);
        }
        let bytes = from.len as usize * size_of::<T>();
        // SAFETY: the caller's promise; the wait ends the copy.
        let copy = || unsafe { driver::read(to.cast(), from.start.cast(), bytes, self.stream) };
        self.context.enter(copy)?;
        self.wait()
    }

    /// # Safety
    /// As [`Device::clear`](crate::backend::Device::clear).
    pub(crate) unsafe fn clear<T>(&self, span: Span<T>) -> Result<()> {
        let bytes = span.len as usize * size_of::<T>();
        // SAFETY: the caller's promise.
        self.context
            .enter(|| unsafe { driver::set_bytes(span.start.cast(), 0, bytes, self.stream) })
    }
}
