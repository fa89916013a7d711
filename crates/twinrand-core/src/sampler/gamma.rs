//! The gamma distribution, by Marsaglia and Tsang's method (ACM TOMS 26(3), 2000).
//!
//! The constants and the fusing are those that nvcc 13.0 gives MegEngine's and PyTorch's kernels.

use core::f32::consts::LN_2;
use core::hint::select_unpredictable as select;

use super::{Rng, below_one, uniform_below_one};
use crate::math::{Real, Toolkit, fma, powf, sfu, sqrt};
use crate::plan::any_span::rounded_to;
use crate::{Float, FloatType, f16};

/// The method's constants for a shape of at least 1. Its own keep their `f32` values in `f64`.
struct Method<R> {
    d: R,
    c: R,
}

impl<R: Real> Method<R> {
    #[inline(always)]
    fn new(shape: R) -> Self {
        let d = shape - R::from_f32(1.0 / 3.0);
        let c = R::ONE / sqrt(R::from_f32(9.0) * d);
        Self { d, c }
    }

    /// The cube root of the proposal for a normal `x`. Only a positive one counts.
    #[inline(always)]
    fn root(&self, x: R) -> R {
        fma(self.c, x, R::ONE)
    }

    /// The quick test. It takes nine draws in ten whatever the shape is, NaN included.
    #[inline(always)]
    fn is_squeezed(u: R, square: R) -> bool {
        u < fma(square, R::from_f32(-0.0331) * square, R::ONE)
    }

    #[inline(always)]
    fn is_accepted(&self, u: R, square: R, v: R) -> bool {
        u.cuda_log()
            < fma(
                square,
                R::from_f32(0.5),
                self.d * (R::ONE - v + v.cuda_log()),
            )
    }

    /// What [`is_accepted`](Self::is_accepted) would say, from the GPU's quick logarithm, unless that is too
    /// close to call.
    #[inline(always)]
    fn quick_verdict(&self, u: R, square: R, v: R) -> Option<bool> {
        let (d, v) = (self.d.to_f32(), v.to_f32());
        let log2_v = sfu::lg2_ftz(v);
        let bound = fma(square.to_f32(), 0.5, d * fma(log2_v, LN_2, 1.0 - v));
        let lead = fma(sfu::lg2_ftz(u.to_f32()), -LN_2, bound);
        // Over four times what the logarithms and the roundings of both tests can differ by. An infinity or
        // a NaN anywhere leaves the call open.
        let doubt = fma(d, log2_v.abs(), d + 4.0) / 65_536.0;
        (lead.abs() > doubt).then_some(lead > 0.0)
    }

    #[inline(always)]
    fn passes(&self, u: R, square: R, v: R) -> bool {
        if Self::is_squeezed(u, square) {
            return true;
        }
        // Nearly every warp has a thread that comes this far. A CPU only models the quick logarithm.
        if cfg!(target_arch = "nvptx64")
            && let Some(verdict) = self.quick_verdict(u, square, v)
        {
            return verdict;
        }
        self.is_accepted(u, square, v)
    }

    /// Makes a proposal, and returns it if it is accepted.
    #[inline(always)]
    fn round(&self, rng: &mut Rng, uniform: impl Fn(&mut Rng) -> R) -> Option<R> {
        let x = R::from_f32(rng.normal());
        let y = self.root(x);
        if y <= R::ZERO {
            return None;
        }
        let v = y * y * y;
        self.passes(uniform(rng), x * x, v).then_some(v)
    }

    /// A proposal with no branch, and whether it is sure to be accepted.
    #[inline(always)]
    fn first_round(&self, normal: f32, u: R) -> (R, bool) {
        let x = R::from_f32(normal);
        let y = self.root(x);
        let (v, square) = (y * y * y, x * x);
        let is_accepted = if cfg!(target_arch = "nvptx64") {
            self.quick_verdict(u, square, v) == Some(true)
        } else {
            self.is_accepted(u, square, v)
        };
        (
            v,
            (y > R::ZERO) & (Self::is_squeezed(u, square) | is_accepted),
        )
    }
}

/// What a gamma variate draws if its first proposal is accepted, in the order of the fields.
#[derive(Clone, Copy)]
pub struct FirstDraws {
    /// A uniform that only a shape below 1 draws.
    pub boost: Option<f32>,
    pub normal: f32,
    pub uniform: f32,
}

impl FirstDraws {
    #[inline(always)]
    pub fn new(rng: &mut Rng, is_shape_small: bool) -> Self {
        Self {
            boost: if is_shape_small {
                Some(rng.uniform())
            } else {
                None
            },
            normal: rng.normal(),
            uniform: rng.uniform(),
        }
    }
}

/// Two numbers whose product is `factor` times a gamma variate of a `shape` of at least 1. They are
/// kept apart because a beta fuses that product into a sum.
#[inline(always)]
fn marsaglia_tsang<R: Real>(
    rng: &mut Rng,
    shape: R,
    factor: R,
    uniform: impl Fn(&mut Rng) -> R,
) -> [R; 2] {
    let method = Method::new(shape);
    // The first round stands apart, so that the compiler knows where in Philox's block its words are.
    let mut accepted = method.round(rng, &uniform);
    loop {
        match accepted {
            Some(v) => return [factor * method.d, v],
            None => accepted = method.round(rng, &uniform),
        }
    }
}

/// The two factors of [`scaled_gamma`], for a positive shape.
#[inline(always)]
pub(super) fn gamma_factors(rng: &mut Rng, mut shape: f32, mut scale: f32) -> [f32; 2] {
    if shape < 1.0 {
        (shape, scale) = boosted(shape, scale, rng.uniform());
    }
    marsaglia_tsang(rng, shape, scale, uniform_below_one)
}

/// The first round of [`gamma_factors`], with no branch, and whether it is sure to be the last.
#[inline(always)]
pub(super) fn first_gamma_factors(shape: f32, scale: f32, draws: FirstDraws) -> ([f32; 2], bool) {
    let (raised, scale) = match draws.boost {
        Some(uniform) => boosted(shape, scale, uniform),
        None => (shape, scale),
    };
    let method = Method::new(raised);
    let (v, is_accepted) = method.first_round(draws.normal, below_one(draws.uniform));
    ([scale * method.d, v], (shape > 0.0) & is_accepted)
}

/// The shape and the scale that MegEngine takes in place of a shape below 1.
#[inline(always)]
fn boosted(shape: f32, scale: f32, uniform: f32) -> (f32, f32) {
    (shape + 1.0, scale * powf(below_one(uniform), 1.0 / shape))
}

/// MegEngine's gamma. A shape that is not positive gives 0.
#[inline(always)]
pub fn scaled_gamma(rng: &mut Rng, shape: f32, scale: f32) -> f32 {
    if shape <= 0.0 {
        return 0.0;
    }
    let [first, second] = gamma_factors(rng, shape, scale);
    first * second
}

/// The first round of [`scaled_gamma`], with no branch: a sample, and whether it is sure to be the result.
#[inline(always)]
pub fn first_round_of_scaled_gamma(shape: f32, scale: f32, draws: FirstDraws) -> (f32, bool) {
    let ([first, second], is_result) = first_gamma_factors(shape, scale, draws);
    (first * second, is_result)
}

/// PyTorch's gamma for a tensor of type `float`: never below that type's least normal number.
///
/// `CUDA_11` is for `f32` in a build that has [`Toolkit::Cuda11`]'s `powf`.
#[inline(always)]
pub fn standard_gamma<R: Real, const CUDA_11: bool>(
    rng: &mut Rng,
    mut shape: R,
    float: FloatType,
) -> R {
    let least = least_normal(float);
    if shape == R::ZERO {
        return least;
    }
    let mut factor = R::ONE;
    if shape < R::ONE {
        factor = boost_factor::<R, CUDA_11>(shape, rng.uniform());
        shape = rounded_to(float, shape + R::ONE);
    }
    let [first, second] = marsaglia_tsang(rng, shape, factor, mirrored_uniform);
    at_least(least, first * second)
}

/// The first round of [`standard_gamma`], with no branch.
#[derive(Clone, Copy)]
pub struct FirstRoundOfGamma<R, const CUDA_11: bool> {
    float: FloatType,
    least: R,
}

impl<R: Real, const CUDA_11: bool> FirstRoundOfGamma<R, CUDA_11> {
    #[inline(always)]
    pub fn new(float: FloatType) -> Self {
        let least = least_normal(float);
        Self { float, least }
    }

    /// A sample, and whether it is sure to be the result.
    #[inline(always)]
    pub fn take(self, shape: R, draws: FirstDraws) -> (R, bool) {
        let (factor, raised) = match draws.boost {
            Some(uniform) => {
                // A `match` on the type would keep a loop from vectorising.
                let raised = shape + R::ONE;
                let or_in =
                    |half, other| select(self.float == half, rounded_to(half, raised), other);
                let raised = or_in(FloatType::F16, or_in(FloatType::BF16, raised));
                (boost_factor::<R, CUDA_11>(shape, uniform), raised)
            }
            None => (R::ONE, shape),
        };
        let method = Method::new(raised);
        let (v, is_accepted) = method.first_round(draws.normal, mirrored(draws.uniform));
        let sample = at_least(self.least, factor * method.d * v);
        (sample, (shape > R::ZERO) & is_accepted)
    }
}

/// A gamma variate of a shape below 1 is this factor times one whose shape is larger by 1.
#[inline(always)]
fn boost_factor<R: Real, const CUDA_11: bool>(shape: R, uniform: f32) -> R {
    let (base, exponent) = (mirrored::<R>(uniform), R::ONE / shape);
    if CUDA_11 {
        R::from_f32(Toolkit::Cuda11.powf(base.to_f32(), exponent.to_f32()))
    } else {
        base.cuda_pow(exponent)
    }
}

#[inline(always)]
fn least_normal<R: Real>(float: FloatType) -> R {
    match float {
        FloatType::F16 => R::from_f32(f16::MIN_POSITIVE.widen()),
        FloatType::F64 => R::from_f64(f64::MIN_POSITIVE),
        FloatType::BF16 | FloatType::F32 => R::from_f32(f32::MIN_POSITIVE),
    }
}

/// A NaN stays.
#[inline(always)]
fn at_least<R: Real>(least: R, sample: R) -> R {
    if sample < least { least } else { sample }
}

/// PyTorch's uniform in [0, 1]. Its draw is an `f32` in `f64` too.
#[inline(always)]
fn mirrored<R: Real>(uniform: f32) -> R {
    R::ONE - R::from_f32(uniform)
}

#[inline(always)]
fn mirrored_uniform<R: Real>(rng: &mut Rng) -> R {
    mirrored(rng.uniform())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tries uniforms from next to the bound to far from it, and returns the share that is left open.
    fn check_around_the_bound<R: Real>(shape: f32) -> f64 {
        let method = Method::new(R::from_f32(shape));
        let mut rng = Rng::philox(shape.to_bits().into(), 0, 0);
        let (mut tries, mut open) = (0, 0);
        for _ in 0..20_000 {
            // Up to beyond the largest normal, which is 6.8.
            let x = R::from_f32(14.0 * (rng.uniform() - 0.5));
            let y = method.root(x);
            if y <= R::ZERO {
                continue;
            }
            let (v, square) = (y * y * y, x * x);
            let [d, wide_v] = [method.d.to_f64(), v.to_f64()];
            let bound = square.to_f64() / 2.0 + d * (1.0 - wide_v + wide_v.cuda_log());
            for bits in 0..24 {
                let distance = f64::from(rng.uniform() - 0.5) / f64::from(1 << bits);
                let u = R::from_f64((bound + distance).cuda_exp().clamp(2e-10, 1.0));
                let (quick, exact) = (
                    method.quick_verdict(u, square, v),
                    method.is_accepted(u, square, v),
                );
                assert_ne!(
                    quick,
                    Some(!exact),
                    "shape {shape}, x {}, u {}",
                    x.to_f64(),
                    u.to_f64()
                );
            }
            tries += 1;
            open += u32::from(
                method
                    .quick_verdict(R::from_f32(rng.uniform()), square, v)
                    .is_none(),
            );
        }
        f64::from(open) / f64::from(tries)
    }

    #[test]
    fn the_quick_verdict_is_the_exact_one_and_seldom_open() {
        // Negative shapes are raised to the first two.
        for shape in [
            0.33334, 0.5, 1.0, 1.001, 1.5, 2.5, 7.0, 40.0, 1e3, 3e4, 1e6, 1e9, 1e30,
        ] {
            let open =
                check_around_the_bound::<f32>(shape).max(check_around_the_bound::<f64>(shape));
            assert!(shape > 40.0 || open < 0.003, "shape {shape} leaves {open}");
        }
    }
}
