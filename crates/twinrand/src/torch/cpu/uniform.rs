//! `uniform_`: in which type it works, and what becomes of its upper bound.

use twinrand_core::FloatType;
use twinrand_core::plan::any_span::rounded_to;
use twinrand_core::plan::torch_cpu::distributions::{Interval, Uniform, UniformDouble};

use super::serve::MtCall;
use crate::Result;
use crate::error::require_floats;
use crate::memory::Target;
use crate::torch::bounds;

/// The least `f32` that rounds to `value` in this type.
fn least_rounding_to(float: FloatType, value: f32) -> f32 {
    let (mut below, mut least) = (f32::MIN, value);
    while rounded_to(float, least.next_down()) == value {
        let middle = below.midpoint(least).min(least.next_down());
        if rounded_to(float, middle) == value {
            least = middle;
        } else {
            below = middle.next_up();
        }
    }
    least
}

impl MtCall<'_> {
    /// `uniform_kernel`.
    pub fn uniform(&mut self, target: Target, low: f64, high: f64) -> Result<()> {
        let float = require_floats("the output", target.out)?.float;
        let (platform, wraps) = (self.platform, self.release.wraps_uniform());
        if float == FloatType::F64 {
            let interval = Interval {
                onto: platform.scaling(low, high - low),
                wraps_from: if wraps { high } else { f64::INFINITY },
                low,
            };
            return self.draw(target, UniformDouble(interval));
        }
        // The bounds, their difference and the uniform all have the working type.
        let working = if self.release.draws_halves_in_f32() {
            FloatType::F32
        } else {
            float
        };
        let [from, to] = [low, high].map(|bound| platform.stored(working, bound));
        let interval = Interval {
            onto: platform.scaling(from, rounded_to(working, to - from)),
            wraps_from: if wraps {
                least_rounding_to(float, platform.stored(float, high))
            } else {
                f32::INFINITY
            },
            low: platform.stored(float, low),
        };
        let digits = bounds::digits(working);
        self.draw(target, Uniform { digits, interval })
    }
}
