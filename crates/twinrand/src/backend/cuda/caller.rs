//! Working wherever a C caller is: in its thread's context, and on streams that it may destroy at any time.

use std::thread::ThreadId;

use super::Cuda;
use super::context::{Context, NON_BLOCKING_STREAM};
use super::driver::{self, Handle, returned};
use super::stream::{PER_THREAD, UNTIMED_EVENT};
use crate::{Error, Result};

/// `CU_STREAM_LEGACY` in `cuda.h`: another name for the default stream.
const LEGACY: Handle = std::ptr::without_provenance_mut(1);

/// The context that the CUDA runtime would use on this thread.
fn current_context() -> Result<&'static Context> {
    let has_code =
        |error: &Error, wanted| matches!(*error, Error::Driver { code, .. } if code == wanted);
    match driver::current_context() {
        // SAFETY: the driver gave the handle, and answers with an error if that context has gone.
        Ok(handle) if !handle.is_null() => match unsafe { Context::of(handle) } {
            // After `cudaDeviceReset` the primary context is still current, and starts again when asked for.
            Err(error) if has_code(&error, driver::CONTEXT_IS_DESTROYED) => {
                Context::primary(driver::context_device().unwrap_or(0))
            }
            found => found,
        },
        Err(exiting) if has_code(&exiting, driver::DEINITIALIZED) => Err(exiting),
        _ => Context::primary(0),
    }
}

impl Cuda {
    /// The back end on a `cudaStream_t` of the calling thread. It takes any memory that a kernel can.
    ///
    /// # Safety
    /// As [`on_raw_stream`](Self::on_raw_stream).
    pub(crate) unsafe fn of_caller(stream: Handle) -> Result<Self> {
        let stream = if stream == LEGACY {
            Handle::default()
        } else {
            stream
        };
        let context = if stream.is_null() || stream == PER_THREAD {
            current_context()?
        } else {
            // SAFETY: the stream is live, and its context outlives the result.
            unsafe { Context::of(returned(|context| driver::stream_context(stream, context))?)? }
        };
        Ok(Self {
            takes_any_memory: true,
            ..Self::in_context(context, stream)
        })
    }

    fn on(&self, stream: Handle) -> Self {
        Self {
            stream,
            home_thread: None,
            ..*self
        }
    }
}

/// Keeps one generator's work in order from stream to stream, within a context.
///
/// By the time that the next stream is known the last may be gone, so an event is left behind each piece
/// of work. The default stream never goes, and gets its event only when it is left.
#[derive(Debug)]
pub(crate) struct StreamOrder {
    default: Cuda,
    event: Handle,
    /// The stream of the latest work, unless its handle may have been given to another stream since.
    latest: Option<(Handle, Option<ThreadId>)>,
}

impl StreamOrder {
    pub fn new(gpu: &Cuda) -> Result<Self> {
        let create = || driver::create_event(UNTIMED_EVENT);
        Ok(Self {
            default: gpu.on(Handle::default()),
            event: gpu.context.enter_relaxed(create)?,
            latest: None,
        })
    }

    pub fn is_in_context_of(&self, gpu: &Cuda) -> bool {
        std::ptr::eq(self.default.context, gpu.context)
    }

    /// The same handle may now name another stream.
    pub fn forget_stream(&mut self) {
        self.latest.take_if(|(stream, _)| !stream.is_null());
    }

    /// Enqueues `work` on `gpu`, which is not being captured, behind all earlier work.
    pub fn run(&mut self, gpu: &Cuda, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.lead_to(gpu)?;
        let result = work();
        if gpu.stream.is_null() {
            return result;
        }
        // SAFETY: the event and the stream are live.
        let record = || unsafe { driver::record_event(self.event, gpu.stream) };
        result.and(gpu.context.enter(record))
    }

    /// Runs `work` on a stream of its own, behind all earlier work, and waits for it. A capture on any other
    /// stream does not notice.
    pub fn run_aside(&mut self, work: impl FnOnce(&Cuda) -> Result<()>) -> Result<()> {
        let context = self.default.context;
        // SAFETY: the stream is live until it is destroyed here.
        context.enter_relaxed(|| unsafe {
            let stream = driver::create_stream(NON_BLOCKING_STREAM)?;
            let aside = self.default.on(stream);
            let result = self.lead_to(&aside).and_then(|()| work(&aside));
            self.forget_stream();
            result.and(aside.wait()).and(driver::destroy_stream(stream))
        })
    }

    /// The default stream, behind all earlier work. It is where the generator's memory can be freed.
    pub fn end(&mut self) -> Cuda {
        let default = self.default.clone();
        if default.context.is_live() {
            // A failure means that the context is broken, and runs nothing more.
            let _ = self.lead_to(&default);
        }
        default
    }

    fn lead_to(&mut self, gpu: &Cuda) -> Result<()> {
        let next = Some((gpu.stream, gpu.home_thread));
        if self.latest == next {
            return Ok(());
        }
        // SAFETY: the event and the streams are live, and the status goes into a local.
        gpu.context.enter(|| unsafe {
            // The default stream must be left alone while a stream that waits for it is being captured.
            // Asking for its status then fails, and harms nothing.
            if let Some((latest, _)) = self.latest
                && latest.is_null()
                && returned(|status| driver::capture_status(latest, status)).is_ok()
            {
                driver::record_event(self.event, latest)?;
            }
            driver::order_after_event(gpu.stream, self.event, 0)
        })?;
        self.latest = next;
        Ok(())
    }
}

impl Drop for StreamOrder {
    fn drop(&mut self) {
        let context = self.default.context;
        if context.is_live() {
            // SAFETY: the event lives as long as its context, and this is its last use.
            let _ = context.enter_relaxed(|| unsafe { driver::destroy_event(self.event) });
        }
    }
}
