//! A stand-in for `libcuda.so.1` that runs our kernels on the CPU, so that the suite's GPU tests need no GPU.
//!
//! It has the calls that the back end makes, and describes an H100, so the launch shapes are that card's. All work
//! is done before its call returns. The name of each kernel that runs is appended to the file `TWINRAND_LAUNCHED`.

mod jumps;

use std::alloc::{Layout, alloc, dealloc};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{env, fs, slice};

use twinrand_kernel::cpu::{Entry, Shape};

pub struct Listed(pub Entry);

inventory::collect!(Listed);

// Values of `CUresult` in `cuda.h`.
const SUCCESS: u32 = 0;
const INVALID_VALUE: u32 = 1;
const OUT_OF_MEMORY: u32 = 2;
const NOT_FOUND: u32 = 500;
const LAUNCH_FAILED: u32 = 719;

/// The one context, and every stream, event and module.
const HANDLE: usize = 8;

/// Each call succeeds, and may store a value through one of its arguments.
macro_rules! trivial_calls {
    ($($name:ident($($(_: $unused:ty,)* $out:ident: $type:ty = $value:expr)?);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($(_: $unused,)* $out: &mut $type)?) -> u32 {
            $(*$out = $value;)?
            SUCCESS
        }
    )*};
}

trivial_calls! {
    cuInit();
    cuGetErrorName();
    cuDriverGetVersion(version: u32 = 13_000);
    cuDeviceGetCount(count: u32 = 1);
    cuDeviceGetName(name: [u8; 22] = *b"NVIDIA H100 80GB HBM3\0");
    cuDevicePrimaryCtxRetain(context: usize = HANDLE);
    cuCtxGetCurrent(context: usize = HANDLE);
    cuCtxGetDevice(device: u32 = 0);
    cuThreadExchangeStreamCaptureMode();
    cuStreamCreate(stream: usize = HANDLE);
    cuStreamIsCapturing(_: usize, status: u32 = 0);
    cuStreamWaitEvent();
    cuStreamSynchronize();
    cuStreamDestroy_v2();
    cuEventCreate(event: usize = HANDLE);
    cuEventRecord();
    cuEventQuery();
    cuEventDestroy_v2();
    cuModuleLoadData(module: usize = HANDLE);
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: &mut u32, attribute: u32) -> u32 {
    // The multiprocessors, the threads of each, and the major compute capability.
    let known = [(16, 132), (39, 2048), (75, 9)];
    *value = known
        .iter()
        .find(|it| it.0 == attribute)
        .map_or(0, |it| it.1);
    SUCCESS
}

/// What new memory holds, and the bytes on either side of it.
const UNSET: u8 = 0xCD;
const GUARD_BYTES: usize = 256;

#[derive(Clone, Copy)]
struct Allocation {
    start: usize,
    bytes: usize,
    serial: u64,
}

impl Allocation {
    fn layout(bytes: usize) -> Option<Layout> {
        Layout::from_size_align(bytes.checked_add(2 * GUARD_BYTES)?, GUARD_BYTES).ok()
    }
}

static ALLOCATIONS: Mutex<BTreeMap<usize, Allocation>> = Mutex::new(BTreeMap::new());

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: &mut usize, bytes: usize) -> u32 {
    static SERIAL: AtomicU64 = AtomicU64::new(1);

    let Some(layout) = Allocation::layout(bytes) else {
        return OUT_OF_MEMORY;
    };
    // SAFETY: the size is not zero, and only the new bytes are set.
    unsafe {
        let memory = alloc(layout);
        if memory.is_null() {
            return OUT_OF_MEMORY;
        }
        memory.write_bytes(UNSET, layout.size());
        *address = memory.expose_provenance() + GUARD_BYTES;
    }
    let allocation = Allocation {
        start: *address,
        bytes,
        serial: SERIAL.fetch_add(1, Relaxed),
    };
    ALLOCATIONS.lock().unwrap().insert(*address, allocation);
    SUCCESS
}

/// The back end ignores a free that fails, so a spoilt guard ends the process.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemFree_v2(address: *mut u8) -> u32 {
    let Some(Allocation { bytes, .. }) = ALLOCATIONS.lock().unwrap().remove(&address.addr()) else {
        return INVALID_VALUE;
    };
    // SAFETY: `cuMemAlloc_v2` made this allocation with both guards, and it has just been taken off the list.
    unsafe {
        for guard in [address.sub(GUARD_BYTES), address.add(bytes)] {
            let is_whole = slice::from_raw_parts(guard, GUARD_BYTES) == [UNSET; GUARD_BYTES];
            assert!(
                is_whole,
                "a kernel wrote outside an allocation of {bytes} bytes"
            );
        }
        dealloc(address.sub(GUARD_BYTES), Allocation::layout(bytes).unwrap());
    }
    SUCCESS
}

/// The attributes are those of `backend/cuda/pointer.rs`.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuPointerGetAttributes(
    count: u32,
    which: *const u32,
    values: *const *mut u64,
    address: usize,
) -> u32 {
    let allocations = ALLOCATIONS.lock().unwrap();
    let nearest = allocations.range(..=address).next_back().map(|(_, it)| *it);
    let Some(allocation) = nearest.filter(|it| address < it.start + it.bytes) else {
        return SUCCESS;
    };
    for index in 0..count as usize {
        // SAFETY: both lists have `count` entries, and each value has its attribute's type.
        unsafe {
            let value = *values.add(index);
            match *which.add(index) {
                1 => *value = HANDLE as u64,
                2 => *value.cast::<u32>() = 2,
                7 => *value = allocation.serial,
                9 => *value.cast::<u32>() = 0,
                11 => *value = allocation.start as u64,
                12 => *value = allocation.bytes as u64,
                _ => return INVALID_VALUE,
            }
        }
    }
    SUCCESS
}

macro_rules! copies {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(to: *mut u8, from: *const u8, bytes: usize) -> u32 {
            // SAFETY: CUDA asks that both sides have these bytes, and here both are the host's.
            unsafe { to.copy_from(from, bytes) };
            SUCCESS
        }
    )*};
}

copies!(cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2 cuMemcpyDtoDAsync_v2);

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemsetD8Async(to: *mut u8, value: u8, bytes: usize) -> u32 {
    // SAFETY: CUDA asks that `to` has these bytes.
    unsafe { to.write_bytes(value, bytes) };
    SUCCESS
}

/// The back end looks a kernel up once, just before its first launch.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    function: &mut *const Entry,
    _module: usize,
    name: *const c_char,
) -> u32 {
    // SAFETY: CUDA asks for a terminated name.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    let Some(Listed(entry)) = inventory::iter::<Listed>().find(|it| it.0.name() == name) else {
        return NOT_FOUND;
    };
    if let Some(path) = env::var_os("TWINRAND_LAUNCHED") {
        let file = fs::File::options().create(true).append(true).open(path);
        file.unwrap()
            .write_all(format!("{name}\n").as_bytes())
            .unwrap();
    }
    *function = entry;
    SUCCESS
}

/// The suite runs its tests side by side, so a launch takes one core.
#[unsafe(no_mangle)]
#[rustfmt::skip]
unsafe extern "C" fn cuLaunchKernel(
    entry: &Entry, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
    shared_bytes: u32, _stream: usize, arguments: *const *const c_void,
) -> u32 {
    let mut shape = Shape::new((grid_x, grid_y, grid_z), (block_x, block_y, block_z)).with_shared_bytes(shared_bytes);
    if shape.check().is_err() {
        return INVALID_VALUE;
    }
    if entry.name() == "mt19937_jump" {
        // SAFETY: the one argument is that kernel's plan, whose memory the caller vouches for.
        unsafe { jumps::after_the_first(&*arguments.read().cast()) };
        shape.grid.x = 1;
    }
    // SAFETY: these are CUDA's own conditions, and the device's memory is the host's.
    let outcome = unsafe { entry.run_blocks(shape, 0..shape.blocks(), arguments, true) };
    outcome.inspect_err(|fault| eprintln!("kernel `{}`, {fault}", entry.name())).map_or(LAUNCH_FAILED, |()| SUCCESS)
}
