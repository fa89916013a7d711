//! The two fills, and their checks.

use twinrand_core::plan::strided::{Kind, Stored};
use twinrand_core::with_scalar;

use super::Generator;
use crate::error::{require, require_finite};
use crate::{AnyView, Result};

requests! {
    /// A fill and its arguments, for [`Generator::fill`]. The typed methods have the details and the errors.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Request {
        /// Values from low to high, rounded to `bits` binary places if that is given.
        Uniform = uniform -> F32 { low: f64 = 0.0, high: f64 = 1.0, bits: Option<u32> = None },
        /// Normal values, rounded to `bits` binary places if that is given.
        Gaussian = normal -> F32 { mean: f64 = 0.0, std: f64 = 1.0, bits: Option<u32> = None },
    }
}

impl Request {
    pub(super) fn check(self) -> Result<()> {
        let (Self::Uniform { bits, .. } | Self::Gaussian { bits, .. }) = self;
        require(bits <= Some(30), "bits", "at most 30", bits.unwrap_or(0))?;
        match self {
            Self::Uniform { low, high, .. } => {
                require_finite("low", low)?;
                // CUTLASS takes the maximum first, so this also catches a call that was ported in its order.
                let sound = (high - low).is_finite() && low <= high;
                require(
                    sound,
                    "high",
                    "at least low, and a finite way from it",
                    high,
                )
            }
            Self::Gaussian { mean, std, .. } => {
                require_finite("mean", mean)?;
                require_finite("std", std)
            }
        }
    }
}

/// A parameter of a fill on the device, which takes it in the element's type.
pub(super) fn as_element(name: &'static str, kind: Kind, number: f64) -> Result<f64> {
    let (stored, fits) = match kind {
        Kind::F64 => (number, true),
        Kind::I32 | Kind::I8 => {
            let stored = with_scalar!(kind, |T| T::cast_from(number).exact());
            (stored, stored == number.trunc())
        }
        Kind::F16 | Kind::BF16 | Kind::F32 => {
            let stored = with_scalar!(kind, |T| T::cast_from(number as f32).exact());
            (stored, stored.is_finite())
        }
    };
    require(fits, name, "within the range of the element type", number)?;
    Ok(stored)
}

methods! {
    impl [Generator] {
        /// `TensorFillRandomUniform` and `BlockFillRandomUniform`, which take `high` before `low`. The types are
        /// `f16`, `bf16`, `f32`, `f64`, `i32` and `i8`.
        ///
        /// `bits` rounds each value to that many binary places, with halves away from zero. CUTLASS's default, -1,
        /// is `None`. The cast to an integer then cuts towards zero.
        ///
        /// # Errors
        /// Unless `low` is at most `high`, both are finite, and `bits` is at most 30. On the device, each must be
        /// within the range of `T`.
        #[doc(alias("TensorFillRandomUniform", "BlockFillRandomUniform"))]
        fn uniform<T: Element>(out: T, low: number f64, high: number f64, bits: number Option<u32>) => Uniform;
        /// `TensorFillRandomGaussian` and `BlockFillRandomGaussian`, with the types and the `bits` of
        /// [`uniform`](Self::uniform).
        ///
        /// # Errors
        /// Unless `mean` and `std` are finite, and `bits` is at most 30. On the device, each must be within the
        /// range of `T`.
        #[doc(alias("TensorFillRandomGaussian", "BlockFillRandomGaussian"))]
        fn gaussian<T: Element>(out: T, mean: number f64, std: number f64, bits: number Option<u32>) => Gaussian;
    }
}
