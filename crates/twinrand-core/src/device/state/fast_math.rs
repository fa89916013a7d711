//! The `f32` normals of a kernel that nvcc has built with `--use_fast_math`, in which the logarithm, the root and
//! the exponential are each one approximate instruction.

use core::f32::consts::LOG2_E;

use super::{EMPTY, LOG_NORMAL, NORMAL, State};
use crate::engine::{Engine, Philox};
use crate::math::{Intrinsics, fma, sfu};
use crate::transform::Transform;

#[inline(always)]
fn log_normal(normal: f32, mean: f32, std: f32) -> f32 {
    sfu::ex2_ftz(fma(normal, std, mean) * LOG2_E)
}

impl<E: Engine> State<E> {
    /// [`normal`](Self::normal) under `--use_fast_math`. They share a cache.
    #[inline(always)]
    pub fn fast_normal(&mut self) -> f32 {
        first_or_cached!(self.kind, cached, NORMAL, self.fast_normal2())
    }

    /// [`normal2`](Self::normal2) under `--use_fast_math`.
    #[inline(always)]
    pub fn fast_normal2(&mut self) -> [f32; 2] {
        let words = [self.engine.step(), self.engine.step()];
        let [uniform, radians] = E::Normal::default().pair_arguments(&words);
        let square = uniform.log_of_uniform() * -2.0;
        let radius = if square > 0.0 {
            sfu::sqrt_of_normal(square)
        } else {
            square
        };
        let (sin, cos) = sfu::sin_cos(radians);
        [radius * sin, radius * cos]
    }

    /// [`log_normal`](Self::log_normal) under `--use_fast_math`. They share a cache.
    #[inline(always)]
    pub fn fast_log_normal(&mut self, mean: f32, std: f32) -> f32 {
        first_or_cached!(
            self.kind,
            cached,
            LOG_NORMAL,
            self.fast_log_normal2(mean, std)
        )
    }

    /// [`log_normal2`](Self::log_normal2) under `--use_fast_math`.
    #[inline(always)]
    pub fn fast_log_normal2(&mut self, mean: f32, std: f32) -> [f32; 2] {
        let [first, second] = self.fast_normal2();
        [log_normal(first, mean, std), log_normal(second, mean, std)]
    }
}

impl State<Philox> {
    /// [`normal4`](Self::normal4) under `--use_fast_math`.
    #[inline(always)]
    pub fn fast_normal4(&mut self) -> [f32; 4] {
        let ([a, b], [c, d]) = (self.fast_normal2(), self.fast_normal2());
        [a, b, c, d]
    }

    /// [`log_normal4`](Self::log_normal4) under `--use_fast_math`.
    #[inline(always)]
    pub fn fast_log_normal4(&mut self, mean: f32, std: f32) -> [f32; 4] {
        let ([a, b], [c, d]) = (
            self.fast_log_normal2(mean, std),
            self.fast_log_normal2(mean, std),
        );
        [a, b, c, d]
    }
}
