//! Double-double arithmetic: a number as the sum of two `f64`s, which carry about 106 bits (Dekker, 1971).

use core::ops::{Add, Div, Mul, Neg};

use super::fma;

/// `high + low`, where `low` is within a few last places of `high`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wide {
    pub high: f64,
    pub low: f64,
}

impl Wide {
    #[inline(always)]
    pub const fn new(high: f64, low: f64) -> Self {
        Self { high, low }
    }

    /// `a + b`, exactly (Knuth's two-sum).
    #[inline(always)]
    pub fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let b_share = high - a;
        Self::new(high, (a - (high - b_share)) + (b - b_share))
    }

    /// The nearest `f64`.
    #[inline(always)]
    pub fn rounded(self) -> f64 {
        self.high + self.low
    }
}

impl Neg for Wide {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.high, -self.low)
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, other.high);
        Self::new(high, low + (self.low + other.low))
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let high = self.high * other.high;
        let lost = fma(self.high, other.high, -high);
        Self::new(
            high,
            fma(self.low, other.high, fma(self.high, other.low, lost)),
        )
    }
}

impl Div for Wide {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let inverse = 1.0 / other.high;
        let high = self.high * inverse;
        let rest = fma(
            -high,
            other.low,
            fma(-high, other.high, self.high) + self.low,
        );
        Self::new(high, rest * inverse)
    }
}
