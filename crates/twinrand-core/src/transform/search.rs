//! Fishman's search for a Poisson count, which sums probabilities until they pass a uniform.

use crate::math::exp;

/// The largest exponent that is applied at once, so that nothing underflows.
const STRIDE: f64 = 500.0;

/// A Poisson distribution function at `count`, one term at a time.
#[derive(Clone, Copy, Debug)]
pub struct PoissonSearch {
    count: u32,
    term: f64,
    pub sum: f64,
}

impl PoissonSearch {
    /// At count 0, where the probability is `first`.
    #[inline(always)]
    pub fn new(first: f64) -> Self {
        Self {
            count: 0,
            term: first,
            sum: first,
        }
    }

    /// Adds the next term. Returns false if this and all later terms are too small to matter.
    #[inline(always)]
    pub fn advance(&mut self, rate: f64) -> bool {
        let before = self.sum;
        self.count += 1;
        self.term *= rate / f64::from(self.count);
        self.sum += self.term;
        self.sum > before
    }

    /// The count for `uniform`, at a rate below 1000.
    ///
    /// Where rounding keeps the sum under `uniform` for ever, cuRAND never returns; this returns
    /// the count at which the sum stops growing.
    #[inline(always)]
    pub fn count(uniform: f64, rate: f64) -> u32 {
        let mut search = Self::new(exp(-rate.min(STRIDE)));
        while uniform > search.sum && search.advance(rate) {}
        if rate > STRIDE {
            let rest = exp(STRIDE - rate);
            (search.term, search.sum) = (search.term * rest, search.sum * rest);
            while uniform > search.sum && search.advance(rate) {}
        }
        search.count
    }
}
