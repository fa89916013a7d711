//! The fills that PyTorch's x86 builds took from Intel's MKL up to release 2.6: `bernoulli_scalar_kernel` and
//! `exponential_kernel` in `ATen/native/cpu/DistributionKernels.cpp`.
//!
//! Each fill seeds an engine of its own, MCG31m1, and an element takes one of its numbers.

use crate::DType;
use crate::math::{glibc, svml};
use crate::plan::any_span::AnySpan;
use crate::plan::order::sequence::Value;
use crate::plan::{Elementwise, Footprint, Held};

/// L'Ecuyer's multiplicative generator modulo 2^31 - 1 (Math. Comp. 68, 1999), at one of its numbers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Mcg31(u32);

impl Mcg31 {
    const MODULUS: u32 = (1 << 31) - 1;
    const MULTIPLIER: u32 = 1_132_489_760;

    /// The seed is itself the first number.
    pub fn new(seed: u32) -> Self {
        Self((seed % Self::MODULUS).max(1))
    }

    #[inline(always)]
    fn times(self, factor: u32) -> Self {
        // 2^31 is 1 modulo 2^31 - 1, so the product's high bits fold onto its low ones.
        let product = u64::from(self.0) * u64::from(factor);
        let folded = (product as u32 & Self::MODULUS) + (product >> 31) as u32;
        Self(folded.min(folded.wrapping_sub(Self::MODULUS)))
    }

    /// The engine `steps` numbers on.
    #[inline(always)]
    pub fn ahead(mut self, mut steps: u64) -> Self {
        let mut power = Self(Self::MULTIPLIER);
        while steps > 0 {
            if steps & 1 != 0 {
                self = self.times(power.0);
            }
            (power, steps) = (power.times(power.0), steps >> 1);
        }
        self
    }

    /// A uniform in (0, 1), which as an `f32` can round to 1.
    #[inline(always)]
    fn uniform(self) -> f64 {
        f64::from(self.0) * (1.0 / Self::MODULUS as f64)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum Distribution {
    Bernoulli {
        p: f32,
    },
    /// In `f64` it is right only to about the last bit, since MKL's logarithm of that type is not modelled.
    Exponential {
        mean: f64,
    },
}

/// Fills `out` with a value for each of the engine's numbers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MklFill {
    pub out: AnySpan,
    pub engine: Mcg31,
    pub distribution: Distribution,
}

/// The elements of an item, which share one jump.
const RUN: u64 = 256;

// SAFETY: an item's run is clipped to `out`.
unsafe impl Footprint for MklFill {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.out)
    }
}

impl Elementwise for MklFill {
    const GRAIN: u64 = 64;

    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len.div_ceil(RUN)
    }

    #[inline(always)]
    unsafe fn item(&self, run: u64) {
        let (out, mut engine) = (self.out, self.engine.ahead(run * RUN));
        for index in run * RUN..out.len.min((run + 1) * RUN) {
            let uniform = engine.uniform();
            // SAFETY: `index` is inside the output, and in no other item's run.
            unsafe {
                // PyTorch adds the least normal number, so that no exponential is 0.
                match self.distribution {
                    Distribution::Bernoulli { p } => {
                        i64::from((uniform as f32) < p).store(out, index)
                    }
                    Distribution::Exponential { mean } if out.dtype == DType::F64 => {
                        (f64::MIN_POSITIVE - glibc::log(uniform) * mean).store(out, index)
                    }
                    Distribution::Exponential { mean } => (f32::MIN_POSITIVE
                        - svml::logf(uniform as f32) * mean as f32)
                        .store(out, index),
                }
            }
            engine = engine.times(Mcg31::MULTIPLIER);
        }
    }
}
