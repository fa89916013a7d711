//! CUTLASS 4's random fills.

pub mod host;
pub mod rand;

use core::hint::select_unpredictable as select;

use super::order::round_robin::Scaling;
use super::strided::Kind;
use crate::math::{Real, floor, fma};

/// Rounding to a number of binary places, by way of `llround`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rounding<R> {
    /// 0 if nothing is rounded.
    step: R,
    steps_per_unit: R,
}

/// The magnitude at which `llround` overflows.
const LONG_LIMIT: f64 = (1u64 << 63) as f64;

impl<R: Real> Rounding<R> {
    /// `bits` is at most 30.
    pub fn new(bits: Option<u32>) -> Self {
        let steps_per_unit = R::from_f64(f64::from(1u32 << bits.unwrap_or(0)));
        Self {
            step: bits.map_or(R::ZERO, |_| R::ONE / steps_per_unit),
            steps_per_unit,
        }
    }

    #[inline(always)]
    fn rounds(&self) -> bool {
        self.step != R::ZERO
    }

    /// Halves go away from zero, and a zero is positive. An overflow is held to the limit, as on a GPU.
    #[inline(always)]
    fn apply(&self, value: R) -> R {
        let (size, limit) = ((value * self.steps_per_unit).abs(), R::from_f64(LONG_LIMIT));
        let whole = floor(size);
        let whole = select(size - whole >= R::from_f32(0.5), whole + R::ONE, whole);
        let rounded = select(size < limit, whole, limit) * self.step;
        select(
            self.rounds(),
            select(value < R::ZERO, R::ZERO - rounded, rounded),
            value,
        )
    }
}

/// What the device's fills do to a draw, in the working type `R`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DeviceScale<R> {
    pub factor: R,
    pub shift: R,
    pub rounding: Rounding<R>,
}

impl<R: Real> Scaling<R> for DeviceScale<R> {
    type Value = R;

    #[inline(always)]
    fn serves(kind: Kind) -> bool {
        (kind == Kind::F64) == (size_of::<R>() == 8)
    }

    #[inline(always)]
    fn cuts(&self) -> bool {
        self.rounding.rounds()
    }

    #[inline(always)]
    fn uncut(&self, draw: R) -> R {
        fma(self.factor, draw, self.shift)
    }

    #[inline(always)]
    fn apply(&self, draw: R) -> R {
        self.rounding.apply(self.uncut(draw))
    }
}
