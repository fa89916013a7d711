//! The arithmetic of `nn.init.trunc_normal_`.
//!
//! In PyTorch it is a row of in-place operators, so each step rounds to the element type. The CUDA and the
//! CPU forms of those operators differ in their math routines, and in how they take a Python number.

use core::f64::consts::SQRT_2;
use core::hint::select_unpredictable as select;
use core::sync::atomic::{AtomicU32, Ordering};

use crate::math::{self, Intrinsics, Real, Toolkit};
use crate::plan::any_span::{FloatSpan, rounded_to, stored_as};
use crate::plan::{Elementwise, Floatwise, Footprint, Held, Span};
use crate::{DType, Float, FloatType};

/// A normal distribution, held to [`a`, `b`].
#[derive(Clone, Copy, Debug)]
pub struct Truncated {
    pub mean: f64,
    pub std: f64,
    pub a: f64,
    pub b: f64,
}

impl Truncated {
    /// Where the density is highest, in deviations from the mean.
    pub fn peak(self) -> f64 {
        (self.mean.min(self.b).max(self.a) - self.mean) / self.std
    }
}

/// Turns uniforms in [-1, 1] into their quantiles, in place: `erfinv_`, `mul_`, `add_` and `clamp_`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct InverseCdf<E: Float, const CUDA: bool> {
    values: Span<E>,
    scale: E::Real,
    mean: E::Real,
    a: E::Real,
    b: E::Real,
    /// It counts only in the CUDA form.
    toolkit: Toolkit,
}

impl<E: Float, const CUDA: bool> InverseCdf<E, CUDA> {
    pub fn new(values: Span<E>, law: Truncated, toolkit: Toolkit) -> Self {
        let mean = E::Real::from_f64(law.mean);
        Self {
            values,
            scale: E::Real::from_f64(law.std * SQRT_2),
            // On a CPU an addend takes the element type, though a factor does not.
            mean: if CUDA { mean } else { E::narrow(mean).widen() },
            a: E::Real::from_f64(law.a),
            b: E::Real::from_f64(law.b),
            toolkit,
        }
    }

    /// PyTorch's CPU form calls Intel's MKL, which nearly always rounds correctly.
    #[inline(always)]
    fn erfinv(&self, y: E::Real) -> E::Real {
        match (CUDA, E::DTYPE == DType::F64) {
            (true, false) => E::Real::from_f32(self.toolkit.erfinvf(y.to_f32())),
            (true, true) | (false, false) => E::Real::from_f64(math::erfinv(y.to_f64())),
            (false, true) => E::Real::from_f64(math::rounded_erfinv(y.to_f64())),
        }
    }

    #[inline(always)]
    fn quantile(&self, uniform: E) -> E {
        let standard = E::narrow(self.erfinv(uniform.widen())).widen();
        let scaled = E::narrow(standard * self.scale).widen();
        let shifted = E::narrow(scaled + self.mean).widen();
        E::narrow(-Self::at_least(-Self::at_least(shifted, self.a), -self.b))
    }

    #[inline(always)]
    fn at_least(value: E::Real, bound: E::Real) -> E::Real {
        // A GPU's maximum ranks -0 below +0, and so does a sum of zeros.
        let zeros = CUDA && value == E::Real::ZERO && bound == E::Real::ZERO;
        select(zeros, value + bound, select(value < bound, bound, value))
    }
}

// SAFETY: the items are the elements of `values`, and nothing else is touched.
unsafe impl<E: Float, const CUDA: bool> Footprint for InverseCdf<E, CUDA> {
    fn fits(&self, memory: &Held) -> bool {
        memory.writes(self.values)
    }
}

impl<E: Float, const CUDA: bool> Elementwise for InverseCdf<E, CUDA> {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.values.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: an index below the count is an element of `values`, and this item's alone.
        unsafe {
            self.values
                .write(index, self.quantile(self.values.read(index)))
        }
    }
}

/// Which candidates are rejected. Each number is already what its operator makes of it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Test {
    a: f64,
    b: f64,
    mean: f64,
    /// The deviation, or its inverse, by which CUDA's `div_` multiplies.
    scale: f64,
    log_peak: f64,
    float: FloatType,
    cuda: bool,
}

impl Test {
    pub fn new(law: Truncated, float: FloatType, cuda: bool) -> Self {
        let element = |number| stored_as(float, number);
        let addend = |number| if cuda { number } else { element(number) };
        Self {
            a: element(law.a),
            b: element(law.b),
            mean: addend(law.mean),
            scale: if cuda { 1.0 / law.std } else { law.std },
            log_peak: addend(-0.5 * (law.peak() * law.peak())),
            float,
            cuda,
        }
    }

    /// The test of a normal candidate.
    #[inline(always)]
    fn is_outside<R: Real>(&self, candidate: R) -> bool {
        candidate < R::from_f64(self.a) || candidate > R::from_f64(self.b)
    }

    /// The test of a uniform candidate: whether `uniform` exceeds its density, as a share of the peak's.
    #[inline(always)]
    fn is_above_density<R: Real>(&self, candidate: R, uniform: R) -> bool {
        let (float, scale) = (self.float, R::from_f64(self.scale));
        let centred = rounded_to(float, candidate - R::from_f64(self.mean));
        let (standard, log_uniform) = if self.cuda {
            (centred * scale, uniform.cuda_log())
        } else {
            (centred / scale, R::from_f64(math::log(uniform.to_f64())))
        };
        let standard = rounded_to(float, standard);
        let square = rounded_to(float, standard * standard);
        let log_density = rounded_to(float, square * R::from_f64(-0.5));
        let log_share = rounded_to(float, log_density - R::from_f64(self.log_peak));
        rounded_to(float, log_uniform) > log_share
    }
}

/// One round of rejection: each element that is not yet settled takes its candidate, if that passes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Accept {
    pub out: FloatSpan,
    pub candidates: FloatSpan,
    /// One for each uniform candidate. Empty if the candidates are normals.
    pub uniforms: FloatSpan,
    pub settled: Span<u8>,
    /// Set if an element is left for the next round.
    pub any_pending: Span<u32>,
    pub test: Test,
}

// SAFETY: the items are `out`'s elements. The flag is one word, and the other spans are as long as `out`, or are
// never read.
unsafe impl Footprint for Accept {
    fn fits(&self, memory: &Held) -> bool {
        let len = self.out.len;
        memory.writes(self.out)
            && memory.reads(self.candidates)
            && memory.reads(self.uniforms)
            && memory.writes(self.settled)
            && memory.writes(self.any_pending)
            && [self.candidates.len, self.settled.len, self.any_pending.len] == [len, len, 1]
            && [0, len].contains(&self.uniforms.len)
    }
}

impl Floatwise for Accept {
    const GRAIN: u64 = 4096;

    #[inline(always)]
    fn tensor(&self) -> FloatSpan {
        self.out
    }

    #[inline(always)]
    unsafe fn item<R: Intrinsics>(&self, index: u64) {
        // SAFETY: each span that is read is as long as `out`, and the flag is only used atomically.
        unsafe {
            if self.settled.read(index) != 0 {
                return;
            }
            let candidate: R = self.candidates.read(index);
            let is_rejected = match self.uniforms.len {
                0 => self.test.is_outside(candidate),
                _ => (self.test).is_above_density(candidate, self.uniforms.read(index)),
            };
            let any_pending = AtomicU32::from_ptr(self.any_pending.start);
            if !is_rejected {
                self.out.write(index, candidate);
                self.settled.write(index, 1);
            } else if any_pending.load(Ordering::Relaxed) == 0 {
                // Were it stored each time, the cores would take turns at its cache line.
                any_pending.store(1, Ordering::Relaxed);
            }
        }
    }
}
