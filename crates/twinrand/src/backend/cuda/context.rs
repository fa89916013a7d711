//! A CUDA context, and what is loaded into it once.
//!
//! Both last as long as the process. The driver does not promise that an unload waits for running
//! kernels, and to release a primary context can destroy other libraries' memory in it.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::{Mutex, MutexGuard, PoisonError};

use twinrand_core::plan::Span;

use super::GpuInfo;
use super::deferred::Deferred;
use super::driver::{self, Address, Handle, returned};
use super::pointer::Pointer;
use super::ptx::Source;
use crate::{Error, Result};

/// `CU_STREAM_NON_BLOCKING` in `cuda.h`.
pub(super) const NON_BLOCKING_STREAM: u32 = 1;
/// `CU_STREAM_CAPTURE_MODE_RELAXED`.
const RELAXED_CAPTURE: u32 = 2;

static CONTEXTS: Mutex<Vec<&Context>> = Mutex::new(Vec::new());

#[derive(Debug, Default)]
struct Loaded {
    functions: BTreeMap<&'static str, Handle>,
    /// By the address of their static text.
    #[cfg(feature = "kernel")]
    own_modules: BTreeMap<*const u8, Handle>,
    tables: BTreeMap<&'static str, Span<u8>>,
}

#[derive(Debug)]
pub(super) struct Context {
    pub handle: Handle,
    pub info: GpuInfo,
    /// A byte of the context's memory, and its serial number. Whoever destroys or resets the context
    /// frees the byte, which is how a new context with the same handle is told from this one.
    witness: (Address, u64),
    loaded: Mutex<Loaded>,
    deferred: Mutex<Deferred>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: the same, and all that changes is behind a lock.
unsafe impl Sync for Context {}

/// No invariant here spans a call that can panic, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    /// The device's primary context, which cust, cudarc and the CUDA runtime all share.
    pub fn primary(ordinal: u32) -> Result<&'static Self> {
        driver::start()?;
        GpuInfo::query(ordinal)?;
        let handle = driver::retain_primary(ordinal)?;
        // SAFETY: the reference just taken is never given back, so the context stays live.
        unsafe {
            if driver::current_context()?.is_null() {
                driver::set_context(handle)?;
            }
            Self::of(handle)
        }
    }

    /// As [`primary`](Self::primary), but a thread that has no current context is left with none.
    pub fn primary_aside(ordinal: u32) -> Result<&'static Self> {
        static RETAINED: Mutex<Vec<&Context>> = Mutex::new(Vec::new());

        let mut retained = lock(&RETAINED);
        let is_it = |known: &&&Self| known.info.ordinal == ordinal && known.is_live();
        if let Some(known) = retained.iter().find(is_it) {
            return Ok(known);
        }
        GpuInfo::query(ordinal)?;
        // SAFETY: the ordinal names a device, and the reference to its context is never given back.
        let context = unsafe { Self::of(driver::retain_primary(ordinal)?)? };
        Ok(retained.push_mut(context))
    }

    /// # Safety
    /// `handle` is a live context.
    pub unsafe fn ordinal_of(handle: Handle) -> Result<u32> {
        // SAFETY: `within` asks only for a live context, as this does.
        unsafe { within(handle, driver::context_device) }
    }

    /// # Safety
    /// `handle` is a context, and the result is not used after it has been destroyed.
    pub unsafe fn of(handle: Handle) -> Result<&'static Self> {
        let mut contexts = lock(&CONTEXTS);
        contexts.retain(|context| context.handle != handle || context.is_live());
        if let Some(known) = contexts.iter().find(|context| context.handle == handle) {
            return Ok(known);
        }
        // SAFETY: the caller may use the result, so the context has not been destroyed yet.
        let ordinal = unsafe { Self::ordinal_of(handle)? };
        let mut context = Self {
            handle,
            info: GpuInfo::query(ordinal)?,
            witness: Default::default(),
            loaded: Mutex::default(),
            deferred: Mutex::default(),
        };
        let byte = context.allocate(1)?;
        context.witness = (byte, Pointer::to(byte)?.serial);
        Ok(contexts.push_mut(Box::leak(Box::new(context))))
    }

    /// False once the context has been destroyed or reset, or the driver has shut down.
    pub fn is_live(&self) -> bool {
        let (byte, serial) = self.witness;
        Pointer::to(byte).is_ok_and(|pointer| pointer.serial == serial)
    }

    /// Runs `work` with this context current, whatever the thread had.
    pub fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: whoever made this vouched that the context outlives its uses.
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

    pub fn deferred(&self) -> MutexGuard<'_, Deferred> {
        lock(&self.deferred)
    }

    /// A kernel, compiled by the driver on its first use.
    pub fn function(&self, source: Source) -> Result<Handle> {
        let mut loaded = lock(&self.loaded);
        if let Some(&function) = loaded.functions.get(source.name) {
            return Ok(function);
        }
        let module = self.load(&source.module(self.info.capability.0))?;
        let function = self.find(module, source.name)?;
        loaded.functions.insert(source.name, function);
        Ok(function)
    }

    /// A user's kernel. All of its PTX is compiled on the first use of any.
    #[cfg(feature = "kernel")]
    pub fn own_function(&self, ptx: &'static str, name: &'static str) -> Result<Handle> {
        let mut loaded = lock(&self.loaded);
        let module = match loaded.own_modules.get(&ptx.as_ptr()) {
            Some(&module) => module,
            None => self.load(ptx)?,
        };
        loaded.own_modules.insert(ptx.as_ptr(), module);
        self.find(module, name)
    }

    fn load(&self, ptx: &str) -> Result<Handle> {
        let ptx = CString::new(ptx).expect("PTX has no NUL");
        // SAFETY: the string is terminated, and outlives the call.
        self.enter_relaxed(|| unsafe {
            returned(|module| driver::load_module(module, ptx.as_ptr()))
        })
    }

    /// `module` came from [`load`](Self::load).
    fn find(&self, module: Handle, name: &str) -> Result<Handle> {
        let name = CString::new(name).expect("a symbol has no NUL");
        // SAFETY: no module is ever unloaded. The string is terminated, and outlives the call.
        self.enter_relaxed(|| unsafe {
            returned(|function| driver::function(function, module, name.as_ptr()))
        })
    }

    pub fn allocate(&self, bytes: usize) -> Result<Address> {
        let address = self.enter_relaxed(|| driver::allocate(bytes));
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
        let mut loaded = lock(&self.loaded);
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
            let copied = driver::create_stream(NON_BLOCKING_STREAM).and_then(|stream| {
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
    // SAFETY: a live context can be made current, and the pop undoes the push.
    unsafe {
        if driver::current_context()? == context {
            return work();
        }
        driver::push_context(context)?;
        let result = work();
        returned(|popped| driver::pop_context(popped)).and(result)
    }
}
