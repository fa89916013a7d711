//! The GPU back end.

#[macro_use]
mod ptx;
mod kernels;

mod caller;
mod context;
mod deferred;
mod driver;
mod foreign;
mod grid;
mod host_only;
mod info;
mod lanes;
mod launch;
mod owner;
mod philox;
mod pointer;
mod race;
mod rocrand;
mod round_robin;
mod sample;
mod sequence;
mod sobol;
mod sort;
pub(crate) mod stream;
mod transfer;
mod twister;

use std::ffi::c_void;
use std::thread::{self, ThreadId};

pub(crate) use caller::StreamOrder;
use context::Context;
use driver::{Handle, returned};
pub use info::GpuInfo;
pub(crate) use launch::RunOnGpu;
pub(crate) use owner::{Handback, Owner};
pub(crate) use ptx::{Kernel, Source};
pub(crate) use sequence::Cut;

use crate::Result;

/// The GPU back end: a context, and a stream to enqueue on.
///
/// A fill returns as soon as it is enqueued. [`Cuda::new`] enqueues on the default stream, where
/// cust's safe copies and frees are ordered after it, as they are after its own `set_8`. Before a
/// `drop_async` on a non-blocking stream, or a copy in another context, call
/// [`synchronize`](crate::Backend::synchronize).
///
/// cudarc's slices need no such care: a fill runs in order with all of cudarc's streams that use them.
///
/// It is cheap to make and to clone: a context and the kernels loaded into it are kept until the process
/// ends.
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
    context: &'static Context,
    stream: Handle,
    /// Whose stream it is, if the handle is `CU_STREAM_PER_THREAD`.
    home_thread: Option<ThreadId>,
    /// Whether the user answers for whose memory a fill writes, and for its extent, as with cuRAND.
    takes_any_memory: bool,
}

// SAFETY: a stream may be used from any thread, and `stream()` sees to the handle that may not.
unsafe impl Send for Cuda {}
// SAFETY: as above.
unsafe impl Sync for Cuda {}

impl Cuda {
    /// GPU number `ordinal`, in its primary context: the one that cust, cudarc and the CUDA runtime
    /// use. If the calling thread has no context yet, this one becomes current.
    ///
    /// # Errors
    /// If the build has neither `cuda` nor `cuda-dynamic`, if there is no driver or no such GPU, if either
    /// is too old, or if this process was forked from one that had started the driver.
    pub fn new(ordinal: u32) -> Result<Self> {
        Ok(Self::in_context(
            Context::primary(ordinal)?,
            Handle::default(),
        ))
    }

    /// `stream` belongs to `context`, and both outlive the result. The module's safe methods rest on that.
    fn in_context(context: &'static Context, stream: Handle) -> Self {
        Self {
            context,
            stream,
            home_thread: (stream == stream::PER_THREAD).then(|| thread::current().id()),
            takes_any_memory: false,
        }
    }

    /// The back end on someone else's `CUstream`, in the context that the stream belongs to. A null
    /// stream is the default stream of the calling thread's context. `CU_STREAM_PER_THREAD` is the calling
    /// thread's stream; on other threads the result uses the default stream, which is in order with it.
    ///
    /// # Errors
    /// If the driver does not know the stream.
    ///
    /// # Safety
    /// The stream and its context outlive the result, its clones, and the generators and buffers made
    /// with them. Nothing orders a fill against other streams: until it has finished, the memory that
    /// it uses must not be freed, nor used from the host or from another stream. cudarc's slices
    /// are the exception, since they know their streams.
    #[doc(alias = "curandSetStream")]
    pub unsafe fn on_raw_stream(&self, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the stream is live, and its context outlives the result.
        let context =
            unsafe { Context::of(returned(|context| driver::stream_context(stream, context))?)? };
        Ok(Self::in_context(context, stream))
    }

    /// What the driver says about the GPU.
    pub fn info(&self) -> &GpuInfo {
        &self.context.info
    }
}
