//! The round-robin order of CUTLASS's uniform and Gaussian fills.
//!
//! With `T` lanes, element `i` takes draw `i / T` of XORWOW subsequence `i % T`. One draw from every
//! lane makes a row.

use crate::math::{Real, f64_to_i32, fma};
use crate::plan::strided::{Kind, Strided};
use crate::plan::{Footprint, Held};

/// From a draw of type `R` to the value that is cast to an element.
pub trait Scaling<R>: Copy + Send + Sync {
    type Value: Real;

    /// Whether an output can have this type. No code is made for the others.
    fn serves(kind: Kind) -> bool;

    /// Whether values are cut to multiples of a step.
    fn cuts(&self) -> bool;

    /// The value before any cut.
    fn uncut(&self, draw: R) -> Self::Value;

    fn apply(&self, draw: R) -> Self::Value;
}

/// CUTLASS 1's.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Scale {
    factor: f64,
    shift: f64,
    /// Values are cut to multiples of `step`, unless it is 0.
    step: f64,
    steps_per_unit: f64,
}

impl Scale {
    /// `int_scale` is at most 30.
    pub fn new(factor: f64, shift: f64, int_scale: Option<u32>) -> Self {
        let steps_per_unit = f64::from(1u32 << int_scale.unwrap_or(0));
        Self {
            factor,
            shift,
            step: int_scale.map_or(0.0, |_| 1.0 / steps_per_unit),
            steps_per_unit,
        }
    }
}

impl Scaling<f32> for Scale {
    type Value = f64;

    #[inline(always)]
    fn serves(kind: Kind) -> bool {
        kind != Kind::BF16
    }

    #[inline(always)]
    fn cuts(&self) -> bool {
        self.step != 0.0
    }

    #[inline(always)]
    fn uncut(&self, draw: f32) -> f64 {
        fma(self.factor, draw.into(), self.shift)
    }

    #[inline(always)]
    fn apply(&self, draw: f32) -> f64 {
        let value = self.uncut(draw);
        if !self.cuts() {
            return value;
        }
        f64::from(f64_to_i32(value * self.steps_per_unit)) * self.step
    }
}

/// `D` is the transform from words to draws.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RoundRobinFill<D, S = Scale> {
    pub out: Strided,
    pub seed: u64,
    pub lanes: u64,
    pub scale: S,
    pub draw: D,
}

// SAFETY: the back ends stop at `out`'s count of elements, whose offsets lie within its reach.
unsafe impl<D, S> Footprint for RoundRobinFill<D, S> {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out.reach())
    }
}

/// A fill cut into chunks of an even number of rows, so that a GPU has more threads than there are
/// lanes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct InChunks<D, S = Scale> {
    pub fill: RoundRobinFill<D, S>,
    pub chunk_rows: u64,
}

/// The same for a tensor with more than one gap. Its index arithmetic takes registers that would leave
/// packed tensors and matrices fewer threads, so it has a kernel of its own.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ManyGaps<D, S = Scale>(pub InChunks<D, S>);
