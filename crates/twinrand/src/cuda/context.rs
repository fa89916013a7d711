//! A CUDA context, and what is loaded into it once.

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::sync::{Mutex, MutexGuard, PoisonError};

use twinrand_core::plan::Span;

use super::driver::{self, Address, Handle, returned};
use super::ptx::Source;
use crate::{Error, Result};

/// The first CUDA with every call that the back end makes and the PTX version that it loads.
const OLDEST_DRIVER: u32 = 11_000;

const SM_COUNT: u32 = 16;
const THREADS_PER_SM: u32 = 39;
const CAPABILITY: [u32; 2] = [75, 76];
const NON_BLOCKING_STREAM: u32 = 1;
const RELAXED_CAPTURE: u32 = 2;

/// What the driver says about a GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuInfo {
    /// The number that [`Cuda::new`](super::Cuda::new) takes.
    pub ordinal: u32,
    /// The product name.
    pub name: String,
    /// The compute capability, major and minor.
    pub capability: (u32, u32),
    /// The number of multiprocessors.
    pub sm_count: u32,
    /// The most threads that a multiprocessor holds.
    pub threads_per_sm: u32,
    /// The newest CUDA that the driver supports: 13000 is 13.0.
    pub driver_version: u32,
}

impl GpuInfo {
    /// Starts the driver and describes a GPU, if the back end can run on it.
    fn query(ordinal: u32) -> Result<Self> {
        // SAFETY: each call stores into a local of the type and size that it is told.
        unsafe {
            driver::init(0).map_err(|error| match error {
                Error::Driver { .. } => Error::NoGpu {
                    reason: error.to_string(),
                },
                other => other,
            })?;
            let driver_version = returned(|value| driver::version(value))?;
            if driver_version < OLDEST_DRIVER {
                return Err(Error::DriverTooOld {
                    found: driver_version,
                    needed: OLDEST_DRIVER,
                });
            }
            let count = returned(|value| driver::device_count(value))?;
            if ordinal >= count {
                return Err(Error::NoSuchGpu { ordinal, count });
            }
            let attribute =
                |which| returned(|value| driver::device_attribute(value, which, ordinal));
            let (major, minor) = (attribute(CAPABILITY[0])?, attribute(CAPABILITY[1])?);
            if major < 7 {
                return Err(Error::GpuTooOld { major, minor });
            }
            let mut name = [0; 256];
            driver::device_name(name.as_mut_ptr(), 255, ordinal)?;
            Ok(Self {
                ordinal,
                name: CStr::from_ptr(name.as_ptr()).to_string_lossy().into_owned(),
                capability: (major, minor),
                sm_count: attribute(SM_COUNT)?,
                threads_per_sm: attribute(THREADS_PER_SM)?,
                driver_version,
            })
        }
    }
}

#[derive(Debug, Default)]
struct Loaded {
    modules: Vec<Handle>,
    functions: HashMap<&'static str, Handle>,
    tables: HashMap<&'static str, Span<u8>>,
}

#[derive(Debug)]
pub(super) struct Context {
    pub handle: Handle,
    pub info: GpuInfo,
    /// Whether this holds a reference to the device's primary context.
    retained: bool,
    loaded: Mutex<Loaded>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    /// The device's primary context, which cust, cudarc and the CUDA runtime all share.
    pub fn primary(ordinal: u32) -> Result<Self> {
        let info = GpuInfo::query(ordinal)?;
        // SAFETY: the ordinal names a device, and `drop` gives the reference back.
        unsafe {
            let handle = returned(|context| driver::retain_primary(context, ordinal))?;
            let context = Self {
                handle,
                info,
                retained: true,
                loaded: Mutex::default(),
            };
            if returned(|current| driver::current_context(current))?.is_null() {
                driver::set_context(handle)?;
            }
            Ok(context)
        }
    }

    /// # Safety
    /// `handle` is a context that outlives the result.
    pub unsafe fn borrowed(handle: Handle) -> Result<Self> {
        // SAFETY: the caller's promise.
        let ordinal =
            unsafe { within(handle, || returned(|device| driver::context_device(device)))? };
        Ok(Self {
            handle,
            info: GpuInfo::query(ordinal)?,
            retained: false,
            loaded: Mutex::default(),
        })
    }

    /// Runs `work` with this context current, whatever the thread had.
    pub fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context lives as long as `self`.
        unsafe { within(self.handle, work) }
    }

    /// As [`enter`](Self::enter), for calls that would otherwise fail during a graph capture on any
    /// thread, and spoil it: loading, allocating, freeing and waiting.
    pub fn enter_relaxed<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut mode = RELAXED_CAPTURE;
        // SAFETY: the calls only swap a local with the thread's mode, and back.
        self.enter(|| unsafe {
            driver::exchange_capture_mode(&raw mut mode)?;
            let result = work();
            driver::exchange_capture_mode(&raw mut mode).and(result)
        })
    }

    fn loaded(&self) -> MutexGuard<'_, Loaded> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A kernel, compiled by the driver on its first use.
    pub fn function(&self, source: Source) -> Result<Handle> {
        let mut loaded = self.loaded();
        if let Some(&function) = loaded.functions.get(source.name) {
            return Ok(function);
        }
        let text = |text| CString::new(text).expect("PTX has no NUL");
        let (ptx, name) = (
            text(source.module(self.info.capability.0)),
            text(source.name.into()),
        );
        // SAFETY: both strings are terminated, and outlive the calls.
        let function = self.enter_relaxed(|| unsafe {
            let module = returned(|module| driver::load_module(module, ptx.as_ptr()))?;
            loaded.modules.push(module);
            returned(|function| driver::function(function, module, name.as_ptr()))
        })?;
        loaded.functions.insert(source.name, function);
        Ok(function)
    }

    pub fn allocate(&self, bytes: usize) -> Result<Address> {
        // SAFETY: the call stores into a local.
        let address =
            self.enter_relaxed(|| returned(|address| unsafe { driver::allocate(address, bytes) }));
        address.map_err(|error| match error {
            Error::Driver {
                code: driver::OUT_OF_MEMORY,
                ..
            } => Error::OutOfMemory { bytes },
            other => other,
        })
    }

    /// A constant table, made and uploaded on its first use. `name` also fixes its type.
    pub fn table<T: Copy>(
        &self,
        name: &'static str,
        make: impl FnOnce() -> Vec<T>,
    ) -> Result<Span<T>> {
        let typed = |table: Span<u8>| Span {
            start: table.start.cast(),
            len: table.len,
        };
        let mut loaded = self.loaded();
        if let Some(&table) = loaded.tables.get(name) {
            return Ok(typed(table));
        }
        let values = make();
        let bytes = size_of_val(values.as_slice());
        let table = Span {
            start: self.allocate(bytes)?,
            len: values.len() as u64,
        };
        // A stream of its own: the table is ready for every stream, and no user's work is waited for.
        // SAFETY: the copy fills the new allocation from `values`, which outlives the wait.
        self.enter_relaxed(|| unsafe {
            let copied = returned(|stream| driver::create_stream(stream, NON_BLOCKING_STREAM))
                .and_then(|stream| {
                    let copied = driver::write(table.start, values.as_ptr().cast(), bytes, stream);
                    copied
                        .and(driver::stream_wait(stream))
                        .and(driver::destroy_stream(stream))
                });
            copied.inspect_err(|_| drop(driver::free(table.start)))
        })?;
        loaded.tables.insert(name, table);
        Ok(typed(table))
    }
}

/// # Safety
/// `context` is live.
unsafe fn within<T>(context: Handle, work: impl FnOnce() -> Result<T>) -> Result<T> {
    // SAFETY: the caller's promise; the pop undoes the push.
    unsafe {
        if returned(|current| driver::current_context(current))? == context {
            return work();
        }
        driver::push_context(context)?;
        let result = work();
        returned(|popped| driver::pop_context(popped)).and(result)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let Loaded {
            modules, tables, ..
        } = std::mem::take(&mut *self.loaded());
        // A failure here means that the context is gone already, and its memory with it.
        // SAFETY: these handles are this context's own, and a free and an unload each wait for running
        // kernels. `cuCtxSynchronize` would spoil a graph capture on any thread, whatever the mode.
        unsafe {
            if !modules.is_empty() || !tables.is_empty() {
                let _ = self.enter_relaxed(|| {
                    tables
                        .values()
                        .try_for_each(|table| driver::free(table.start))?;
                    modules
                        .iter()
                        .try_for_each(|&module| driver::unload_module(module))
                });
            }
            if self.retained {
                let _ = driver::release_primary(self.info.ordinal);
            }
        }
    }
}
