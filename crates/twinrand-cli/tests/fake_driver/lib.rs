//! Just enough of the CUDA driver to reach the fault that `FAULT` names.

fn either(fault: &str, faulty: u32, sound: u32) -> u32 {
    if std::env::var("FAULT").is_ok_and(|name| name == fault) { faulty } else { sound }
}

/// Each call stores an optional value through its first argument, and returns a status.
macro_rules! calls {
    ($($name:ident($($out:ident: $type:ty = $value:expr $(, $extra:ident)?)?) -> $status:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($out: &mut $type $(, $extra: u32)?)?) -> u32 {
            $(*$out = $value;)?
            $status
        }
    )*};
}

calls! {
    cuInit() -> either("no_gpu", 100, 0);
    cuGetErrorName() -> 1;
    cuDriverGetVersion(version: u32 = either("old_driver", 10_020, 13_000)) -> 0;
    cuDeviceGetCount(count: u32 = 2) -> 0;
    cuDeviceGetAttribute(value: u32 = if which == 75 { either("old_gpu", 6, 9) } else { 0 }, which) -> 0;
    cuDeviceGetName() -> 0;
    cuDevicePrimaryCtxRetain(context: usize = 8) -> 0;
    cuCtxGetDevice(device: u32 = 0) -> 0;
    cuCtxGetCurrent(context: usize = 8) -> 0;
    cuThreadExchangeStreamCaptureMode() -> 0;
    cuStreamIsCapturing(status: u32 = 0) -> 0;
    cuMemsetD8Async() -> 0;
    cuMemFree_v2() -> 0;
    cuStreamSynchronize() -> 0;
    cuModuleLoadData() -> 12_345;
}

/// The back end's own first byte is always granted.
#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: &mut usize, bytes: usize) -> u32 {
    *address = 256;
    if bytes > 1 { either("no_memory", 2, 0) } else { 0 }
}

/// It stores the low half of each value; the caller has zeroed the rest.
#[unsafe(no_mangle)]
extern "C" fn cuPointerGetAttributes(_count: u32, which: &[u32; 6], values: &mut [&mut u32; 6]) -> u32 {
    for (which, value) in which.iter().zip(values) {
        **value = match which {
            1 => either("other_gpu", 16, either("other_context", 16, 8)),
            9 => either("other_gpu", 1, 0),
            11 => 256,
            12 => either("short_allocation", 8, 1 << 30),
            _ => 1,
        };
    }
    0
}
