use twinrand_core::plan::Each;
use twinrand_core::plan::torch::truncated::{Accept, InverseCdf};
use twinrand_core::{bf16, f16};

family!("truncated");

kernel!("truncated_cuda_f16", Each<InverseCdf<f16, true>>);
kernel!("truncated_cpu_f16", Each<InverseCdf<f16, false>>);
kernel!("truncated_cuda_bf16", Each<InverseCdf<bf16, true>>);
kernel!("truncated_cpu_bf16", Each<InverseCdf<bf16, false>>);
kernel!("truncated_cuda_f32", Each<InverseCdf<f32, true>>);
kernel!("truncated_cpu_f32", Each<InverseCdf<f32, false>>);
kernel!("truncated_cuda_f64", Each<InverseCdf<f64, true>>);
kernel!("truncated_cpu_f64", Each<InverseCdf<f64, false>>);
kernel!("truncated_accept", Each<Accept>);
