//! The driver calls that the back end makes. No other file knows how they are reached: through cust's
//! bindings with the feature `cuda`, or else looked up at run time with `cuda-dynamic`.
//!
//! cust declares the status as a Rust enum from CUDA 11. A newer driver returns codes that the enum
//! lacks, and to hold one is undefined behaviour. So each function is called through a pointer whose
//! status is a plain integer.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use crate::{Error, Result};

/// Whether this build can reach a driver at all.
pub const IS_BUILT: bool = cfg!(any(feature = "cuda", feature = "cuda-dynamic"));

pub type Handle = *mut c_void;
pub type Address = *mut u8;

// Values of `CUresult` in `cuda.h`, less the prefix `CUDA_ERROR_`.
pub const OUT_OF_MEMORY: u32 = 2;
pub const DEINITIALIZED: u32 = 4;
pub const CONTEXT_IS_DESTROYED: u32 = 709;

/// The address of one of the driver's functions, or why there is none.
macro_rules! address_of {
    ($symbol:ident) => {
        cfg_select! {
            feature = "cuda" => Ok::<_, Error>(cust::sys::$symbol as *const ()),
            all(feature = "cuda-dynamic", any(unix, windows)) => ({
                static FOUND: OnceLock<Result<unsafe extern "C" fn()>> = OnceLock::new();
                let found = FOUND.get_or_init(|| look_up(stringify!($symbol))).clone();
                found.map(|function| function as *const ())
            }),
            _ => Err::<*const (), _>(Error::NoGpu {
                reason: "this build has no GPU back end: build twinrand with `--features cuda-dynamic` \
                    or `--features cuda`".into(),
            }),
        }
    };
}

#[cfg(all(not(feature = "cuda"), feature = "cuda-dynamic", any(unix, windows)))]
fn look_up(symbol: &str) -> Result<unsafe extern "C" fn()> {
    const FILE: &str = if cfg!(windows) {
        "nvcuda.dll"
    } else {
        "libcuda.so.1"
    };
    static DRIVER: OnceLock<Result<libloading::Library>> = OnceLock::new();

    // The loader's own words, which name the file, are the error's source.
    let missing = |error: libloading::Error| Error::NoGpu {
        reason: format!(
            "no NVIDIA driver: {}",
            std::error::Error::source(&error).unwrap_or(&error)
        ),
    };
    // SAFETY: the driver's initialisers are safe to run, and it is never unloaded.
    let driver = DRIVER.get_or_init(|| unsafe { libloading::Library::new(FILE) }.map_err(missing));
    // SAFETY: the symbol is a function, which is given its real type before it is called.
    let function = unsafe { driver.as_ref().map_err(Error::clone)?.get(symbol) };
    function.map(|function| *function).map_err(missing)
}

macro_rules! bindings {
    (safe $(fn $name:ident = $symbol:ident($($argument:ident: $type:ty),*) -> $out:ty;)*) => {$(
        pub fn $name($($argument: $type),*) -> Result<$out> {
            bindings! { fn call = $symbol(out: *mut $out $(, $argument: $type)*); }
            // SAFETY: the only pointer is to a local of the right type. The driver checks the numbers.
            returned(|out| unsafe { call(out $(, $argument)*) })
        }
    )*};
    ($(fn $name:ident = $symbol:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn $name($($argument: $type),*) -> Result<()> {
            type Function = unsafe extern "C" fn($($type),*) -> u32;
            let address = address_of!($symbol)?;
            // SAFETY: the C function has this signature, and its conditions on the arguments are this function's.
            let code = unsafe { std::mem::transmute::<*const (), Function>(address)($($argument),*) };
            if code == 0 { Ok(()) } else { Err(failure(stringify!($symbol), code)) }
        }
    )*};
}

// These take numbers, and store one result through their first argument.
bindings! {
    safe
    fn version = cuDriverGetVersion() -> u32;
    fn device_count = cuDeviceGetCount() -> u32;
    fn device_attribute = cuDeviceGetAttribute(attribute: u32, device: u32) -> u32;
    fn retain_primary = cuDevicePrimaryCtxRetain(device: u32) -> Handle;
    fn current_context = cuCtxGetCurrent() -> Handle;
    fn context_device = cuCtxGetDevice() -> u32;
    fn create_stream = cuStreamCreate(flags: u32) -> Handle;
    fn create_event = cuEventCreate(flags: u32) -> Handle;
    fn allocate = cuMemAlloc_v2(bytes: usize) -> Address;
}

bindings! {
    fn init = cuInit(flags: u32);
    fn entry_point = cuGetProcAddress(name: *const c_char, function: *mut Handle, version: u32, flags: u64);
    fn device_name = cuDeviceGetName(name: *mut c_char, capacity: i32, device: u32);

    fn set_context = cuCtxSetCurrent(context: Handle);
    fn push_context = cuCtxPushCurrent_v2(context: Handle);
    fn pop_context = cuCtxPopCurrent_v2(context: *mut Handle);

    fn destroy_stream = cuStreamDestroy_v2(stream: Handle);
    fn stream_wait = cuStreamSynchronize(stream: Handle);
    fn stream_context = cuStreamGetCtx(stream: Handle, context: *mut Handle);
    fn capture_status = cuStreamIsCapturing(stream: Handle, status: *mut u32);
    fn exchange_capture_mode = cuThreadExchangeStreamCaptureMode(mode: *mut u32);

    fn destroy_event = cuEventDestroy_v2(event: Handle);
    fn record_event = cuEventRecord(event: Handle, stream: Handle);
    fn query_event = cuEventQuery(event: Handle);
    fn order_after_event = cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32);

    fn free = cuMemFree_v2(address: Address);
    fn pointer_attributes = cuPointerGetAttributes(count: u32, which: *const u32, values: *const *mut c_void, address: Address);
    fn write = cuMemcpyHtoDAsync_v2(to: Address, from: *const u8, bytes: usize, stream: Handle);
    fn read = cuMemcpyDtoHAsync_v2(to: *mut u8, from: Address, bytes: usize, stream: Handle);
    fn copy = cuMemcpyDtoDAsync_v2(to: Address, from: Address, bytes: usize, stream: Handle);
    fn set_bytes = cuMemsetD8Async(to: Address, value: u8, bytes: usize, stream: Handle);

    fn load_module = cuModuleLoadData(module: *mut Handle, ptx: *const c_char);
    fn function = cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    fn launch = cuLaunchKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32,
        block_z: u32, shared_bytes: u32, stream: Handle, arguments: *mut *const c_void, extra: Handle
    );
}

/// The value that `call` stores through its argument.
pub fn returned<T: Default>(call: impl FnOnce(*mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&raw mut value).map(|()| value)
}

/// Green contexts came with CUDA 12.4, so only the driver itself can say whether it has this call.
///
/// # Safety
/// `stream` is live.
pub unsafe fn is_of_green_context(stream: Handle) -> bool {
    type Function = unsafe extern "C" fn(Handle, *mut Handle) -> u32;
    static FOUND: OnceLock<Option<Function>> = OnceLock::new();

    // SAFETY: the name is terminated, and what is stored is null or a function of this signature.
    let found = FOUND.get_or_init(|| unsafe {
        let address = returned(|it| entry_point(c"cuStreamGetGreenCtx".as_ptr(), it, 12040, 0));
        std::mem::transmute::<Handle, Option<Function>>(address.unwrap_or_default())
    });
    let mut green = Handle::default();
    // SAFETY: the stream is live, and the call stores into a local.
    found.is_some_and(|function| unsafe { function(stream, &raw mut green) } == 0)
        && !green.is_null()
}

/// The process that started the driver.
static STARTED_IN: OnceLock<u32> = OnceLock::new();

/// Starts the driver, unless that has been done.
pub fn start() -> Result<()> {
    // SAFETY: it takes no memory.
    match unsafe { init(0) } {
        Err(error @ Error::Driver { .. }) => Err(Error::NoGpu {
            reason: error.to_string(),
        }),
        Err(other) => Err(other),
        Ok(()) => {
            STARTED_IN.get_or_init(std::process::id);
            refuse_child()
        }
    }
}

/// The driver's threads and mappings do not survive a `fork`.
fn refuse_child() -> Result<()> {
    match STARTED_IN.get() {
        Some(&parent) if parent != std::process::id() => Err(Error::Forked),
        _ => Ok(()),
    }
}

#[cold]
fn failure(call: &'static str, code: u32) -> Error {
    type Function = unsafe extern "C" fn(u32, *mut *const c_char) -> u32;
    if let Err(forked) = refuse_child() {
        return forked;
    }
    let mut text = std::ptr::null();
    // SAFETY: the C function's signature is this one, and it stores a static string or nothing.
    let name = unsafe {
        if let Ok(address) = address_of!(cuGetErrorName) {
            std::mem::transmute::<*const (), Function>(address)(code, &raw mut text);
        }
        CStr::from_ptr(if text.is_null() {
            c"an unnamed error".as_ptr()
        } else {
            text
        })
    };
    Error::Driver {
        call,
        code,
        name: name.to_string_lossy().into_owned(),
    }
}
