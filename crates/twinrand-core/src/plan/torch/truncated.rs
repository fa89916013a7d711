//! The arithmetic of `nn.init.trunc_normal_`.
//!
//! In PyTorch it is a row of in-place operators, so each step rounds to the element type. The CUDA and the
//! CPU forms of those operators differ in their math routines, and in how they take a Python number.

use core::f64::consts::SQRT_2;
use core::hint::select_unpredictable as select;
use core::sync::atomic::{AtomicU32, Ordering};

use crate::math::{self, Real, Toolkit};
use crate::plan::any_span::{FloatSpan, rounded_to};
use crate::plan::{Elementwise, Footprint, Held, Span};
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
    fn at_least(value: E::Real, bound: E::Real) -> E::Real {
        // A GPU's maximum ranks -0 below +0, and so does a sum of zeros.
        let zeros = CUDA && value == E::Real::ZERO && bound == E::Real::ZERO;
        select(zeros, value + bound, select(value < bound, bound, value))
    }
}

impl<E: Float, const CUDA: bool> Footprint for InverseCdf<E, CUDA> {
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
        // SAFETY: the caller's promise.
        let uniform = unsafe { self.values.read(index) }.widen();
        let quantile = E::narrow(self.erfinv(uniform)).widen();
        let scaled = E::narrow(quantile * self.scale).widen();
        let shifted = E::narrow(scaled + self.mean).widen();
        let clamped = -Self::at_least(-Self::at_least(shifted, self.a), -self.b);
        // SAFETY: the caller's promise.
        unsafe { self.values.write(index, E::narrow(clamped)) }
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
        let element = |number: f64| match float {
            FloatType::F64 => number,
            _ => rounded_to(float, number as f32).into(),
        };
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
        let (standard, log_uniform) = match self.cuda {
            true => (centred * scale, uniform.cuda_log()),
            false => (centred / scale, R::from_f64(math::log(uniform.to_f64()))),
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

impl Footprint for Accept {
    fn fits(&self, memory: &Held) -> bool {
        let len = self.out.len;
        memory.writes(self.out.bytes())
            && memory.reads(self.candidates.bytes())
            && memory.reads(self.uniforms.bytes())
            && memory.writes(self.settled)
            && memory.writes(self.any_pending)
            && [self.candidates.len, self.settled.len, self.any_pending.len] == [len, len, 1]
            && [0, len].contains(&self.uniforms.len)
    }
}

impl Accept {
    /// # Safety
    /// As [`Elementwise::item`].
    #[inline(always)]
    unsafe fn judge<R: Real>(&self, index: u64) {
        // SAFETY: the caller's promise; every access to the flag during the plan is atomic.
        unsafe {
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

impl Elementwise for Accept {
    #[inline(always)]
    fn items(&self) -> u64 {
        self.out.len
    }

    #[inline(always)]
    unsafe fn item(&self, index: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.out.float {
                _ if self.settled.read(index) != 0 => {}
                FloatType::F64 => self.judge::<f64>(index),
                FloatType::F16 | FloatType::BF16 | FloatType::F32 => self.judge::<f32>(index),
            }
        }
    }
}
