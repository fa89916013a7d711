//! The beta distribution, as MegEngine samples it.

use super::gamma::{FirstDraws, first_gamma_factors, gamma_factors};
use super::{Rng, uniform_below_one};
use crate::math::{expf, fma, logf, powf};

/// A beta variate, or 0 unless both parameters are positive.
#[inline(always)]
pub fn beta(rng: &mut Rng, alpha: f32, beta: f32) -> f32 {
    if alpha <= 0.0 || beta <= 0.0 {
        0.0
    } else if alpha < 1.0 && beta < 1.0 {
        johnk(rng, alpha, beta)
    } else {
        let part = gamma_factors(rng, alpha, 1.0);
        share(part, gamma_factors(rng, beta, 1.0))
    }
}

/// [`beta`], unless one of its gamma variates needs more than a first round.
#[inline(always)]
pub fn try_beta(rng: &mut Rng, alpha: f32, beta: f32) -> Option<f32> {
    // Each arm is a copy of the code, in which the compiler knows where in Philox's blocks the words are.
    match [alpha < 1.0, beta < 1.0] {
        [true, true] => Some(self::beta(rng, alpha, beta)),
        [true, false] => try_share(rng, [alpha, beta], [true, false]),
        [false, true] => try_share(rng, [alpha, beta], [false, true]),
        [false, false] => try_share(rng, [alpha, beta], [false, false]),
    }
}

#[inline(always)]
fn try_share(rng: &mut Rng, shapes: [f32; 2], is_small: [bool; 2]) -> Option<f32> {
    let (part, has_part) = first_gamma_factors(shapes[0], 1.0, FirstDraws::new(rng, is_small[0]));
    let (rest, has_rest) = first_gamma_factors(shapes[1], 1.0, FirstDraws::new(rng, is_small[1]));
    (has_part & has_rest).then_some(share(part, rest))
}

/// One gamma variate's share of the sum of two. Each comes as two factors.
#[inline(always)]
fn share(part: [f32; 2], rest: [f32; 2]) -> f32 {
    let part = part[0] * part[1];
    part / fma(rest[1], rest[0], part)
}

/// Jöhnk's method (Metrika 8, 1964). With both parameters below 1 it takes at least half its draws.
#[inline(always)]
fn johnk(rng: &mut Rng, alpha: f32, beta: f32) -> f32 {
    loop {
        let (u, v) = (uniform_below_one(rng), uniform_below_one(rng));
        let (x, y) = (powf(u, 1.0 / alpha), powf(v, 1.0 / beta));
        if x + y >= 1.0 {
            continue;
        }
        if x + y > 0.0 {
            return x / (x + y);
        }
        // Both powers underflowed, so take the same ratio in logarithms.
        let (log_x, log_y) = (logf(u) / alpha, logf(v) / beta);
        let greater = if log_x > log_y { log_x } else { log_y };
        let (log_x, log_y) = (log_x - greater, log_y - greater);
        return expf(log_x - logf(expf(log_x) + expf(log_y)));
    }
}
