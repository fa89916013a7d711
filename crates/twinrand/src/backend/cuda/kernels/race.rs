use twinrand_core::plan::Each;
use twinrand_core::plan::torch::distributions::{TorchExponential, TorchFineExponential};
use twinrand_core::plan::torch::race::{Argmax, InStretches, Race};
use twinrand_core::plan::torch::shortlist::Survey;
use twinrand_core::plan::walk::Walked;
use twinrand_core::{bf16, f16};

family!("race");

macro_rules! races {
    ($($name:literal: $noise:ty, $weight:ty;)+) => {$(
        kernel!(concat!("race_", $name), InStretches<$noise, $weight>);
        kernel!(concat!("race_walked_", $name), Each<Walked<Race<$noise, $weight>>>);
        kernel!(concat!("race_survey_", $name), Each<Survey<$noise, $weight>>);
    )+};
}

races! {
    "f16": TorchExponential<f32, f16>, f16;
    "bf16": TorchExponential<f32, bf16>, bf16;
    "f32": TorchExponential<f32, f32>, f32;
    "f64": TorchExponential<f64, f64>, f64;
    "fine_f16": TorchFineExponential<f32>, f16;
    "fine_bf16": TorchFineExponential<f32>, bf16;
    "fine_f32": TorchFineExponential<f32>, f32;
}
kernel!("race_argmax", Each<Argmax>);
