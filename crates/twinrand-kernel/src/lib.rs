//! Write a CUDA kernel once in Rust, and run it on a GPU or on any CPU.
//!
//! A `no_std` crate of kernels needs this one dependency, and no `#![feature]`, `cfg` or assembly. The names are
//! those of Rust-CUDA's `cuda_std`. `twinrand-build` compiles the crate to PTX, and twinrand's `Backend::launch` runs
//! a kernel on either device.
//!
//! ```
//! use twinrand_kernel::atomic::Relaxed;
//! use twinrand_kernel::device::State;
//! use twinrand_kernel::{Global, kernel, thread, warp};
//!
//! /// Counts the points that fall inside the unit circle.
//! #[kernel]
//! pub fn darts(seed: u64, hits: Global<u32>) {
//!     let mut rng = State::philox(seed, thread::index_1d().into(), 0);
//!     let (x, y) = (rng.uniform(), rng.uniform());
//!     let inside = warp::warp_vote_ballot(warp::FULL_MASK, x * x + y * y < 1.0);
//!     if warp::lane_id() == 0 {
//!         hits.atomic(0).fetch_add(inside.count_ones(), Relaxed);
//!     }
//! }
//! ```
//!
//! On a CPU the rules that a GPU leaves unchecked are checked, and a broken one is an error that names the block and
//! the thread. Each function's *Faults* lists them. On a GPU the same mistake gives wrong values, or ends the kernel.
//!
//! On a GPU this crate is also the panic handler, which ends the kernel.
#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(
        allow_internal_unstable,
        asm_experimental_arch,
        link_llvm_intrinsics,
        stdarch_nvptx
    ),
    allow(internal_features)
)]

pub mod atomic;
#[doc(hidden)]
pub mod entry;
mod global;
mod index;
pub mod ptr;
pub mod shared;
pub mod thread;
pub mod warp;
mod words;

#[cfg(not(target_arch = "nvptx64"))]
pub mod cpu;
#[cfg(not(target_arch = "nvptx64"))]
use cpu::target;
#[cfg(target_arch = "nvptx64")]
#[path = "nvptx.rs"]
mod target;

pub use global::Global;
pub use index::{Index, UVec2, UVec3};
pub use twinrand_core::{bf16, device, engine, f16, math};
pub use twinrand_kernel_macros::kernel;
