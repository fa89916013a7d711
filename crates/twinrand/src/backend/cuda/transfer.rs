//! Device memory: allocating, copying and freeing it.

use std::mem::MaybeUninit;

use twinrand_core::plan::Span;

use super::Cuda;
use super::driver::{self, Address};
use crate::Result;

/// CUDA takes a copy of this size from pageable memory without waiting for the stream.
const ASYNCHRONOUS_BYTES: usize = 1 << 16;

impl Cuda {
    pub(crate) fn allocate(&self, bytes: usize) -> Result<Address> {
        self.context.allocate(bytes)
    }

    /// Waits for the stream, then frees. A stream in capture cannot be waited for, so then the memory is
    /// kept until the next wait.
    ///
    /// # Safety
    /// `address` came from [`allocate`](Self::allocate) in this context, and is not used again.
    pub(crate) unsafe fn free(&self, address: Address) {
        // The memory of a context that has gone went with it, and its address may be someone else's by now.
        if self.context.is_live()
            && let Ok(is_capturing) = self.context.enter(|| self.is_capturing())
        {
            self.context.deferred().frees.push((self.stream(), address));
            if !is_capturing {
                let _ = self.wait();
            }
        }
    }

    /// Enqueues a copy, from a source of its own that is kept until the copy has run.
    ///
    /// # Safety
    /// `to` is live device memory with room for `values`, which nothing else uses.
    pub(crate) unsafe fn write<T>(&self, to: *mut T, values: &[T]) -> Result<()> {
        // A graph would read the source at each replay, long after it has gone.
        self.refuse_capture()?;
        let mut source = crate::error::with_room(size_of_val(values))?;
        // SAFETY: any memory can be read as possibly unset bytes.
        source.extend_from_slice(unsafe {
            std::slice::from_raw_parts::<MaybeUninit<u8>>(
                values.as_ptr().cast(),
                size_of_val(values),
            )
        });
        self.context.enter_relaxed(|| {
            let places = (0..).step_by(ASYNCHRONOUS_BYTES);
            for (piece, place) in source.chunks(ASYNCHRONOUS_BYTES).zip(places) {
                let to = to.cast::<u8>().wrapping_add(place);
                // SAFETY: the pieces together are as long as `values`, for which `to` has room.
                unsafe { driver::write(to, piece.as_ptr().cast(), piece.len(), self.stream())? };
            }
            let event = self.record_event()?;
            let mut deferred = self.context.deferred();
            deferred.drop_finished_uploads();
            deferred.uploads.push((event, source));
            Ok(())
        })
    }

    /// Copies, and waits for the copy.
    ///
    /// # Safety
    /// As [`write`](Self::write).
    pub(crate) unsafe fn write_now<T>(&self, to: *mut T, values: &[T]) -> Result<()> {
        self.refuse_capture()?;
        let (from, bytes) = (values.as_ptr().cast(), size_of_val(values));
        // SAFETY: `to` has room for these bytes, and the wait ends the copy while `values` is borrowed.
        let copy = || unsafe { driver::write(to.cast(), from, bytes, self.stream()) };
        self.context.enter(copy)?;
        self.wait()
    }

    /// # Safety
    /// `from` is live device memory, and `to` is host memory with room for it.
    pub(crate) unsafe fn read<T>(&self, from: Span<T>, to: *mut T) -> Result<()> {
        self.refuse_capture()?;
        let bytes = from.len as usize * size_of::<T>();
        // SAFETY: both sides have these bytes, and the wait ends the copy before this returns.
        let copy = || unsafe { driver::read(to.cast(), from.start.cast(), bytes, self.stream()) };
        self.context.enter(copy)?;
        self.wait()
    }

    /// # Safety
    /// Both are live device memory of one length, and nothing else uses `to`.
    pub(crate) unsafe fn copy<T>(&self, to: Span<T>, from: Span<T>) -> Result<()> {
        let (bytes, stream) = (from.len as usize * size_of::<T>(), self.stream());
        // SAFETY: both spans have these bytes, and the stream is live.
        self.context
            .enter(|| unsafe { driver::copy(to.start.cast(), from.start.cast(), bytes, stream) })
    }

    /// # Safety
    /// `span` is live device memory, which nothing else uses.
    pub(crate) unsafe fn clear<T>(&self, span: Span<T>) -> Result<()> {
        let bytes = span.len as usize * size_of::<T>();
        // SAFETY: the span has these bytes, and the stream is live.
        self.context
            .enter(|| unsafe { driver::set_bytes(span.start.cast(), 0, bytes, self.stream()) })
    }
}
