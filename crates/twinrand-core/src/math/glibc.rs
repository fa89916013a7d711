//! Stand-ins for the `f64` functions of the GNU C library, for streams that were defined on a CPU.
//!
//! glibc's `log`, `exp`, `pow`, `sin`, `cos` and `tan` nearly always give the correctly rounded result. So do
//! these: each is a Taylor series in double-double arithmetic, good to about 64 bits, with no table and no
//! branch. glibc's `log1p` and `lgamma` are fdlibm's, whose errors are larger, so those follow its formulas.

use core::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E};

use super::polynomial::f64s;
use super::wide::Wide;
use super::words::{ROUNDER, high_word};
use super::{fma, select};

const WIDE_LN_2: Wide = Wide::new(LN_2, 2.319_046_813_846_299_6e-17);
const WIDE_FRAC_PI_2: Wide = Wide::new(FRAC_PI_2, 6.123_233_995_736_766e-17);

/// The coefficients `1 / whole` of a series, highest power first: `small` in `f64`, then `large` in full.
macro_rules! series {
    ($x:expr, small: $($small:expr),+; large: $($large:expr),+) => {
        $x.polynomial(
            [$(const { 1.0 / ($small as i64) as f64 }),+],
            [$(const { Wide::reciprocal($large) }),+],
        )
    };
}

const fn factorial(n: i64) -> i64 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

/// Splits a positive normal `x` into a power of two and a factor from about √½ to √2, as fdlibm does.
#[inline(always)]
fn exponent_and_factor(x: f64) -> (f64, f64) {
    const SQRT_HALF: u64 = 0x3FE6_A09E << 32;
    let shifted = x.to_bits().wrapping_add(1f64.to_bits() - SQRT_HALF);
    let exponent = f64::from_bits(ROUNDER.to_bits() | shifted >> 52) - (ROUNDER + 1023.0);
    (
        exponent,
        f64::from_bits((shifted & ((1 << 52) - 1)) + SQRT_HALF),
    )
}

#[inline(always)]
fn wide_log(x: f64) -> Wide {
    let (exponent, factor) = exponent_and_factor(x);
    // ln(factor) = 2 atanh(s) = 2s (1 + s²/3 + s⁴/5 + …)
    let s = Wide::new(factor - 1.0, 0.0) / Wide::sum(factor, 1.0);
    let series = series!(s * s, small: 25, 23, 21, 19, 17, 15, 13, 11, 9, 7, 5; large: 3, 1);
    let of_factor = Wide::new(2.0 * s.high, 2.0 * s.low) * series;
    (Wide::new(exponent, 0.0) * WIDE_LN_2).plus_smaller(of_factor)
}

/// The natural logarithm of a positive normal number, or of zero.
#[inline(always)]
pub fn log(x: f64) -> f64 {
    select(x == 0.0, f64::NEG_INFINITY, wide_log(x).rounded())
}

/// `x` less the nearest multiple of `period`, and that multiple's number plus [`ROUNDER`].
#[inline(always)]
fn reduced(x: f64, period: Wide, inverse: f64) -> (Wide, f64) {
    let shifted = fma(x, inverse, ROUNDER);
    let count = shifted - ROUNDER;
    // The first product cancels the leading bits of `x`, so its sum is exact.
    let rest = Wide::sum(fma(-count, period.high, x), -count * period.low);
    (rest, shifted)
}

/// Beyond this, `exp` is 0 or infinite. Within it, each half of the result's power of two is normal.
const EXP_LIMIT: f64 = 750.0;

/// `e` to the power of `x`.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let held = x.clamp(-EXP_LIMIT, EXP_LIMIT);
    let (r, shifted) = reduced(held, WIDE_LN_2, LOG2_E);
    scaled_exp(r, shifted)
}

/// A `base` in (0, 1] to a positive power.
#[inline(always)]
pub fn pow(base: f64, exponent: f64) -> f64 {
    let x = wide_log(base) * Wide::new(exponent, 0.0);
    if base == 1.0 || x.high < -EXP_LIMIT {
        return f64::from(base == 1.0);
    }
    let (r, shifted) = reduced(x.high, WIDE_LN_2, LOG2_E);
    scaled_exp(Wide::sum(r.high, r.low + x.low), shifted)
}

/// e^r 2^k, for the results of [`reduced`].
#[inline(always)]
fn scaled_exp(r: Wide, shifted: f64) -> f64 {
    let series = series!(r,
        small: factorial(15), factorial(14), factorial(13), factorial(12), factorial(11), factorial(10),
            factorial(9), factorial(8), factorial(7), 720, 120, 24;
        large: 6, 2, 1, 1);
    let biased = shifted.to_bits().wrapping_add(2 * 1023) & 0xFFF;
    let power = |exponent: u64| f64::from_bits(exponent << 52);
    series.rounded() * power(biased / 2) * power(biased - biased / 2)
}

/// The sine and the cosine of an angle of at most a few turns.
#[inline(always)]
fn wide_sin_cos(angle: f64) -> (Wide, Wide) {
    let (r, shifted) = reduced(angle, WIDE_FRAC_PI_2, FRAC_2_PI);
    let z = -(r * r);
    let sin = r
        * series!(z,
        small: factorial(19), factorial(17), factorial(15), factorial(13), factorial(11), factorial(9), 5040;
        large: 120, 6, 1);
    let cos = series!(z,
        small: factorial(18), factorial(16), factorial(14), factorial(12), factorial(10), factorial(8), 720;
        large: 24, 2, 1);
    let choose = |condition, a: Wide, b: Wide| {
        Wide::new(
            select(condition, a.high, b.high),
            select(condition, a.low, b.low),
        )
    };
    let [odd, opposite] = [shifted.to_bits() & 1 != 0, shifted.to_bits() & 2 != 0];
    let (sin, cos) = (choose(odd, cos, sin), choose(odd, -sin, cos));
    (choose(opposite, -sin, sin), choose(opposite, -cos, cos))
}

/// The sine and the cosine of an angle of at most a few turns.
#[inline(always)]
pub fn sin_cos(angle: f64) -> (f64, f64) {
    let (sin, cos) = wide_sin_cos(angle);
    (sin.rounded(), cos.rounded())
}

/// The tangent of an angle of at most a few turns.
#[inline(always)]
pub fn tan(angle: f64) -> f64 {
    let (sin, cos) = wide_sin_cos(angle);
    (sin / cos).rounded()
}

/// `ln(1 - x)` for an `x` in [0, 1): `log1p(-x)`.
///
/// The method and the coefficients are those of fdlibm's `s_log1p.c`. The grouping of the polynomial and
/// the fused products are those of glibc's build for processors with FMA.
#[inline(always)]
pub fn log_of_complement(x: f64) -> f64 {
    const LN_2_PARTS: [f64; 2] = f64s([0x3FE6_2E42_FEE0_0000, 0x3DEA_39EF_3579_3C76]);
    const P: [f64; 7] = f64s([
        0x3FE5_5555_5555_5593,
        0x3FD9_9999_9997_FA04,
        0x3FD2_4924_9422_9359,
        0x3FCC_71C5_1D8E_78AF,
        0x3FC7_4664_96CB_03DE,
        0x3FC3_9A09_D078_C69F,
        0x3FC2_F112_DF3E_5244,
    ]);
    // 1 - x = 2^k (1 + f). Below about 1 - √½, k is 0 and f needs no rounding.
    let (small, complement) = (high_word(x) <= 0x3FD2_BEC3, 1.0 - x);
    let (k, factor) = exponent_and_factor(complement);
    let f = select(small, -x, factor - 1.0);
    let (half_square, s) = (0.5 * f * f, f / (2.0 + f));
    let z = s * s;
    let (z2, z4) = (z * z, z * z * (z * z));
    let r = fma(z, P[0], z2 * fma(z, P[2], P[1]));
    let r = fma(z4 * z2, fma(z, P[6], P[5]), fma(z4, fma(z, P[4], P[3]), r));
    let product = s * (half_square + r);
    let tail = fma(k, LN_2_PARTS[1], (-x - (complement - 1.0)) / complement);
    let scaled = fma(k, LN_2_PARTS[0], -((half_square - (product + tail)) - f));
    let unscaled = select(
        x < 1.0 / (1 << 29) as f64,
        fma(x * x, -0.5, -x),
        f - (half_square - product),
    );
    select(small, unscaled, scaled)
}

/// `ln(k!)` for a whole number `k`: `lgamma(k + 1)`. From 7 on it is Stirling's series, with the
/// coefficients of fdlibm's `e_lgamma_r.c`.
#[inline]
pub fn log_factorial(k: f64) -> f64 {
    const W: [f64; 7] = f64s([
        0xBF5A_B89D_0B9E_43E4,
        0x3F4B_67BA_4CDA_D5D1,
        0xBF43_80CB_8C0F_E741,
        0x3F4A_019F_98CF_38B6,
        0xBF66_C16C_16B0_2E5C,
        0x3FB5_5555_5555_553B,
        0x3FDA_CFE3_90C9_7D69,
    ]);
    let x = k + 1.0;
    if x < 8.0 {
        return log(factorial(k.max(0.0) as i64) as f64);
    }
    let z = 1.0 / x;
    let series = W[1..6].iter().fold(W[0], |sum, w| w + z * z * sum);
    (x - 0.5) * (log(x) - 1.0) + (W[6] + z * series)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On how many of 100,000 arguments two functions differ. None may do so by more than a last place.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn misses(range: (f64, f64), ours: fn(f64) -> f64, theirs: fn(f64) -> f64) -> usize {
        let mut engine = crate::engine::Mt19937::new(1);
        let mut miss = || {
            let bits = u64::from(engine.word()) << 21 ^ u64::from(engine.word());
            let x = range.0 + (range.1 - range.0) * (bits as f64 / (1u64 << 53) as f64);
            let distance = ours(x).to_bits().abs_diff(theirs(x).to_bits());
            assert!(distance <= 1, "{distance} places off at {x:e}");
            distance == 1
        };
        (0..100_000).filter(|_| miss()).count()
    }

    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn all_but_a_few_results_are_those_of_glibc() {
        let turn = (0.0, core::f64::consts::TAU);
        let counts = [
            misses((0.0, 1.0), log, f64::ln),
            misses((0.0, 1e12), log, f64::ln),
            misses((-760.0, 720.0), exp, f64::exp),
            misses((0.0, 1.0), |x| pow(x, 3.7), |x| x.powf(3.7)),
            misses(turn, |x| sin_cos(x).0, f64::sin),
            misses(turn, |x| sin_cos(x).1, f64::cos),
            misses((-FRAC_PI_2, FRAC_PI_2), tan, f64::tan),
            misses((0.0, 1.0), log_of_complement, |x| (-x).ln_1p()),
            misses((0.0, 1e-8), log_of_complement, |x| (-x).ln_1p()),
        ];
        assert!(counts.iter().all(|&count| count < 400), "{counts:?}");
    }

    #[test]
    fn the_ends_of_the_domains_are_exact() {
        let pairs = [
            (log(0.0), f64::NEG_INFINITY),
            (log(1.0), 0.0),
            (log_of_complement(0.0), -0.0),
            (log_of_complement(0.5), -LN_2),
            (exp(0.0), 1.0),
            (exp(f64::NEG_INFINITY), 0.0),
            (exp(f64::INFINITY), f64::INFINITY),
            (sin_cos(0.0).0, 0.0),
            (
                sin_cos(core::f64::consts::PI).0,
                1.224_646_799_147_353_2e-16,
            ),
            (tan(-FRAC_PI_2), -1.633_123_935_319_537e16),
            (log_factorial(0.0), 0.0),
            (log_factorial(2.0), LN_2),
        ];
        for (index, (ours, exact)) in pairs.into_iter().enumerate() {
            assert_eq!(ours.to_bits(), exact.to_bits(), "pair {index}");
        }
        assert!(exp(f64::NAN).is_nan());
    }
}
