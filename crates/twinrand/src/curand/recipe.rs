//! From a request to the transform that serves it.

use twinrand_core::plan::curand::poisson::{Alias, Inversion};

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
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Moments {
    pub mean: f64,
    pub std: f64,
}

impl Moments {
    /// As in cuRAND, the deviation may be zero or negative.
    pub fn new(mean: f64, std: f64, dtype: DType) -> Self {
        let [mean, std] = [mean, std].map(|value| match dtype == DType::F64 {
            true => value,
            false => f64::from(value as f32),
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
        use $crate::curand::recipe::Recipe;
        use $crate::{DType, Element, Error, bf16, f16};

        match ($recipe, $dtype) {
            (Recipe::Bits, dtype) if dtype == <$draws::Bits as Transform>::Value::DTYPE => {
                let $transform = $draws::Bits::default();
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
