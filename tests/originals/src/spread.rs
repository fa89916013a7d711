//! Parameters, spread over each regime of a method.

use twinrand::device::State;
use twinrand::engine::Philox;

/// A range of a parameter in which a sampler keeps to one method.
#[derive(Clone, Copy)]
pub struct Regime {
    pub name: &'static str,
    least: f64,
    most: f64,
}

impl Regime {
    pub const fn new(name: &'static str, least: f64, most: f64) -> Self {
        Self { name, least, most }
    }

    /// Every order of magnitude is as likely as any other.
    pub fn pick(self, rng: &mut State<Philox>) -> f64 {
        self.least * (self.most / self.least).powf(rng.uniform2_double()[0])
    }

    pub fn up_to(self, most: f64) -> Self {
        Self::new(self.name, self.least, self.most.min(most))
    }
}

/// The last reaches past the largest count.
pub const RATES: [Regime; 3] = [
    Regime::new("product", 0.01, 64.0),
    Regime::new("rejection", 64.0, 4000.0),
    Regime::new("normal", 4000.0, 1e10),
];

pub const SOBOL_RATES: [Regime; 2] = [
    Regime::new("search", 0.01, 1000.0),
    Regime::new("normal", 1000.0, 1e10),
];

/// The least shapes make powers underflow.
pub const SHAPES: [Regime; 2] = [
    Regime::new("below_1", 0.001, 1.0),
    Regime::new("above_1", 1.0, 1e6),
];
