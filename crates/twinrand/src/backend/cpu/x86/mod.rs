//! Explicit x86 vectors, for the two primitives that LLVM's vectoriser serves poorly.
//!
//! Each is written once over [`Vector`], and inlined into a function that enables the instructions.

pub(super) mod pairs;
pub(super) mod philox;
mod vector;

pub(super) use vector::{Avx2, Avx512};

use vector::Vector;

/// If `$cpu` has x86 vectors, calls a function that is generic over [`Vector`] with them, and returns.
macro_rules! return_on_vectors {
    ($cpu:expr, $($path:ident)::+ $(<$flag:ident>)? ($($argument:expr),*)) => {{
        use $crate::backend::cpu::{Isa, x86};
        match $cpu.isa {
            // SAFETY: a `Cpu` only holds an instruction set that was detected.
            Isa::Avx2 => return unsafe {
                x86::with_avx2(
                    #[inline(always)]
                    || $($path)::+::<x86::Avx2, $($flag)?>($($argument),*),
                )
            },
            // SAFETY: a `Cpu` only holds an instruction set that was detected.
            Isa::Avx512 => return unsafe {
                x86::with_avx512(
                    #[inline(always)]
                    || $($path)::+::<x86::Avx512, $($flag)?>($($argument),*),
                )
            },
            _ => {}
        }
    }};
}
pub(super) use return_on_vectors;

#[target_feature(enable = "avx2,fma")]
pub(super) fn with_avx2(body: impl FnOnce()) {
    body();
}

#[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl")]
pub(super) fn with_avx512(body: impl FnOnce()) {
    body();
}
