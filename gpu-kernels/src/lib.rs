//! What a GPU thread does for each kind of plan. Every formula of a value is in `twinrand-core`.
#![no_std]
#![feature(abi_ptx, asm_experimental_arch, stdarch_nvptx, stmt_expr_attributes)]

mod device;
mod entries;

macro_rules! family {
    ($name:literal) => {};
}

macro_rules! kernel {
    ($name:expr, $plan:ty) => {
        const _: () = {
            #[unsafe(export_name = $name)]
            #[allow(improper_ctypes_definitions, improper_gpu_kernel_arg, unknown_lints)]
            unsafe extern "ptx-kernel" fn entry(plan: $plan) {
                // SAFETY: the host vouches for the plan's memory and the launch shape.
                unsafe { $crate::entries::Entry::enter(&plan) }
            }
        };
    };
}

#[path = "../../crates/twinrand/src/backend/cuda/kernels/mod.rs"]
mod kernels;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it only ends the kernel.
    unsafe { core::arch::nvptx::trap() }
}
