//! The normals of cuRAND's host generators, which only the stand-in for libcurand gives.
//!
//! cuRAND fuses nothing there, and calls the system's math library. So do these, and their last bits follow
//! that library as cuRAND's do.

use core::f32::consts::TAU;
use core::f64::consts::PI;
use core::marker::PhantomData;

use super::normal::RADIANS_PER_STEP;
use super::one_word::{CoarsePoissonFromNormal, mirrored_f32, mirrored_f64};
use super::{Map, MrgUniform, PoissonFromNormal, Transform, Uniform};
use crate::engine::sobol::Word;
use crate::math::Real;

/// `f32` or `f64`, with the system's functions.
pub trait SystemMath: Real {
    fn ln(self) -> Self;
    fn exp(self) -> Self;
    fn sin_cos(self) -> (Self, Self);
}

macro_rules! system_math {
    ($($float:ident: $sincos:ident),*) => {$(
        impl SystemMath for $float {
            #[inline]
            fn ln(self) -> Self {
                $float::ln(self)
            }

            #[inline]
            fn exp(self) -> Self {
                $float::exp(self)
            }

            /// The standard library may call `sin` and `cos`, which need not round as `sincos` does.
            #[cfg(target_os = "linux")]
            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                unsafe extern "C" {
                    safe fn $sincos(angle: $float, sin: &mut $float, cos: &mut $float);
                }
                let (mut sin, mut cos) = (0.0, 0.0);
                $sincos(self, &mut sin, &mut cos);
                (sin, cos)
            }

            #[cfg(not(target_os = "linux"))]
            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                $float::sin_cos(self)
            }
        }
    )*};
}

system_math!(f32: sincosf, f64: sincos);

/// Box and Muller's pair, from the words of two uniforms of type `U`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair<U>(U);

macro_rules! pairs {
    ($($uniform:ty: |$draw:ident, $words:ident| $radians:expr;)*) => {$(
        impl Transform for Pair<$uniform> {
            type Value = <$uniform as Transform>::Value;
            const WORDS: usize = 2 * <$uniform>::WORDS;
            const VALUES: usize = 2;

            #[inline]
            fn apply(&self, words: &[u32], values: &mut [Self::Value]) {
                let (first, $words) = words.split_at(<$uniform>::WORDS);
                let $draw = self.0;
                let radius = (-2.0 * SystemMath::ln(one(self.0, first))).sqrt();
                let (sin, cos) = SystemMath::sin_cos($radians);
                (values[0], values[1]) = (sin * radius, cos * radius);
            }
        }
    )*};
}

pairs! {
    Uniform<f32>: |_uniform, words| words[0] as f32 * RADIANS_PER_STEP + RADIANS_PER_STEP / 2.0;
    Uniform<f64>: |uniform, words| 2.0 * one(uniform, words) * PI;
    MrgUniform<f32>: |uniform, words| one(uniform, words) * TAU;
    MrgUniform<f64>: |uniform, words| 2.0 * one(uniform, words) * PI;
}

#[inline(always)]
fn one<U: Transform>(uniform: U, words: &[u32]) -> U::Value {
    let mut value = [U::Value::default()];
    uniform.apply(words, &mut value);
    value[0]
}

/// A standard normal, by inverting its distribution function.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantile<R>(PhantomData<R>);

impl<W: Word> Map<W> for Quantile<f32> {
    type Out = f32;

    #[inline]
    fn map(&self, word: W) -> f32 {
        let (tail, scale) = mirrored_f32(word);
        scale * inverse_erfc(tail.into()) as f32
    }
}

impl<W: Word> Map<W> for Quantile<f64> {
    type Out = f64;

    #[inline]
    fn map(&self, word: W) -> f64 {
        let (tail, scale) = mirrored_f64(word);
        scale * inverse_erfc(tail)
    }
}

/// The inverse of erfc from 10^-100 to about 1, by tables 18, 39 and 59 of Blair, Edwards and Johnson
/// ("Rational Chebyshev approximations for the inverse of the error function", Math. Comp. 30, 1976).
fn inverse_erfc(y: f64) -> f64 {
    const MIDDLE: [&[f64]; 2] = [
        &[
            -23.886240104308754,
            455.6020427268913,
            -2297.7467176607147,
            4663.143353343433,
            -4379.965230838693,
            1900.7153590528135,
            -307.86872642313693,
        ],
        &[
            1.0,
            -83.28832790193657,
            927.4131916093531,
            -3508.8976383877266,
            5903.934813484367,
            -4848.163543004887,
            1899.7769186453058,
            -283.86514725366624,
        ],
    ];
    const SHOULDER: [&[f64]; 2] = [
        &[
            0.21489185007307063,
            -6.420007150720945,
            29.631331505876307,
            -47.644367129787184,
            34.8100577493575,
            -12.95419898064677,
            2.5349389220714893,
            -0.24758242362823354,
            0.009489736280868109,
        ],
        &[
            1.0,
            -12.831383833953227,
            41.40999177842889,
            -53.715373448862145,
            33.88017677959514,
            -11.315360624238055,
            2.036929504721635,
            -0.18611650627372178,
            0.006754451277885095,
        ],
    ];
    const TAIL: [&[f64]; 2] = [
        &[
            0.0027834010353747,
            0.8603009752628026,
            2.1371214997265517,
            3.159851960113209,
            3.5780402569086,
            1.533529752398989,
            0.34839207139657524,
            0.053644861147153645,
            0.00438367098771261,
            0.00013858518113496718,
            1.1738352509991667e-6,
        ],
        &[
            1.0,
            2.2859981272422907,
            4.385904525644955,
            4.663296034873664,
            3.9846608184671757,
            1.6068377709719017,
            0.35609087305900267,
            0.05396355030320082,
            0.004387342402270693,
            0.00013858762165532245,
            1.1738313872397778e-6,
        ],
    ];

    let at = |x: f64, table: [&[f64]; 2]| {
        table.map(|series| {
            series[1..]
                .iter()
                .fold(series[0], |sum, term| sum * x + term)
        })
    };
    if y <= 0.0625 {
        let x = 1.0 / (-y.ln()).sqrt();
        let [above, below] = at(x, TAIL);
        return above / (below * x);
    }
    let erf = 1.0 - y;
    let (end, table) = if erf < 0.75 {
        (0.75, MIDDLE)
    } else {
        (0.9375, SHOULDER)
    };
    let [above, below] = at(erf * erf - end * end, table);
    erf * (above / below)
}

/// The last map of a host generator's transform, which no GPU has a kernel for.
#[derive(Clone, Copy, Debug)]
pub struct OnHost<M>(pub M);

/// From a standard normal to a normal or a log-normal of type `R`.
#[derive(Clone, Copy, Debug)]
pub struct Spread<R> {
    pub mean: R,
    pub std: R,
    pub is_log_normal: bool,
}

impl<Z: Real, R: SystemMath> Map<Z> for OnHost<Spread<R>> {
    type Out = R;

    #[inline]
    fn map(&self, standard: Z) -> R {
        let normal = R::from_f64(standard.to_f64()) * self.0.std + self.0.mean;
        if self.0.is_log_normal {
            normal.exp()
        } else {
            normal
        }
    }
}

impl Map<f32> for OnHost<PoissonFromNormal> {
    type Out = u32;

    #[inline]
    fn map(&self, normal: f32) -> u32 {
        (self.0.deviation * f64::from(normal) + self.0.rate + 0.5) as u32
    }
}

impl Map<f32> for OnHost<CoarsePoissonFromNormal> {
    type Out = u32;

    #[inline]
    fn map(&self, normal: f32) -> u32 {
        (self.0.deviation * normal + self.0.rounding_rate) as u32
    }
}
