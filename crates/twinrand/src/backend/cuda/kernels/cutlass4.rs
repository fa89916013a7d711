use twinrand_core::plan::Each;
use twinrand_core::plan::cutlass4::DeviceScale;
use twinrand_core::plan::cutlass4::host::HostFill;
use twinrand_core::plan::cutlass4::rand::{Leap, Words};
use twinrand_core::plan::order::round_robin::{InChunks, ManyGaps};
use twinrand_core::transform::{Normal, Uniform};

family!("cutlass4");

macro_rules! device_kernels {
    ($($name:literal: $draw:ident $real:ident;)+) => {$(
        kernel!(concat!("cutlass4_", $name), InChunks<$draw<$real>, DeviceScale<$real>>);
        kernel!(concat!("cutlass4_", $name, "_many_gaps"), ManyGaps<$draw<$real>, DeviceScale<$real>>);
    )+};
}

device_kernels! {
    "uniform": Uniform f32;
    "uniform_f64": Uniform f64;
    "gaussian": Normal f32;
    "gaussian_f64": Normal f64;
}
kernel!("cutlass4_host_leap", Each<Leap>);
kernel!("cutlass4_host_words", Each<Words>);
kernel!("cutlass4_host_uniform", Each<HostFill<false>>);
kernel!("cutlass4_host_gaussian", Each<HostFill<true>>);
