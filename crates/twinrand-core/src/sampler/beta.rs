//! The beta distribution, as MegEngine samples it.

use super::gamma::gamma_factors;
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
        let [first, second] = gamma_factors(rng, alpha, 1.0);
        let part = first * second;
        let [first, second] = gamma_factors(rng, beta, 1.0);
        part / fma(second, first, part)
    }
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
