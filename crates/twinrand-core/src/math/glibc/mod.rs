//! The routines of the GNU C library that the originals call on the host, with their bits.
//!
//! They are those of release 2.36 on a processor with FMA, so each fused product is the one that its compiler
//! chose. Those for tensors are written without branches, so that a loop over them vectorises.

mod circular;
mod erf;
mod powers;
mod tables;

pub use circular::{sin_cos, sin_cosf, tan};
pub use erf::erff;
pub use powers::{exp, log, logf, pow};

use super::polynomial::f64s;
use super::words::{ROUNDER, high_word};
use super::{fma, select};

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
        return log(f64::from((1..=k as u32).product::<u32>()));
    }
    let z = 1.0 / x;
    let series = W[1..6].iter().fold(W[0], |sum, w| w + z * z * sum);
    (x - 0.5) * (log(x) - 1.0) + (W[6] + z * series)
}

#[cfg(test)]
mod tests {
    use core::f64::consts::{FRAC_PI_2, LN_2};

    use super::*;

    /// The checksums are of glibc 2.36's own results, so they hold whatever this machine's library is.
    #[test]
    fn the_results_are_those_of_glibc() {
        fn checksum((low, high): (f64, f64), function: impl Fn(f64) -> f64) -> u64 {
            let mut engine = crate::engine::Mt19937::new(1);
            (0..1_000_000).fold(0u64, |sum, _| {
                let bits = u64::from(engine.word()) << 21 ^ u64::from(engine.word());
                let x = low + (high - low) * (bits as f64 / (1u64 << 53) as f64);
                sum.wrapping_mul(31).wrapping_add(function(x).to_bits())
            })
        }
        let turn = (0.0, core::f64::consts::TAU);
        let found = [
            checksum((0.0, 1.2), log),
            checksum((0.0, 1e12), log),
            checksum((-760.0, 720.0), exp),
            checksum((0.0, 1.0), |x| pow(x, 3.7)),
            checksum((0.0, 1.0), |x| pow(x, 700.1)),
            checksum(turn, |x| sin_cos(x).0),
            checksum(turn, |x| sin_cos(x).1),
            checksum((-FRAC_PI_2, FRAC_PI_2), tan),
            checksum((0.0, 1.0), log_of_complement),
            checksum((0.0, 1e-8), log_of_complement),
            checksum((0.0, 1.0), |x| logf(x as f32).into()),
            checksum(turn, |x| sin_cosf(x as f32).0.into()),
            checksum(turn, |x| sin_cosf(x as f32).1.into()),
        ];
        assert_eq!(
            found,
            [
                0x6FB9_403D_4C6E_5A6D,
                0xA6FC_F0F3_5954_3FF8,
                0xE84A_AB8D_1485_4421,
                0x0F2D_E8F3_09A6_A03B,
                0x9559_DEC2_4ECC_8916,
                0x6CEA_41F5_92B8_5DBA,
                0xA974_CDEF_1410_C356,
                0x1FB6_8B67_AD6A_1074,
                0x6547_1A09_9027_36BE,
                0x759C_FD72_B5B5_D0A5,
                0xAB0A_C1FF_A000_0000,
                0x8113_9D87_A000_0000,
                0xD572_E22E_8000_0000,
            ]
        );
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
