//! From a request to the transform that serves it.

use twinrand_core::plan::curand::poisson::{Alias, Inversion};
use twinrand_core::transform::host::Spread;

use crate::error::require_finite;
use crate::{DType, Result};

/// A distribution with its parameters, which are exact in the output's working type.
#[derive(Clone, Copy, Debug)]
pub(super) enum Recipe {
    Bits,
    Uniform,
    Normal(Moments),
    LogNormal(Moments),
    /// The three methods for Poisson counts. The last has the rate.
    Alias(Alias),
    Inversion(Inversion),
    RoundedNormal(f64),
    /// What a host generator makes of its normals. The second has an `f32` normal for an `f64` output.
    OnHost(Spread<f64>),
    WidenedOnHost(Spread<f64>),
    RoundedOnHost(f64),
    /// What comes from an `f32` quantile, in a cuRAND that CUDA 11 or 12 built.
    NormalOfCuda12(Moments),
    LogNormalOfCuda12(Moments),
    RoundedOfCuda12(f64),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Moments {
    pub mean: f64,
    pub std: f64,
}

impl Moments {
    /// As in cuRAND, the deviation may be zero or negative.
    pub fn new(mean: f64, std: f64, dtype: DType) -> Self {
        let [mean, std] = [mean, std].map(|value| {
            if dtype == DType::F64 {
                value
            } else {
                f64::from(value as f32)
            }
        });
        Self { mean, std }
    }

    pub fn finite(self) -> Result<Self> {
        require_finite("the mean", self.mean)?;
        require_finite("the standard deviation", self.std)?;
        Ok(self)
    }
}

/// Evaluates the body with `$transform` bound to the transform that `$draws` has for a recipe and an
/// element type. These are the transforms that `curand_kernels!` lists.
macro_rules! with_transform {
    ($draws:ident, $recipe:expr, $dtype:expr, |$transform:ident| $body:expr) => {{
        use twinrand_core::transform::Transform;
        use twinrand_core::transform::host::{OnHost, Spread};
        use $crate::curand::recipe::Recipe;
        use $crate::{DType, Error, Storable, bf16, f16};

        match ($recipe, $dtype) {
            (Recipe::Bits, dtype) if dtype == <$draws::Bits as Transform>::Value::DTYPE => {
                let $transform = $draws::Bits::default();
                $body
            }
            (Recipe::OnHost(spread), DType::F64) => {
                let $transform = $draws::HostNormalDouble::default().then(OnHost(spread));
                $body
            }
            (Recipe::OnHost(Spread { mean, std, is_log_normal }), DType::F32) => {
                let spread = Spread { mean: mean as f32, std: std as f32, is_log_normal };
                let $transform = $draws::HostNormal::default().then(OnHost(spread));
                $body
            }
            (recipe, DType::F64) => {
                with_transform!(@real $draws, f64, UniformDouble, NormalDouble, recipe, $transform, $body)
            }
            (recipe, dtype) => with_dtype!("this generator", dtype, [f16, bf16, f32], |E| {
                with_transform!(@real $draws, E, Uniform, Normal, recipe, $transform, $body)
            }),
        }
    }};
    (@real $draws:ident, $type:ty, $uniform:ident, $normal:ident, $recipe:expr, $transform:ident, $body:expr) => {{
        use twinrand_core::plan::curand::draws::{log_scaled, rounded, scaled};

        match $recipe {
            Recipe::Uniform => {
                let $transform = rounded::<$draws::$uniform, $type>();
                $body
            }
            Recipe::Normal(moments) => {
                let $transform = scaled::<$draws::$normal, _, $type>(moments.mean, moments.std);
                $body
            }
            Recipe::LogNormal(moments) => {
                let $transform = log_scaled::<$draws::$normal, _, $type>(moments.mean, moments.std);
                $body
            }
            _ => Err(Error::ElementType { operation: "this call", dtype: <$type>::DTYPE }),
        }
    }};
}

/// The same for a generator whose normals are quantiles, with `$count` for its map from one to a Poisson count.
/// These are also the transforms that `cuda_12_kernels!` lists.
macro_rules! with_quantile_transform {
    ($draws:ident, $count:ident, $recipe:expr, $dtype:expr, |$transform:ident| $body:expr) => {{
        use twinrand_core::plan::curand::draws::{log_scaled, scaled};
        use twinrand_core::transform::host::OnHost;
        use $draws::{HostNormal, Normal, NormalOfCuda12};

        macro_rules! with {
            ($value:expr) => {{
                let $transform = $value;
                $body
            }};
        }
        match $recipe {
            Recipe::RoundedNormal(rate) => with!(Normal::default().then($count::new(rate))),
            Recipe::RoundedOnHost(rate) => {
                with!(HostNormal::default().then(OnHost($count::new(rate))))
            }
            Recipe::WidenedOnHost(spread) => with!(HostNormal::default().then(OnHost(spread))),
            Recipe::RoundedOfCuda12(rate) => {
                with!(NormalOfCuda12::default().then($count::new(rate)))
            }
            Recipe::NormalOfCuda12(it) => with!(scaled::<NormalOfCuda12, _, f32>(it.mean, it.std)),
            Recipe::LogNormalOfCuda12(it) => {
                with!(log_scaled::<NormalOfCuda12, _, f32>(it.mean, it.std))
            }
            recipe => with_transform!($draws, recipe, $dtype, |$transform| $body),
        }
    }};
}
