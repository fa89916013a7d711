//! Telling from a word alone that a weight loses its [race](super::race), without a logarithm or a division.

use super::multinomial::{CLASS_BITS, proves_sound};
use crate::FloatType;
use crate::math::Real;

/// More than the absolute errors of the uniform, of the logarithm, and of a subnormal `f16`.
const SLACK: f32 = 1.0 / (1 << 18) as f32;

/// A lower bound of exponential noise. The noise is -ln(1 - v), which is at least v. By the release, v is its
/// most significant word as a fraction, or that fraction's complement.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LeastNoise {
    slope: f32,
    intercept: f32,
}

impl LeastNoise {
    pub const RISING: Self = Self {
        slope: 1.0,
        intercept: -1.0 - SLACK,
    };
    pub const FALLING: Self = Self {
        slope: -1.0,
        intercept: 2.0 - SLACK,
    };

    #[inline(always)]
    fn of(self, word: u32) -> f32 {
        let one_to_two = f32::from_bits((word >> 9) + 1f32.to_bits());
        Real::fma(one_to_two, self.slope, self.intercept)
    }

    /// Whether the weight is sound, and at most `bar` times its noise. No weight loses to a NaN, and only a
    /// zero to a zero.
    #[inline(always)]
    pub fn loses<R: Real>(self, weight: R, word: u32, bar: R) -> bool {
        (weight >= R::ZERO) & (weight <= bar * R::from_f32(self.of(word)))
    }
}

/// A quotient up to which a score is sure to be less than this key's. It is 3% lower, where the roundings of the
/// noise and of the score come to under 1%, even in `bf16`. It is zero for a score that is infinite, or so small
/// that roundings near it are coarser.
#[inline(always)]
pub fn bar_of<R: Real>(float: FloatType, key: u64) -> R {
    let bits = key & !CLASS_BITS & u64::MAX >> 1;
    let narrow = R::from_f32(f32::from_bits((bits >> 32) as u32));
    let (score, least) = match float {
        FloatType::F16 => (narrow, R::from_f32(1.0 / (1 << 14) as f32)),
        FloatType::BF16 | FloatType::F32 => (narrow, R::from_f32(1e-27)),
        FloatType::F64 => (R::from_f64(f64::from_bits(bits)), R::from_f64(1e-290)),
    };
    if proves_sound(key) & (score >= least) & (score < R::from_f32(f32::INFINITY)) {
        R::from_f32(0.97) * score
    } else {
        R::ZERO
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::torch::distributions::{exponential, fine_exponential};
    use crate::transform::Transform;
    use crate::{Float, bf16, f16};

    /// A weight of zero is skipped, which is right only if its score is never 0 / 0.
    fn assert_positive_and_bounded<T: Transform<Value: Float>>(noise: T, least: LeastNoise) {
        let ends = (0..1 << 17).flat_map(|word: u32| [word, !word]);
        for word in ends.chain((0..=u32::MAX).step_by(40_009)) {
            for other in [0, u32::MAX] {
                let mut value = [T::Value::default()];
                noise.apply(&[other, word][2 - T::WORDS..], &mut value);
                let value = value[0].widen().to_f64();
                assert!(value > 0.0, "{word:#x}");
                assert!(value >= 0.995 * f64::from(least.of(word)), "{word:#x}");
            }
        }
    }

    #[test]
    fn noise_is_positive_and_above_its_bound() {
        assert_positive_and_bounded(exponential::<f32, f16>(1.0), LeastNoise::FALLING);
        assert_positive_and_bounded(exponential::<f32, bf16>(1.0), LeastNoise::FALLING);
        assert_positive_and_bounded(exponential::<f32, f32>(1.0), LeastNoise::FALLING);
        assert_positive_and_bounded(exponential::<f64, f64>(1.0), LeastNoise::FALLING);
        assert_positive_and_bounded(fine_exponential::<f32>(1.0), LeastNoise::RISING);
    }
}
