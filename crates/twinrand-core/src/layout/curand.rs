//! The transforms of cuRAND's host API, named once for the kernels and the library.
//!
//! Each kind of generator has a module of *draws* with the same five names.

use crate::transform::{Affine, Exp, Narrow, Then};

/// The draws of Philox and XORWOW.
pub mod word_draws {
    use crate::transform;

    pub type Bits = transform::Bits;
    pub type Uniform = transform::Uniform<f32>;
    pub type UniformDouble = transform::Uniform<f64>;
    pub type Normal = transform::Normal<f32>;
    pub type NormalDouble = transform::Normal<f64>;
}

pub mod mrg_draws {
    use crate::transform::{MrgBits, MrgNormal, MrgUniform};

    pub type Bits = MrgBits;
    pub type Uniform = MrgUniform<f32>;
    pub type UniformDouble = MrgUniform<f64>;
    pub type Normal = MrgNormal<f32>;
    pub type NormalDouble = MrgNormal<f64>;
}

pub type Rounded<Draw, E> = Then<Draw, Narrow<E>>;
/// `R` is `E`'s working type, spelled out because a trait cannot be implemented for a projection.
pub type Scaled<Draw, R, E> = Rounded<Then<Draw, Affine<R>>, E>;
pub type LogScaled<Draw, R, E> = Rounded<Then<Then<Draw, Affine<R>>, Exp>, E>;
