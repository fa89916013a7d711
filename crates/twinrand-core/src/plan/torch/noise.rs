//! The dropouts that are not fused, which multiply by a tensor of noise, and `rrelu`.

use crate::FloatType;
use crate::math::{Real, fma, sqrt};
use crate::plan::any_span::{rounded_to, stored_as};
use crate::plan::order::grid_map::WithUniform;

/// SELU's scale times its alpha: the size of the value that it tends to for negative inputs.
const SELU_LIMIT: f64 = 1.758_099_340_847_376_6;

/// What `_dropout_impl` in `Dropout.cpp` does to an element: a product and then a sum, each rounded to the
/// tensor's type.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Masking {
    /// The probability that an element is kept.
    pub keep: f64,
    /// What a kept element is multiplied by. A dropped one is multiplied by zero.
    scale: f64,
    /// What is then added to a dropped element, and to a kept one.
    shifts: [f64; 2],
    copies: bool,
}

impl Masking {
    /// Drops an element with probability `p`. `scale` is a value of the tensor's type.
    pub fn plain(p: f64, scale: f64) -> Self {
        Self {
            copies: p == 0.0,
            ..Self::product(1.0 - p, scale)
        }
    }

    /// Multiplies by the mask even where every element should be kept.
    pub fn product(keep: f64, scale: f64) -> Self {
        Self {
            keep,
            scale,
            // Adding -0 changes nothing, not even a zero's sign.
            shifts: [-0.0; 2],
            copies: false,
        }
    }

    /// Alpha dropout (Klambauer et al., 2017): a dropped element becomes SELU's limit, and an affine map
    /// then restores the mean and the variance. `addend` is the type to which `add_` rounds a number.
    pub fn alpha(p: f64, float: FloatType, addend: FloatType) -> Self {
        if p == 0.0 || p == 1.0 {
            return Self::plain(p, 1.0);
        }
        let scale = 1.0 / sqrt((SELU_LIMIT * SELU_LIMIT * p + 1.0) * (1.0 - p));
        let depth = stored_as(float, SELU_LIMIT * scale);
        let shift = stored_as(addend, SELU_LIMIT * scale * p);
        Self {
            shifts: [shift - depth, shift].map(|sum| stored_as(float, sum)),
            ..Self::plain(p, stored_as(float, scale))
        }
    }

    /// As [`WithUniform::map`], for an element whose fate is known.
    #[inline(always)]
    pub fn apply<R: Real>(&self, element: R, is_kept: bool, float: FloatType) -> Option<R> {
        let [factor, shift] = if is_kept {
            [self.scale, self.shifts[1]]
        } else {
            [0.0, self.shifts[0]]
        };
        let product = rounded_to(float, element * R::from_f64(factor));
        (!self.copies).then_some(product + R::from_f64(shift))
    }
}

impl WithUniform for Masking {
    #[inline(always)]
    fn map<R: Real>(&self, element: R, uniform: R, float: FloatType) -> Option<R> {
        self.apply(element, uniform < R::from_f64(self.keep), float)
    }
}

/// `rrelu_with_noise_cuda_kernel`: an element that is not positive is multiplied by a slope of its own.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RandomSlope {
    pub lower: f64,
    pub range: f64,
}

impl WithUniform for RandomSlope {
    #[inline(always)]
    fn map<R: Real>(&self, element: R, uniform: R, float: FloatType) -> Option<R> {
        // The uniform and the slope are kept in the tensor's type, but the bounds are not.
        let slope = fma(rounded_to(float, uniform).to_f64(), self.range, self.lower);
        (element <= R::ZERO).then_some(element * rounded_to(float, R::from_f64(slope)))
    }
}
