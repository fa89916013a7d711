//! What a call asks for, and the transform that serves it.

use twinrand_core::plan::curand::poisson::{Alias, Inversion};

use crate::Result;
use crate::error::require_finite;

/// A distribution with its parameters, which are exact in the output's working type.
#[derive(Clone, Copy, Debug)]
pub(super) enum Request {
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
    pub fn new(mean: f64, std: f64) -> Result<Self> {
        require_finite("the mean", mean)?;
        require_finite("the standard deviation", std)?;
        Ok(Self { mean, std })
    }
}

/// Evaluates the body with `$transform` bound to the transform that `$draws` has for a request and an
/// element type. These are the transforms that `curand_kernels!` lists.
macro_rules! with_transform {
    ($draws:ident, $request:expr, $dtype:expr, |$transform:ident| $body:expr) => {{
        use twinrand_core::transform::Transform;
        use $crate::curand::request::Request;
        use $crate::{DType, Element, Error, bf16, f16};

        match ($request, $dtype) {
            (Request::Bits, dtype) if dtype == <$draws::Bits as Transform>::Value::DTYPE => {
                let $transform = $draws::Bits::default();
                $body
            }
            (request, DType::F64) => {
                with_transform!(@real $draws, f64, UniformDouble, NormalDouble, request, $transform, $body)
            }
            (request, dtype) => with_dtype!("this generator", dtype, [f16, bf16, f32], |E| {
                with_transform!(@real $draws, E, Uniform, Normal, request, $transform, $body)
            }),
        }
    }};
    (@real $draws:ident, $type:ty, $uniform:ident, $normal:ident, $request:expr, $transform:ident, $body:expr) => {{
        use twinrand_core::math::Real;
        use twinrand_core::transform::{Affine, Exp, Narrow};

        let narrow = Narrow::<$type>::default();
        let scaled = |moments: $crate::curand::request::Moments| {
            type R = <$type as $crate::Float>::Real;
            let affine = Affine { scale: R::from_f64(moments.std), shift: R::from_f64(moments.mean) };
            $draws::$normal::default().then(affine)
        };
        match $request {
            Request::Uniform => {
                let $transform = $draws::$uniform::default().then(narrow);
                $body
            }
            Request::Normal(moments) => {
                let $transform = scaled(moments).then(narrow);
                $body
            }
            Request::LogNormal(moments) => {
                let $transform = scaled(moments).then(Exp).then(narrow);
                $body
            }
            _ => Err(Error::ElementType { operation: "this call", dtype: <$type>::DTYPE }),
        }
    }};
}
