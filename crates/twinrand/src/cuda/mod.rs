//! The GPU back end.

#[macro_use]
mod ptx;
mod kernels;

mod context;
mod cutlass;
mod driver;
mod grid;
#[cfg(feature = "cuda")]
mod interop;
mod lanes;
mod launch;
mod philox;
mod sobol;
mod sort;
mod transfer;
mod twister;

use std::ffi::c_void;
use std::sync::Arc;

use context::Context;
pub use context::GpuInfo;
use driver::{Handle, returned};
pub(crate) use launch::RunOnGpu;
pub(crate) use ptx::{Kernel, Source};

use crate::Result;

/// The GPU back end: a context, and a stream to enqueue on.
///
/// A fill returns as soon as it is enqueued. [`Cuda::new`] enqueues on the default stream, where
/// cust's safe copies and frees are ordered after it, as they are after its own `set_8`. Before a
/// `drop_async` on a non-blocking stream, or a copy in another context, call
/// [`synchronize`](crate::Backend::synchronize).
///
/// Clones share their loaded kernels, so make one and clone it. Dropping the last clone waits for
/// the GPU.
///
/// ```no_run
/// use twinrand::{Backend, Cuda, curand};
///
/// let gpu = Cuda::new(0)?;
/// let mut out = gpu.zeros::<f32>(1 << 28)?; // or a cust DeviceBuffer
/// curand::Generator::philox(gpu.clone(), 1234).normal(&mut out, 0.0, 1.0)?;
/// let values = gpu.download(&out)?;
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cuda {
    context: Arc<Context>,
    stream: Handle,
}

// SAFETY: a stream may be used from any thread.
unsafe impl Send for Cuda {}
// SAFETY: as above.
unsafe impl Sync for Cuda {}

impl Cuda {
    /// GPU number `ordinal`, in its primary context: the one that cust, cudarc and the CUDA runtime
    /// use. If the calling thread has no context yet, this one becomes current.
    ///
    /// # Errors
    /// If the `cuda` feature is off, there is no such GPU, or it or its driver is too old.
    pub fn new(ordinal: u32) -> Result<Self> {
        Ok(Self {
            context: Arc::new(Context::primary(ordinal)?),
            stream: std::ptr::null_mut(),
        })
    }

    /// The back end on someone else's `CUstream`, in the context that the stream belongs to. A null
    /// stream is the default stream of the calling thread's context.
    ///
    /// # Errors
    /// If the driver does not know the stream.
    ///
    /// # Safety
    /// The stream and its context outlive the result, its clones, and the generators and buffers made
    /// with them. Nothing orders a fill against other streams: until it has finished, the memory that
    /// it uses must not be freed, nor used from the host or from another stream.
    pub unsafe fn on_raw_stream(&self, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let handle = returned(|context| driver::stream_context(stream, context))?;
            let shared = handle == self.context.handle;
            let context = if shared {
                self.context.clone()
            } else {
                Arc::new(Context::borrowed(handle)?)
            };
            Ok(Self { context, stream })
        }
    }

    /// What the driver says about the GPU.
    pub fn info(&self) -> &GpuInfo {
        &self.context.info
    }

    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.context
            .enter_relaxed(|| unsafe { driver::stream_wait(self.stream) })
    }

    pub(crate) fn is_capturing(&self) -> Result<bool> {
        // The default stream cannot be captured.
        if self.stream.is_null() {
            return Ok(false);
        }
        // SAFETY: the stream is live, and the call stores into a local.
        let status = || returned(|status| unsafe { driver::capture_status(self.stream, status) });
        Ok(self.context.enter(status)? != 0)
    }
}
