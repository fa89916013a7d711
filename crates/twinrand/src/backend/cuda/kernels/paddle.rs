use twinrand_core::f16;
use twinrand_core::plan::order::grid::{Covered, GridFill};
use twinrand_core::plan::paddle::{PaddleExponential, PaddleNormal, PaddleUniform};

family!("paddle");

type Fill<T> = Covered<GridFill<T, true>>;

kernel!("paddle_uniform_f32", Fill<PaddleUniform<f32, f32>>);
kernel!("paddle_uniform_f64", Fill<PaddleUniform<f64, f64>>);
kernel!("paddle_normal_f16", Fill<PaddleNormal<f32, f16>>);
kernel!("paddle_normal_f32", Fill<PaddleNormal<f32, f32>>);
kernel!("paddle_normal_f64", Fill<PaddleNormal<f64, f64>>);
kernel!("paddle_exponential_f32", Fill<PaddleExponential<f32, f32>>);
kernel!("paddle_exponential_f64", Fill<PaddleExponential<f64, f64>>);
