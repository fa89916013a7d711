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

mod choice;
mod cutlass;
mod mrg32k3a;
mod mt19937;
mod mtgp32;
mod paddle;
mod permutation;
mod philox;
mod probe;
mod race;
mod sampler;
mod sobol32;
mod sobol64;
mod sort;
mod torch;
mod torchcpu;
mod torchops;
mod truncated;
mod xorwow;
