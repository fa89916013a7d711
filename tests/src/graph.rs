//! CUDA streams and graphs, straight from the driver.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;

use libloading::Library;
use twinrand::Cuda;

type Handle = *mut c_void;

/// Calls a driver function, whose signature the arguments spell out, and insists that it succeeds.
macro_rules! driver {
    ($library:expr, $name:literal($($argument:expr => $type:ty),*)) => {{
        let function = $library.get::<unsafe extern "C" fn($($type),*) -> u32>($name).unwrap();
        assert_eq!(function($($argument),*), 0, $name);
    }};
}

/// A stream that can be captured. It lives as long as the process, so it outlives every back end on it.
pub struct Stream {
    driver: Library,
    handle: Handle,
    backend: Cuda,
}

pub struct Graph<'a> {
    stream: &'a Stream,
    handle: Handle,
}

impl Stream {
    pub fn new(gpu: &Cuda) -> Self {
        // A blocking stream's capture would forbid any use of the default stream meanwhile.
        const NON_BLOCKING: u32 = 1;
        // It makes the context current on this thread.
        let gpu = Cuda::new(gpu.info().ordinal).unwrap();
        let mut handle = null_mut();
        // SAFETY: the driver's own signature, and the stream is never destroyed.
        unsafe {
            let driver = Library::new("libcuda.so.1").unwrap();
            driver!(driver, "cuStreamCreate"(&raw mut handle => *mut Handle, NON_BLOCKING => u32));
            let backend = gpu.on_raw_stream(handle).unwrap();
            Self {
                driver,
                handle,
                backend,
            }
        }
    }

    pub fn backend(&self) -> Cuda {
        self.backend.clone()
    }

    /// The graph of what `work` enqueues. The mode is the strictest, which calls that cust and cuRAND make
    /// on other threads would spoil, so the test must be `alone_on_gpu`.
    pub fn capture(&self, work: impl FnOnce()) -> Graph<'_> {
        const GLOBAL: u32 = 0;
        let (mut graph, mut handle) = (null_mut(), null_mut());
        // SAFETY: the driver's own signatures, on a live stream.
        unsafe {
            driver!(self.driver, "cuStreamBeginCapture_v2"(self.handle => Handle, GLOBAL => u32));
            // A capture that a failure left open would fail every later test.
            let outcome = catch_unwind(AssertUnwindSafe(work));
            driver!(self.driver, "cuStreamEndCapture"(self.handle => Handle, &raw mut graph => *mut Handle));
            outcome.unwrap_or_else(|panic| resume_unwind(panic));
            driver!(self.driver, "cuGraphInstantiateWithFlags"(&raw mut handle => *mut Handle, graph => Handle, 0 => u64));
        }
        Graph {
            stream: self,
            handle,
        }
    }
}

impl Graph<'_> {
    /// Enqueues a replay. The memory that was captured must still be allocated.
    pub fn launch(&self) {
        // SAFETY: the driver's own signature, on a live graph and stream.
        unsafe {
            driver!(self.stream.driver, "cuGraphLaunch"(self.handle => Handle, self.stream.handle => Handle));
        }
    }
}
