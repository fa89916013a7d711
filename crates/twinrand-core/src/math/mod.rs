//! CUDA's math routines and the GPU's approximate instructions, with the same bits on a GPU and a CPU.
//!
//! Everything here is plain scalar code. On a host it has no branches, but for [`atan2f`], [`lgammaf`] and the large
//! arguments of the circular functions, so a loop over it vectorises. Call it from a function that enables FMA, or each [`fma`] becomes a
//! library call.
//!
//! The formulas and coefficients of the routines are those of CUDA 13.0's math library, and [`Toolkit`] has
//! the forms of other versions. Where a routine gives a NaN, ours gives a NaN too, but not always the same one.

/// `if` on a GPU. A host computes both sides and picks one, which a vectorised loop would have to do anyway.
macro_rules! either {
    ($condition:expr, $then:expr, $otherwise:expr $(,)?) => {
        if !$crate::math::target::BRANCHES_ARE_CHEAP {
            $crate::math::select($condition, $then, $otherwise)
        } else if $condition {
            $then
        } else {
            $otherwise
        }
    };
}

mod arc;
mod box_muller;
#[doc(hidden)]
pub mod cephes;
mod convert;
mod erf;
mod erf_f64;
mod erfcinv;
mod erfinv;
mod exp;
mod fast;
#[doc(hidden)]
pub mod glibc;
mod intrinsics;
mod lgamma;
mod log;
mod log1p;
mod polynomial;
mod pow;
mod real;
mod refine;
mod roots;
pub mod sfu;
mod sincos;
mod sincospi;
#[doc(hidden)]
pub mod svml;
mod tan;
mod tanh;
mod toolkit;
mod wide;
mod words;

#[cfg(not(target_arch = "nvptx64"))]
mod host;
#[cfg(target_arch = "nvptx64")]
mod nvptx;

#[cfg(not(target_arch = "nvptx64"))]
use host as target;
#[cfg(target_arch = "nvptx64")]
use nvptx as target;

// With an `if`, the compiler moves a table look-up behind a branch, and the loop around it no longer vectorises.
use core::hint::select_unpredictable as select;

pub use arc::{acosf, asinf, atan2f};
#[doc(hidden)]
pub use box_muller::{
    box_muller_radius, box_muller_radius_f64, box_muller_square, radius_of_square,
};
pub use convert::{bf16_to_f32, f16_to_f32, f32_to_bf16, f32_to_f16, f64_to_f16};
pub(crate) use convert::{f32_pair_to_bf16, f64_to_i32};
pub use erf::{erfcf, erff, normcdff};
pub use erf_f64::{erf, normcdf};
pub use erfcinv::{erfcinv, erfcinvf, normcdfinvf};
pub(crate) use erfcinv::{erfcinv_of_uniform, erfcinvf_of_uniform};
pub use erfinv::erfinvf;
pub(crate) use erfinv::{erfinv, rounded_erfinv};
pub use exp::{exp, exp2f, expf, expm1f};
pub use fast::{fast_expf, fast_logf, fast_powf, fast_tanf};
#[doc(hidden)]
pub use intrinsics::Intrinsics;
pub use lgamma::lgammaf;
#[doc(hidden)]
pub use log::log_positive;
pub use log::{log, log2f, logf};
pub use log1p::{log1p, log1pf};
pub(crate) use pow::estimate_expf;
pub use pow::{pow, powf};
pub use real::{Real, ceil, floor, fma, sqrt};
pub use roots::{cbrtf, rsqrtf};
pub(crate) use sincos::cosf_of_small;
pub use sincos::{cosf, sincosf, sinf, tanf};
pub use sincospi::sincospi;
pub(crate) use sincospi::sincospi_of_one_turn;
pub(crate) use tan::tan_of_small;
pub use tan::{cos, sin, tan};
pub use tanh::tanhf;
pub(crate) use target::{mul_wide, opaque};
pub use toolkit::Toolkit;
