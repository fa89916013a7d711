//! What the Python package needs to fill other libraries' arrays. None of it is promised.
//!
//! Such a library vouches for a stream only during a call, and the thread's current context is its own
//! business.

use std::ops::Deref;

use super::Cuda;
use super::context::{Context, NON_BLOCKING_STREAM};
use super::driver::{self, Handle, returned};
use super::pointer::Pointer;
use super::stream::PER_THREAD;
use crate::Result;

#[doc(hidden)]
impl Cuda {
    /// The back end for the array at `address`, on its library's stream. `ordinal` places an empty array.
    ///
    /// A green context can be destroyed at any time, and shares its GPU's memory and kernels. So its streams
    /// count as the primary context's.
    ///
    /// # Safety
    /// As [`on_raw_stream`](Self::on_raw_stream), and the array is live.
    pub unsafe fn of_array(address: u64, ordinal: Option<u32>, stream: Handle) -> Result<Self> {
        driver::start()?;
        // SAFETY: a live stream's context is live, and so is that of live memory.
        let context = unsafe {
            if is_default(stream) {
                match Pointer::to(std::ptr::without_provenance_mut(address as usize)) {
                    Ok(memory) if !memory.context.is_null() => Context::of(memory.context)?,
                    Ok(memory) => Context::primary_aside(memory.ordinal)?,
                    Err(_) => Context::primary_aside(ordinal.or_else(current_gpu).unwrap_or(0))?,
                }
            } else {
                let handle = returned(|context| driver::stream_context(stream, context))?;
                if driver::is_of_green_context(stream) {
                    Context::primary_aside(Context::ordinal_of(handle)?)?
                } else {
                    Context::of(handle)?
                }
            }
        };
        Ok(Self::in_context(context, stream))
    }

    /// The back end on a new stream of this context, which lasts until the result is dropped.
    ///
    /// # Safety
    /// No clone of that back end outlives the result.
    pub unsafe fn on_own_stream(&self) -> Result<Box<dyn Deref<Target = Self> + Send>> {
        let create = || driver::create_stream(NON_BLOCKING_STREAM);
        Ok(Box::new(OwnStream(Self {
            stream: self.context.enter_relaxed(create)?,
            home_thread: None,
            ..*self
        })))
    }

    pub fn shares_context_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.context, other.context)
    }

    /// Whether the stream lasts as long as its context.
    pub fn has_lasting_stream(&self) -> bool {
        self.stream.is_null()
    }

    /// Makes later work on this stream run after all that is enqueued on `earlier`, in any context.
    pub fn run_after(&self, earlier: &Self) -> Result<()> {
        if self.shares_context_with(earlier) {
            self.follow(earlier)
        } else {
            earlier.wait()
        }
    }

    /// To the array's library, the default stream is that of the thread's context. If that is another context
    /// of this GPU, this waits for it and returns true: the caller must then wait for its own work too.
    pub fn wait_for_other_default_stream(&self) -> Result<bool> {
        let current = driver::current_context()?;
        let is_other = is_default(self.stream)
            && current != self.context.handle
            && current_gpu() == Some(self.info().ordinal);
        if is_other {
            // SAFETY: every context has its default streams, and the current one has just answered.
            unsafe { driver::stream_wait(self.stream) }?;
        }
        Ok(is_other)
    }
}

/// Whether the handle names a stream of whichever context is current.
fn is_default(stream: Handle) -> bool {
    stream.is_null() || stream == PER_THREAD
}

fn current_gpu() -> Option<u32> {
    driver::context_device().ok()
}

struct OwnStream(Cuda);

impl Deref for OwnStream {
    type Target = Cuda;

    fn deref(&self) -> &Cuda {
        &self.0
    }
}

impl Drop for OwnStream {
    fn drop(&mut self) {
        let (context, stream) = (self.0.context, self.0.stream);
        if context.is_live() {
            // SAFETY: the stream lives as long as its context, and this is its last use.
            let _ = context.enter_relaxed(|| unsafe { driver::destroy_stream(stream) });
        }
    }
}
