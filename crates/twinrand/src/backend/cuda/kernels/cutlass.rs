use twinrand_core::plan::Each;
use twinrand_core::plan::cutlass::{Combine, Constant, Convert, Differs, HasZero, Linear};
use twinrand_core::plan::order::round_robin::{InChunks, ManyGaps};
use twinrand_core::transform::{Normal, Uniform};

family!("cutlass");

kernel!("cutlass_uniform", InChunks<Uniform<f32>>);
kernel!("cutlass_gaussian", InChunks<Normal<f32>>);
kernel!("cutlass_uniform_many_gaps", ManyGaps<Uniform<f32>>);
kernel!("cutlass_gaussian_many_gaps", ManyGaps<Normal<f32>>);
kernel!("cutlass_constant", Each<Constant>);
kernel!("cutlass_linear", Each<Linear>);
kernel!("cutlass_convert", Each<Convert>);
kernel!("cutlass_combine", Each<Combine>);
kernel!("cutlass_differs", Each<Differs>);
kernel!("cutlass_has_zero", Each<HasZero>);
