//! A round of Poisson's rejection from estimates, wherever their errors cannot change its outcome.
//!
//! The exact round uses the special function unit a dozen times, which a CPU has to model. But all that comes of it
//! is a whole number and a verdict. The bounds below are in units of ε = 2^-24. They take the unit's and our own
//! routines to differ by 5ε in a root, 3ε in a reciprocal, 7ε + 3ε|x| in `exp(x)`, and 3ε + 6ε|y| in a logarithm `y`.

use crate::device::Proposal;
use crate::device::poisson::{Rejection, Routines};
use crate::math::{estimate_expf, floor, fma, logf, sqrt};
use crate::transform::unit_f32;

const EPSILON: f32 = 1.0 / (1 << 24) as f32;
/// From here on, two terms of Stirling's series are within the bound on the mass.
const LEAST_COUNT: f32 = 8.0;

/// Plain arithmetic, which is quick in a CPU's vectors.
struct Estimates;

impl Routines for Estimates {
    #[inline(always)]
    fn rsqrt(x: f32) -> f32 {
        1.0 / sqrt(x)
    }

    #[inline(always)]
    fn rcp(x: f32) -> f32 {
        1.0 / x
    }

    #[inline(always)]
    fn log(x: f32) -> f32 {
        logf(x)
    }

    #[inline(always)]
    fn exp(x: f32) -> f32 {
        estimate_expf(x)
    }
}

/// A number, and how far the exact round's can be from it. Each doubt is over three times the worst case.
#[derive(Clone, Copy)]
struct Estimate {
    value: f32,
    doubt: f32,
}

/// The proposal before it is rounded down, in either form.
#[inline(always)]
fn position(method: &Rejection<Estimates>, uniform: f32) -> Estimate {
    let value = method.position(uniform, Proposal::Fused);
    // Near a uniform of 1, the logarithm's argument has lost most of its bits. The worst case is
    // 36ε width / (1 - uniform) + 22ε |value - rate| + 2ε rate.
    let near_one = 2.0 / (method.slope * (1.0 - uniform));
    let size = near_one + (value - method.rate).abs() + method.rate / 8.0;
    let doubt = 128.0 * EPSILON * size;
    Estimate { value, doubt }
}

#[inline(always)]
fn envelope(method: &Rejection<Estimates>, x: f32) -> Estimate {
    // It is a difference of two numbers up to 1, each within 20ε, and so within 54ε however small it is.
    let (value, doubt) = (method.envelope(x), 256.0 * EPSILON);
    Estimate { value, doubt }
}

#[inline(always)]
fn mass(method: &Rejection<Estimates>, x: f32) -> Estimate {
    const LN_ROOT_TWO_PI: f32 = 0.918_938_5;

    let a = x + 1.0;
    let log_factorial = fma(a - 0.5, logf(a), -a) + (LN_ROOT_TWO_PI + 1.0 / (12.0 * a));
    let value = estimate_expf(method.log_mass(x, log_factorial));
    // Its logarithm is a difference of large terms, and within 19ε of them.
    let doubt = value * 64.0 * EPSILON * fma(x, logf(method.rate), method.rate);
    Estimate { value, doubt }
}

/// What estimates say of a round.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub count: f32,
    pub is_accepted: bool,
    /// Without this the others mean nothing, and the exact round must be taken.
    pub is_sure: bool,
}

/// Estimates [`by_rejection`](super::poisson_rounds::by_rejection), with no branch. An infinity or a NaN anywhere
/// leaves it unsure.
#[inline(always)]
pub fn estimate_rejection(rate: f32, [first, second]: [u32; 2]) -> Outcome {
    let (method, height) = (Rejection::new(rate), unit_f32(second));
    let position = position(&method, unit_f32(first));
    let count = floor(position.value);
    let has_count = (position.value - count - 0.5).abs() + position.doubt < 0.5;

    let (envelope, mass) = (envelope(&method, count), mass(&method, count));
    let lead = mass.value - height * envelope.value;
    let has_verdict = lead.abs() > fma(height, envelope.doubt, mass.doubt);
    Outcome {
        count,
        is_accepted: lead > 0.0,
        is_sure: has_count
            & (count >= LEAST_COUNT)
            & (envelope.value > envelope.doubt)
            & has_verdict,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::State;
    use crate::device::poisson::{Instructions, log_factorial};
    use crate::sampler::poisson_rounds::by_rejection;

    /// Rates from 64 to 4000, with first words that are often next to either end of their range.
    fn rounds(count: usize) -> impl Iterator<Item = (f32, [u32; 2])> {
        let mut rng = State::philox(3, 0, 0);
        (0..count).map(move |i| {
            let rate = (64.0 * 1.015 * 62.5f32.powf(rng.uniform()) - 1.0).clamp(64.0, 4000.0);
            let (word, shift) = (rng.word(), rng.word() % 32);
            let first = [word, word, word >> shift, !(word >> shift)][i % 4];
            (rate, [first, rng.word()])
        })
    }

    #[test]
    fn each_estimate_is_within_a_third_of_its_doubt() {
        for (rate, [first, _]) in rounds(2_000_000) {
            let check = |what: &str, estimate: Estimate, exact: f32| {
                let (error, doubt) = ((estimate.value - exact).abs(), estimate.doubt);
                assert!(
                    3.0 * error <= doubt,
                    "{what} at rate {rate}, word {first}: {error} of {doubt}"
                );
            };
            let (quick, exact) = (Rejection::new(rate), Rejection::<Instructions>::new(rate));
            let position = position(&quick, unit_f32(first));
            if position.doubt < 0.5 {
                for form in [Proposal::Fused, Proposal::Unfused] {
                    check("position", position, exact.position(unit_f32(first), form));
                }
            }
            let x = floor(position.value);
            if x >= LEAST_COUNT && x.is_finite() {
                check("envelope", envelope(&quick, x), exact.envelope(x));
                // A lesser mass is far below any height times the envelope's doubt.
                let exact = Instructions::exp(exact.log_mass(x, log_factorial(x as u32)));
                if exact > 1e-30 {
                    check("mass", mass(&quick, x), exact);
                }
            }
        }
    }

    #[test]
    fn a_sure_outcome_is_the_exact_one_and_most_are_sure() {
        let (mut plain, mut sure) = (0, 0);
        for (i, (rate, words)) in rounds(2_000_000).enumerate() {
            let outcome = estimate_rejection(rate, words);
            if outcome.is_sure {
                for form in [Proposal::Fused, Proposal::Unfused] {
                    let found = (outcome.count as u32, outcome.is_accepted);
                    assert_eq!(found, by_rejection(rate, words, form), "{rate}, {words:?}");
                }
            }
            if i % 4 == 0 {
                plain += 1;
                sure += u32::from(outcome.is_sure);
            }
        }
        assert!(sure > plain / 10 * 9, "{sure} of {plain}");
    }
}
