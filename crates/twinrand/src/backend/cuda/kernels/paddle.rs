use twinrand_core::plan::Each;
use twinrand_core::plan::order::grid::{Covered, GridFill, GridZip};
use twinrand_core::plan::paddle::distributions::*;
use twinrand_core::plan::paddle::dropout::Dropout;
use twinrand_core::plan::paddle::poisson::Counts;
use twinrand_core::plan::paddle::race::{FindBadRow, Scores};
use twinrand_core::plan::paddle::row_scan::RowScan;
use twinrand_core::plan::paddle::row_sums::RowSums;
use twinrand_core::plan::paddle::truncated::Truncated;
use twinrand_core::plan::torch::distributions::{TorchExponential, TorchNormal};
use twinrand_core::plan::torch::integers::Integers;
use twinrand_core::plan::walk::Walked;
use twinrand_core::{bf16, f16};

family!("paddle");

type Fill<T> = Covered<GridFill<T, true>>;

macro_rules! float_kernels {
    ($($real:ident $type:ident),+) => {$(
        kernel!(concat!("paddle_uniform_", stringify!($type)), Fill<PaddleUniform<$real, $type>>);
        kernel!(concat!("paddle_truncated_", stringify!($type)), Each<Truncated<$type>>);
        kernel!(concat!("paddle_dropout_", stringify!($type)), Covered<GridZip<Dropout<$type>>>);
        kernel!(concat!("paddle_walked_dropout_", stringify!($type)), Each<Walked<GridZip<Dropout<$type>>>>);
    )+};
}

float_kernels!(f32 f16, f32 bf16, f32 f32, f64 f64);
kernel!("paddle_normal_f16", Fill<TorchNormal<f32, f16>>);
kernel!("paddle_normal_bf16", Fill<TorchNormal<f32, bf16>>);
kernel!("paddle_normal_f32", Fill<PaddleNormal<f32, f32>>);
kernel!("paddle_normal_f64", Fill<PaddleNormal<f64, f64>>);
kernel!("paddle_exponential_f16", Fill<TorchExponential<f32, f16>>);
kernel!("paddle_exponential_bf16", Fill<TorchExponential<f32, bf16>>);
kernel!("paddle_exponential_f32", Fill<TorchExponential<f32, f32>>);
kernel!("paddle_exponential_f64", Fill<PaddleCoarseExponential>);
kernel!("paddle_2022_normal_f16", Fill<PaddleNormal<f32, f16>>);
kernel!(
    "paddle_2022_exponential_f32",
    Fill<PaddleExponential<f32, f32>>
);
kernel!(
    "paddle_2022_exponential_f64",
    Fill<PaddleExponential<f64, f64>>
);
kernel!("paddle_randint_u32", Fill<Integers<u32, 1>>);
kernel!("paddle_randint_u64", Fill<Integers<u64, 1>>);
kernel!("paddle_poisson", Each<Walked<Counts>>);
kernel!("paddle_scores", Each<Scores>);
kernel!("paddle_find_bad_row", Each<FindBadRow>);
kernel!("paddle_row_sums_f32", Each<RowSums<f32>>);
kernel!("paddle_row_sums_f64", Each<RowSums<f64>>);
kernel!("paddle_row_scan_f32", Each<RowScan<f32>>);
kernel!("paddle_row_scan_f64", Each<RowScan<f64>>);
