//! What the host's fills make of `rand`'s numbers, as g++ compiles them for x86-64: in `f64`, with nothing fused.

use core::f64::consts::TAU;

use super::{LONG_LIMIT, Rounding};
use crate::math::{glibc, sqrt};
use crate::plan::strided::{Kind, Strided};
use crate::plan::{Elementwise, Footprint, Held, Span};

/// Makes the elements from `first` on, as far as the words go.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct HostFill<const GAUSSIAN: bool> {
    /// The engine's [own words](super::rand::Words), of which `rand` drops the lowest bit.
    pub words: Span<u32>,
    pub out: Strided,
    pub first: u64,
    pub factor: f64,
    pub shift: f64,
    pub rounding: Rounding<f64>,
}

impl<const GAUSSIAN: bool> HostFill<GAUSSIAN> {
    /// The words of an element.
    pub const WORDS: u64 = 1 + GAUSSIAN as u64;
}

// SAFETY: the items stop at the end of the words and at `out`'s count, whose offsets lie within its reach.
unsafe impl<const GAUSSIAN: bool> Footprint for HostFill<GAUSSIAN> {
    fn fits(&self, memory: &Held) -> bool {
        memory.reads(self.words) && memory.writes(self.out.reach())
    }
}

impl<const GAUSSIAN: bool> Elementwise for HostFill<GAUSSIAN> {
    #[inline(always)]
    fn items(&self) -> u64 {
        (self.words.len / Self::WORDS).min(self.out.map.count.saturating_sub(self.first))
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        let uniform = |word: u64| {
            // SAFETY: each item has its words.
            let word = unsafe { self.words.read(index * Self::WORDS + word) };
            f64::from(word >> 1) / f64::from(i32::MAX)
        };
        let draw = if GAUSSIAN {
            sqrt(-2.0 * glibc::log(uniform(0))) * glibc::sin_cos(TAU * uniform(1)).1
        } else {
            uniform(0)
        };
        let (rounding, mut value) = (self.rounding, self.shift + self.factor * draw);
        // Whatever x86-64 cannot convert to an integer becomes the least one.
        let is_below = |value: f64, limit: f64| value < limit;
        if rounding.rounds() && !is_below(value * rounding.steps_per_unit, LONG_LIMIT) {
            value = f64::NEG_INFINITY;
        }
        value = rounding.apply(value);
        if self.out.is_integer() && !is_below(value, -f64::from(i32::MIN)) {
            value = i32::MIN.into();
        }
        if self.out.kind == Kind::F16 {
            value = (value as f32).into();
        }
        // SAFETY: the element is below the count, and is this item's alone.
        unsafe { self.out.set_value(self.first + index, value) }
    }
}
