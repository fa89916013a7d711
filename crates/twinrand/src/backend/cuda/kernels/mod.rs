//! The lists of kernels, one per PTX file.
//!
//! Two crates read them. In `gpu-kernels`, `kernel!` makes an entry point; here it ties the plan to
//! that entry point's name.

/// The kernels of one layout for cuRAND's bits, uniforms, normals and log-normals.
macro_rules! curand_kernels {
    ($prefix:literal, $layout:ident, $draws:ident) => {
        const _: () = {
            use twinrand_core::plan::curand::draws::{LogScaled, Rounded, Scaled};
            use twinrand_core::{bf16, f16};

            kernel!(concat!($prefix, "_bits"), $layout<$draws::Bits>);
            curand_kernels!($prefix, $layout, $draws, f32, f16, Uniform, Normal);
            curand_kernels!($prefix, $layout, $draws, f32, bf16, Uniform, Normal);
            curand_kernels!($prefix, $layout, $draws, f32, f32, Uniform, Normal);
            curand_kernels!(
                $prefix,
                $layout,
                $draws,
                f64,
                f64,
                UniformDouble,
                NormalDouble
            );
        };
    };
    ($prefix:literal, $layout:ident, $draws:ident, $real:ident, $type:ident, $uniform:ident, $normal:ident) => {
        kernel!(
            concat!($prefix, "_uniform_", stringify!($type)),
            $layout<Rounded<$draws::$uniform, $type>>
        );
        kernel!(
            concat!($prefix, "_normal_", stringify!($type)),
            $layout<Scaled<$draws::$normal, $real, $type>>
        );
        kernel!(
            concat!($prefix, "_log_normal_", stringify!($type)),
            $layout<LogScaled<$draws::$normal, $real, $type>>
        );
    };
}

/// The kernels of one layout for all that comes from an `f32` quantile, in a cuRAND that CUDA 11 or 12 built.
macro_rules! cuda_12_kernels {
    ($prefix:literal, $layout:ident, $draws:ident, $count:ident) => {
        const _: () = {
            use twinrand_core::plan::curand::draws::{LogScaled, Scaled};
            use $draws::NormalOfCuda12 as Normal;

            kernel!(
                concat!($prefix, "_cuda12_normal"),
                $layout<Scaled<Normal, f32, f32>>
            );
            kernel!(
                concat!($prefix, "_cuda12_log_normal"),
                $layout<LogScaled<Normal, f32, f32>>
            );
            kernel!(
                concat!($prefix, "_cuda12_poisson_from_normal"),
                $layout<Then<Normal, $count>>
            );
        };
    };
}

mod choice;
mod cutlass;
mod cutlass4;
mod fused;
mod mrg32k3a;
mod mt19937;
mod mtgp32;
mod paddle;
mod permutation;
mod philox;
mod probe;
mod race;
mod rocrand;
mod sampler;
mod sobol32;
mod sobol64;
mod sort;
mod torch;
mod torchcpu;
mod torchops;
mod truncated;
mod xorwow;
