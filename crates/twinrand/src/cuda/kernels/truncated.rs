use twinrand_core::plan::Each;
use twinrand_core::plan::torch::truncated::{Accept, InverseCdf};
use twinrand_core::{bf16, f16};

family!("truncated");

macro_rules! inverse_kernels {
    ($($type:ident),+) => {$(
        kernel!(concat!("truncated_cuda_", stringify!($type)), Each<InverseCdf<$type, true>>);
        kernel!(concat!("truncated_cpu_", stringify!($type)), Each<InverseCdf<$type, false>>);
    )+};
}

inverse_kernels!(f16, bf16, f32, f64);
kernel!("truncated_accept", Each<Accept>);
