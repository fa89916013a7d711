//! Running a user's kernel on either back end.

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use twinrand_kernel::UVec3;
use twinrand_kernel::cpu::{Entry, Shape};

use super::cpu::DefaultFloatMode;
use crate::{Cpu, Device, Error, Isa, Result};

/// Blocks may take unequal times, so each core's share comes in about this many pieces.
const PIECES_PER_CORE: u64 = 16;

impl Device {
    /// # Safety
    /// `parameters` are as `cuLaunchKernel` takes them for this kernel, and their memory is as for
    /// [`run`](Self::run).
    pub(crate) unsafe fn launch_entry(
        &self,
        entry: Entry,
        shape: Shape,
        parameters: &mut [*const c_void],
    ) -> Result<()> {
        // SAFETY: each back end asks what this does, of memory that is its own.
        unsafe {
            match self {
                Self::Cpu(cpu) => on_cpu(*cpu, entry, shape, &Parameters(parameters)),
                Self::Cuda(gpu) => {
                    let kernel = entry.name();
                    let ptx = entry.ptx().ok_or(Error::NoPtx { kernel })?;
                    gpu.launch_own(ptx, kernel, shape, parameters)
                }
            }
        }
    }
}

struct Parameters<'a>(&'a [*const c_void]);

// SAFETY: the values behind the addresses are only read, and a kernel's parameters are `Sync`.
unsafe impl Sync for Parameters<'_> {}

impl Parameters<'_> {
    fn list(&self) -> *const *const c_void {
        self.0.as_ptr()
    }
}

/// The fault that is reported is the earliest block's, however the cores have shared them.
unsafe fn on_cpu(cpu: Cpu, entry: Entry, shape: Shape, parameters: &Parameters) -> Result<()> {
    let _mode = DefaultFloatMode::enter();
    let grain = shape
        .blocks()
        .div_ceil(PIECES_PER_CORE * cpu.threads() as u64)
        .max(1);
    let (first_failed, faults) = (AtomicU64::new(u64::MAX), Mutex::new(Vec::new()));
    cpu.in_parallel(shape.blocks(), grain, &|blocks| {
        let start = blocks.start;
        if start < first_failed.load(Relaxed)
            // SAFETY: these are the kernel's parameters, in the host's memory.
            && let Err(fault) = unsafe { entry.run_blocks(shape, blocks, parameters.list(), cpu.isa() != Isa::Scalar) }
        {
            first_failed.fetch_min(start, Relaxed);
            faults.lock().expect("a push does not panic").push((start, fault));
        }
    });
    let faults = faults.into_inner().expect("a push does not panic");
    let Some((_, fault)) = faults.into_iter().min_by_key(|&(start, _)| start) else {
        return Ok(());
    };
    let [block, thread] = [fault.block, fault.thread].map(|UVec3 { x, y, z }| (x, y, z));
    Err(Error::Kernel {
        kernel: entry.name(),
        block,
        thread,
        reason: fault.reason,
    })
}
