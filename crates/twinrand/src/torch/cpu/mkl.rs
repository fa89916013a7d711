//! The operators that x86 builds took from MKL up to release 2.6.

use twinrand_core::plan::Each;
use twinrand_core::plan::torch_cpu::distributions::{Bernoulli, Exponential};
use twinrand_core::plan::torch_cpu::mkl::{Distribution, Mcg31, MklFill};

use super::serve::MtCall;
use crate::memory::{Order, Target};
use crate::{DType, Result};

impl MtCall<'_> {
    pub fn has_mkl(&self) -> bool {
        self.platform.is_x86() && self.release.draws_from_mkl()
    }

    /// Whether MKL makes the exponentials of this rate.
    pub fn has_mkl_for(&self, rate: f64) -> bool {
        self.has_mkl() && rate.is_finite()
    }

    /// MKL fills a row-major tensor, which PyTorch then copies. Its own kernels follow the output's memory.
    pub fn order(is_mkl: bool) -> Order {
        if is_mkl {
            Order::Logical
        } else {
            Order::MemoryOf(0)
        }
    }

    /// The engine of a fill of exponentials. For `f64` it draws two words, and MKL keeps the second.
    pub fn exponential_engine(&mut self, dtype: DType) -> Mcg31 {
        if dtype == DType::F64 {
            self.source.engine.word();
        }
        Mcg31::new(self.source.engine.word())
    }

    /// Makes the target's window of the values that `engine` gives.
    pub fn draw_from(
        &mut self,
        engine: Mcg31,
        target: Target,
        distribution: Distribution,
    ) -> Result<()> {
        self.call.run(&Each(MklFill {
            out: target.out,
            engine: engine.ahead(target.start),
            distribution,
        }))
    }

    /// `bernoulli_` with a number.
    pub fn bernoulli(&mut self, target: Target, p: f64) -> Result<()> {
        if !self.has_mkl() || target.total == 0 {
            return self.draw(target, Bernoulli { p });
        }
        let engine = Mcg31::new(self.source.engine.word());
        self.draw_from(engine, target, Distribution::Bernoulli { p: p as f32 })
    }

    pub fn exponential(&mut self, target: Target, rate: f64) -> Result<()> {
        if !self.has_mkl_for(rate) || target.total == 0 {
            return self.draw_f64(target, Exponential::new(rate));
        }
        let engine = self.exponential_engine(target.out.dtype);
        self.draw_from(
            engine,
            target,
            Distribution::Exponential { mean: 1.0 / rate },
        )
    }
}
