use twinrand_core::device::rocrand::Uniform;
use twinrand_core::engine::Xorwow;
use twinrand_core::plan::curand::lanes::{Chunked, LaneFill, Wide};
use twinrand_core::plan::rocrand::InOrder;
use twinrand_core::transform::Bits;

family!("rocrand");

type Narrow<T> = Chunked<Xorwow, LaneFill<Xorwow, T>>;

kernel!("rocrand_philox_bits", InOrder<Bits>);
kernel!("rocrand_philox_uniform_f32", InOrder<Uniform<f32>>);
kernel!("rocrand_philox_uniform_f64", InOrder<Uniform<f64>>);
kernel!("rocrand_xorwow_uniform_f32", Narrow<Uniform<f32>>);
kernel!("rocrand_xorwow_uniform_f64", Narrow<Uniform<f64>>);
kernel!("rocrand_xorwow_wide_uniform_f32", Wide<Xorwow, Uniform<f32>>);
kernel!("rocrand_xorwow_wide_uniform_f64", Wide<Xorwow, Uniform<f64>>);
