//! What a GPU thread does for each kind of plan. Every formula of a value is in `twinrand-core`.
//!
//! Built for a CPU, this crate is a stand-in for the CUDA driver that runs the same kernels, for the tests.
#![cfg_attr(target_arch = "nvptx64", no_std)]

#[cfg(not(target_arch = "nvptx64"))]
mod driver;
mod entries;

macro_rules! family {
    ($name:literal) => {};
}

macro_rules! kernel {
    ($name:expr, $plan:ty) => {
        const _: () = {
            #[twinrand_kernel::kernel(name = $name)]
            unsafe fn entry(plan: &$plan) {
                // SAFETY: the host vouches for the plan's memory and the launch shape.
                unsafe { $crate::entries::Entry::enter(plan) }
            }

            #[cfg(not(target_arch = "nvptx64"))]
            // SAFETY: only `cuLaunchKernel` launches it, whose caller vouches as it would for a GPU.
            inventory::submit!($crate::driver::Listed(unsafe { entry() }.entry()));
        };
    };
}

#[path = "../../crates/twinrand/src/backend/cuda/kernels/mod.rs"]
mod kernels;
