//! The transforms of cuRAND's host API, named once for the kernels and the library.
//!
//! Each kind of generator has a module of *draws* with the same names. Those of the host generators
//! need the standard library.

use crate::Float;
use crate::math::Real;
use crate::transform::{Affine, Exp, Narrow};

/// The draws of Philox and XORWOW.
pub mod word_draws {
    use crate::transform;

    pub type Bits = transform::Bits;
    pub type Uniform = transform::Uniform<f32>;
    pub type UniformDouble = transform::Uniform<f64>;
    pub type Normal = transform::Normal<f32>;
    pub type NormalDouble = transform::Normal<f64>;
    #[cfg(feature = "std")]
    pub type HostNormal = crate::transform::host::Pair<Uniform>;
    #[cfg(feature = "std")]
    pub type HostNormalDouble = crate::transform::host::Pair<UniformDouble>;
}

pub mod mrg_draws {
    use crate::transform::{MrgBits, MrgNormal, MrgUniform};

    pub type Bits = MrgBits;
    pub type Uniform = MrgUniform<f32>;
    pub type UniformDouble = MrgUniform<f64>;
    pub type Normal = MrgNormal<f32>;
    pub type NormalDouble = MrgNormal<f64>;
    #[cfg(feature = "std")]
    pub type HostNormal = crate::transform::host::Pair<Uniform>;
    #[cfg(feature = "std")]
    pub type HostNormalDouble = crate::transform::host::Pair<UniformDouble>;
}

macro_rules! one_word_draws {
    ($($(#[$doc:meta])* $name:ident: $word:ty, $uniform:ty, $uniform_double:ty;)*) => {$(
        $(#[$doc])*
        pub mod $name {
            use crate::transform::Then;
            use crate::transform::one_word::*;

            pub type Bits = Whole<$word>;
            pub type Uniform = Then<Bits, $uniform>;
            pub type UniformDouble = Then<Bits, $uniform_double>;
            pub type Normal = Then<Bits, Quantile<f32>>;
            pub type NormalDouble = Then<Bits, Quantile<f64>>;
            pub type NormalOfCuda12 = Then<Bits, QuantileOfCuda12>;
            #[cfg(feature = "std")]
            pub type HostNormal = Then<Bits, crate::transform::host::Quantile<f32>>;
            #[cfg(feature = "std")]
            pub type HostNormalDouble = Then<Bits, crate::transform::host::Quantile<f64>>;
        }
    )*};
}

one_word_draws! {
    /// The draws of MTGP32 and 32-bit Sobol.
    one_word_draws: u32, Unit<f32>, Unit<f64>;
    mt19937_draws: u32, NearestUnit, OpenUnit;
    /// The draws of 64-bit Sobol.
    wide_draws: u64, Unit<f32>, Unit<f64>;
}

// `R` is `E`'s working type, spelled out because a trait cannot be implemented for a projection.
chains! {
    pub fn rounded<Draw: Default, E: Float>() -> Rounded {
        Draw, Narrow<E>,
    }

    pub fn scaled<Draw: Default, R: Real, E: Float<Real = R>>(mean: f64, std: f64) -> Scaled {
        Draw, Affine<R> = Affine::rounded(mean, std), Narrow<E>,
    }

    pub fn log_scaled<Draw: Default, R: Real, E: Float<Real = R>>(mean: f64, std: f64) -> LogScaled {
        Draw, Affine<R> = Affine::rounded(mean, std), Exp, Narrow<E>,
    }
}
