//! Waiting for a stream, and putting two in order.

use std::thread;

use super::Cuda;
use super::driver::{self, Handle, returned};
use crate::error::require;
use crate::{Error, Result};

/// `CU_STREAM_PER_THREAD` in `cuda.h`: the one handle that names another stream on each thread.
pub(crate) const PER_THREAD: Handle = std::ptr::without_provenance_mut(2);
/// `CU_EVENT_DISABLE_TIMING`.
pub(super) const UNTIMED_EVENT: u32 = 2;

impl Cuda {
    /// The stream to enqueue on. One thread cannot name another's own stream, so it takes the default
    /// stream, which runs after and before the work of every thread's own.
    pub(super) fn stream(&self) -> Handle {
        match self.home_thread {
            Some(home) if home != thread::current().id() => Handle::default(),
            _ => self.stream,
        }
    }

    /// Waits for the stream, and lets go of the memory that was kept for its work.
    pub(crate) fn wait(&self) -> Result<()> {
        self.refuse_capture()?;
        self.context.enter_relaxed(|| {
            let unused = self.context.deferred().take_frees(self.stream());
            // SAFETY: the stream is live. After the wait nothing uses that memory, which is freed once.
            unsafe {
                driver::stream_wait(self.stream())?;
                unused
                    .into_iter()
                    .try_for_each(|address| driver::free(address))?;
            }
            self.context.deferred().drop_finished_uploads();
            Ok(())
        })
    }

    pub(crate) fn is_capturing(&self) -> Result<bool> {
        let stream = self.stream();
        // The default stream cannot be captured.
        if stream.is_null() {
            return Ok(false);
        }
        // SAFETY: the stream is live, and the call stores into a local.
        let status = || returned(|status| unsafe { driver::capture_status(stream, status) });
        Ok(self.context.enter(status)? != 0)
    }

    pub(crate) fn refuse_capture(&self) -> Result<()> {
        if self.is_capturing()? {
            return Err(Error::NotCapturable);
        }
        Ok(())
    }

    /// A new event behind all that is enqueued. The context must be current.
    pub(super) fn record_event(&self) -> Result<Handle> {
        // SAFETY: the stream is live, and so is the event until it is destroyed.
        unsafe {
            let event = driver::create_event(UNTIMED_EVENT)?;
            let recorded = driver::record_event(event, self.stream());
            recorded.inspect_err(|_| drop(driver::destroy_event(event)))?;
            Ok(event)
        }
    }

    /// Makes later work on this stream run after all that is enqueued on `earlier`.
    pub(crate) fn follow(&self, earlier: &Self) -> Result<()> {
        require(
            std::ptr::eq(self.context, earlier.context),
            "the new stream",
            "in the generator's own CUDA context (`state` and `resume` reach any other)",
            format_args!("in another, on GPU {}", self.info().ordinal),
        )?;
        if self.stream() == earlier.stream() {
            return Ok(());
        }
        match (earlier.is_capturing()?, self.is_capturing()?) {
            // What is captured runs only when the graph is launched, and whoever does that orders it.
            (true, false) => Ok(()),
            // A graph cannot depend on work outside it.
            (false, true) => earlier.wait(),
            // SAFETY: both streams are live. The driver keeps an event for as long as it is awaited.
            _ => self.context.enter_relaxed(|| unsafe {
                let event = earlier.record_event()?;
                driver::order_after_event(self.stream(), event, 0).and(driver::destroy_event(event))
            }),
        }
    }
}
