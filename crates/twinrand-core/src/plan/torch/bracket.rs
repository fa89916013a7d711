//! PyTorch's normal, which in `bf16` seldom needs the exact radius of its Box-Muller pair.
//!
//! A value moves one way as the radius grows. So if a radius that is too short and one that is too long round
//! to the same `bf16`, the true one does too. The two take 6 instructions on a GPU, and the true one takes 21.

use core::f64::consts::LN_2;

use crate::math::{Real, f32_pair_to_bf16, fma, opaque, sfu};
use crate::transform::{Affine, Narrow, Normal, Then, Transform};
use crate::{DType, Float};

/// `transformation::normal` in `TransformationHelper.h`. `R` is `E`'s working type.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TorchNormal<R, E> {
    exact: Then<Then<Normal<R>, Affine<R>>, Narrow<E>>,
    bracket: Bracket,
}

#[inline]
pub fn normal<R: Real, E: Float<Real = R>>(mean: f64, std: f64) -> TorchNormal<R, E> {
    let scaled = Then(Normal::default(), Affine::rounded(mean, std));
    TorchNormal {
        exact: Then(scaled, Narrow::default()),
        bracket: Bracket::new(mean as f32, std as f32),
    }
}

/// Two lines in the quick logarithm of the uniform, below and above the square of the radius times the deviation.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Bracket {
    slopes: [f32; 2],
    intercepts: [f32; 2],
    mean: f32,
}

/// The lines' distances from the square, in half units of the last place. The exact steps are off by up to 6, PTX's
/// manual allows the quick logarithm 4, and a line has two roundings. The upper one also covers the inverse root and
/// its product, which are off by 3.1 and count twice in a square.
const RELATIVE: [f64; 2] = [-12.5 / (1 << 24) as f64, 18.5 / (1 << 24) as f64];
/// What that manual allows the logarithm where the uniform is above 1/2.
const ABSOLUTE: [f64; 2] = [-1.0 / (1 << 22) as f64, 1.0 / (1 << 22) as f64];

impl Bracket {
    #[inline]
    fn new(mean: f32, std: f32) -> Self {
        let scale = 2.0 * LN_2 * f64::from(std) * f64::from(std);
        let slopes = RELATIVE.map(|it| (-scale * (1.0 + it)) as f32);
        let intercepts = ABSOLUTE.map(|it| (scale * it) as f32);
        // Elsewhere a square could overflow or underflow. A NaN bound agrees with the other only if the mean is NaN.
        let (slopes, intercepts) = if (1e-15..1e15).contains(&std) {
            (slopes, intercepts)
        } else {
            ([0.0; 2], [f32::NAN, 1.0])
        };
        Self {
            slopes,
            intercepts,
            mean,
        }
    }

    /// If a square lies between `low` and `high`, its root lies between `low / √high` and `√high`.
    #[inline(always)]
    fn radii(&self, uniform: f32) -> [f32; 2] {
        let log = sfu::lg2_ftz(uniform);
        let low = fma(log, self.slopes[0], self.intercepts[0]);
        let high = fma(log, self.slopes[1], self.intercepts[1]);
        let inverse_root = sfu::rsqrt_ftz(high);
        [low * inverse_root, high * inverse_root]
    }

    /// The bits of a pair of `bf16`s, by the short radius and by the long one.
    #[inline(always)]
    fn pairs(&self, words: &[u32]) -> [u32; 2] {
        let [uniform, radians] = Normal::<f32>::default().pair_arguments(words);
        let ([short, long], (sin, cos)) = (self.radii(uniform), sfu::sin_cos(radians));
        [
            f32_pair_to_bf16(fma(short, sin, self.mean), fma(short, cos, self.mean)),
            f32_pair_to_bf16(fma(long, sin, self.mean), fma(long, cos, self.mean)),
        ]
    }
}

impl<R: Real, E: Float<Real = R>> Transform for TorchNormal<R, E>
where
    Normal<R>: Transform<Value = R>,
{
    type Value = E;
    const WORDS: usize = Normal::<R>::WORDS;
    const VALUES: usize = 2;
    const HAS_PAIR: bool = Normal::<R>::HAS_PAIR;

    #[inline(always)]
    fn apply(&self, words: &[u32], values: &mut [E]) {
        self.exact.apply(words, values);
    }

    #[inline(always)]
    fn pair_arguments(&self, words: &[u32]) -> [f32; 2] {
        self.exact.pair_arguments(words)
    }

    #[inline(always)]
    fn apply_with(&self, words: &[u32], pair: [f32; 2], values: &mut [E]) {
        self.exact.apply_with(words, pair, values);
    }

    #[inline(always)]
    fn apply_block(&self, block: &[u32; 4], values: &mut [E]) {
        if E::DTYPE != DType::BF16 {
            return self.exact.apply_block(block, values);
        }
        let (first, second) = (self.bracket.pairs(block), self.bracket.pairs(&block[2..]));
        let mut pairs = [first[0], second[0]];
        if (first[0] ^ first[1]) | (second[0] ^ second[1]) != 0 {
            let mut unrounded = [R::ZERO; 4];
            self.exact.0.apply_block(block, &mut unrounded);
            let [a, b, c, d] = unrounded.map(R::to_f32);
            pairs = [f32_pair_to_bf16(a, b), f32_pair_to_bf16(c, d)];
        }
        // Otherwise each branch would take the pairs apart for itself.
        let [first, second] = pairs.map(opaque);
        let halves = [first, first >> 16, second, second >> 16];
        values[..4].copy_from_slice(&halves.map(|half| bytemuck::cast(half as u16)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bf16;
    use crate::engine::{Engine, Philox};
    use crate::math::box_muller_radius;
    use crate::transform::{Bits, unit_f32};

    /// With room for the exact value's product with the sine, and for another deviation's rounding of the slopes.
    fn assert_bracketed(uniforms: impl Iterator<Item = u32>) {
        let (bracket, room) = (Bracket::new(0.0, 1.0), f64::from(f32::EPSILON));
        for uniform in uniforms.map(f32::from_bits) {
            let exact = f64::from(box_muller_radius(uniform));
            let [short, long] = bracket.radii(uniform).map(f64::from);
            assert!(short < exact * (1.0 - room), "{uniform:e}");
            assert!(long > exact * (1.0 + room), "{uniform:e}");
        }
    }

    #[test]
    fn the_radius_is_bracketed() {
        let (least, one) = (unit_f32(0).to_bits(), 1f32.to_bits());
        assert_bracketed((least..one).step_by(1009).chain(one - (1 << 16)..=one));
    }

    #[test]
    #[ignore = "sweeps 2^28 uniforms"]
    fn every_radius_is_bracketed() {
        assert_bracketed(unit_f32(0).to_bits()..=1f32.to_bits());
    }

    #[test]
    fn a_block_has_the_exact_values() {
        let (infinity, nan) = (f64::INFINITY, f64::NAN);
        let means = [0.0, -0.0, 1.0, -3e-3, 1e-40, 3e38, infinity, -infinity, nan];
        let stds = [
            1.0, 0.02, 2e-15, 9e14, 0.0, -1.0, 1e-40, 3e38, infinity, nan,
        ];
        let edges = [0, 1 << 30, 1 << 31, !255, u32::MAX];
        let mut rng = Philox::new(1, 0, 0);
        for (mean, std) in means.iter().flat_map(|&mean| stds.map(|std| (mean, std))) {
            let transform = normal::<f32, bf16>(mean, std);
            for case in 0..4000 {
                let mut block: [u32; 4] = rng.draw(&Bits);
                if case < 25 {
                    block[..2].copy_from_slice(&[edges[case / 5], edges[case % 5]]);
                }
                let (mut found, mut exact) = ([bf16::ZERO; 4], [bf16::ZERO; 4]);
                transform.apply_block(&block, &mut found);
                transform.exact.apply_block(&block, &mut exact);
                let [found, exact] = [found, exact].map(|it| it.map(bf16::to_bits));
                assert_eq!(found, exact, "{block:x?} with {mean} and {std}");
            }
        }
    }
}
