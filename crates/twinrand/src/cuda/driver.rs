//! The driver calls that the back end makes, through cust's bindings.
//!
//! cust declares the status as a Rust enum from CUDA 11. A newer driver returns codes that the enum
//! lacks, and to hold one is undefined behaviour. So each binding is called through a pointer whose
//! status is a plain integer. Without the `cuda` feature each call is an error.

use std::ffi::{c_char, c_void};

use crate::{Error, Result};

pub type Handle = *mut c_void;
pub type Address = *mut u8;

pub const INVALID_VALUE: u32 = 1;
pub const OUT_OF_MEMORY: u32 = 2;

macro_rules! bindings {
    ($(fn $name:ident = $symbol:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[cfg(feature = "cuda")]
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn $name($($argument: $type),*) -> Result<()> {
            type Call = unsafe extern "C" fn($($type),*) -> u32;
            // SAFETY: the C function's signature is this one; the caller vouches for the arguments.
            let code = unsafe {
                std::mem::transmute::<*const (), Call>(cust::sys::$symbol as *const ())($($argument),*)
            };
            if code == 0 { Ok(()) } else { Err(failure(stringify!($symbol), code)) }
        }

        #[cfg(not(feature = "cuda"))]
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn $name($(_: $type),*) -> Result<()> {
            Err(Error::CudaNotBuilt)
        }
    )*};
}

bindings! {
    fn init = cuInit(flags: u32);
    fn version = cuDriverGetVersion(version: *mut u32);
    fn device_count = cuDeviceGetCount(count: *mut u32);
    fn device_name = cuDeviceGetName(name: *mut c_char, capacity: i32, device: u32);
    fn device_attribute = cuDeviceGetAttribute(value: *mut u32, attribute: u32, device: u32);

    fn retain_primary = cuDevicePrimaryCtxRetain(context: *mut Handle, device: u32);
    fn release_primary = cuDevicePrimaryCtxRelease_v2(device: u32);
    fn current_context = cuCtxGetCurrent(context: *mut Handle);
    fn set_context = cuCtxSetCurrent(context: Handle);
    fn push_context = cuCtxPushCurrent_v2(context: Handle);
    fn pop_context = cuCtxPopCurrent_v2(context: *mut Handle);
    fn context_device = cuCtxGetDevice(device: *mut u32);

    fn create_stream = cuStreamCreate(stream: *mut Handle, flags: u32);
    fn destroy_stream = cuStreamDestroy_v2(stream: Handle);
    fn stream_wait = cuStreamSynchronize(stream: Handle);
    fn stream_context = cuStreamGetCtx(stream: Handle, context: *mut Handle);
    fn capture_status = cuStreamIsCapturing(stream: Handle, status: *mut u32);
    fn exchange_capture_mode = cuThreadExchangeStreamCaptureMode(mode: *mut u32);

    fn allocate = cuMemAlloc_v2(address: *mut Address, bytes: usize);
    fn free = cuMemFree_v2(address: Address);
    fn pointer_attribute = cuPointerGetAttribute(value: *mut c_void, attribute: u32, address: Address);
    fn write = cuMemcpyHtoDAsync_v2(to: Address, from: *const u8, bytes: usize, stream: Handle);
    fn read = cuMemcpyDtoHAsync_v2(to: *mut u8, from: Address, bytes: usize, stream: Handle);
    fn set_bytes = cuMemsetD8Async(to: Address, value: u8, bytes: usize, stream: Handle);

    fn load_module = cuModuleLoadData(module: *mut Handle, ptx: *const c_char);
    fn unload_module = cuModuleUnload(module: Handle);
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

#[cfg(feature = "cuda")]
#[cold]
fn failure(call: &'static str, code: u32) -> Error {
    type Call = unsafe extern "C" fn(u32, *mut *const c_char) -> u32;
    let mut text = std::ptr::null();
    // SAFETY: the C function's signature is this one, and it stores a static string or nothing.
    let name = unsafe {
        std::mem::transmute::<*const (), Call>(cust::sys::cuGetErrorName as *const ())(
            code,
            &raw mut text,
        );
        if text.is_null() {
            c"an unnamed error"
        } else {
            std::ffi::CStr::from_ptr(text)
        }
    };
    Error::Driver {
        call,
        code,
        name: name.to_string_lossy().into_owned(),
    }
}
