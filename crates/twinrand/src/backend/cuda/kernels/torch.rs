use twinrand_core::plan::Each;
use twinrand_core::plan::order::grid::{Covered, GridFill, GridZip};
use twinrand_core::plan::order::key::KeyAdvance;
use twinrand_core::plan::torch::bernoulli::{
    AtMost, CheckAndDraw, CheckProbabilities, TorchBernoulli, TorchBernoulliDouble, WriteOutcomes,
};
use twinrand_core::plan::torch::distributions::*;
use twinrand_core::plan::torch::dropout::Dropout;
use twinrand_core::plan::torch::integers::Integers;
use twinrand_core::plan::walk::Walked;
use twinrand_core::{bf16, f16};

family!("torch");

/// Each line makes two kernels: one for neighbouring elements, and one for those of a walk.
macro_rules! typed {
    ($order:ident, $($name:literal $($type:ident)+: $work:ty;)+) => {$(
        kernel!(concat!("torch_", $name $(, "_", stringify!($type))+), Covered<$order<$work>>);
        kernel!(concat!("torch_walked_", $name $(, "_", stringify!($type))+), walked::$order<$work>);
    )+};
}

mod walked {
    use twinrand_core::plan::Each;
    use twinrand_core::plan::order::{grid, strands};
    use twinrand_core::plan::walk::Walked;

    pub type GridFill<T> = strands::Walking<T>;
    pub type GridZip<Z> = Each<Walked<grid::GridZip<Z>>>;
}

macro_rules! float_kernels {
    ($($real:ident $type:ident),+) => {$(
        typed! { GridFill,
            "uniform" $type: TorchUniform<$real, $type>;
            "normal" $type: TorchNormal<$real, $type>;
            "log_normal" $type: TorchLogNormal<$real, $type>;
            "exponential" $type: TorchExponential<$real, $type>;
            "cauchy" $type: TorchCauchy<$real, $type>;
            "geometric" $type: TorchGeometric<$real, $type>;
            "randint" $type: Integers<$type, 1>;
        }
        typed! { GridZip,
            "dropout" $type: Dropout<$type>;
            "bernoulli" $type u8: AtMost<$type, u8>;
            "bernoulli" $type u16: AtMost<$type, u16>;
            "bernoulli" $type u32: AtMost<$type, u32>;
            "bernoulli" $type u64: AtMost<$type, u64>;
        }
        kernel!(concat!("torch_check_probabilities_", stringify!($type)), Each<CheckProbabilities<$type>>);
        kernel!(concat!("torch_walked_check_probabilities_", stringify!($type)), Each<Walked<CheckProbabilities<$type>>>);
    )+};
}

/// An unsigned type stands for every type of its size.
macro_rules! sized_kernels {
    ($($type:ident),+) => {$(
        typed! { GridFill,
            "geometric" $type: TorchGeometricIntegers<$type>;
            "randint" $type: Integers<$type, 1>;
            "bernoulli" $type: TorchBernoulli<$type>;
        }
        kernel!(concat!("torch_write_outcomes_", stringify!($type)), Each<WriteOutcomes<$type>>);
    )+};
}

float_kernels!(f32 f16, f32 bf16, f32 f32, f64 f64);
sized_kernels!(u8, u16, u32, u64);
typed! { GridFill,
    "fine_exponential" f16: TorchFineExponential<f16>;
    "fine_exponential" bf16: TorchFineExponential<bf16>;
    "fine_exponential" f32: TorchFineExponential<f32>;
    "bernoulli" f64: TorchBernoulliDouble<u64>;
    "randint_wide" bf16: Integers<bf16, 2>;
    "randint_wide" f32: Integers<f32, 2>;
    "randint_wide" f64: Integers<f64, 2>;
    "randint_wide" u32: Integers<u32, 2>;
    "randint_wide" u64: Integers<u64, 2>;
}
kernel!("torch_check_and_draw_f32", Each<CheckAndDraw<f32>>);
kernel!("torch_check_and_draw_f64", Each<CheckAndDraw<f64>>);
kernel!("torch_advance", Each<KeyAdvance>);
