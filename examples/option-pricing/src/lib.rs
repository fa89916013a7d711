//! One path of a Monte Carlo simulation. This file compiles for the GPU and for the CPU.
#![no_std]

use twinrand_kernel::device::State;
use twinrand_kernel::math::{expf, fma, sqrt};
use twinrand_kernel::{Global, kernel, thread};

/// A European call on a stock that follows geometric Brownian motion.
#[derive(Clone, Copy, Debug, bytemuck::NoUninit)]
#[repr(C)]
pub struct Call {
    pub spot: f32,
    pub strike: f32,
    pub interest: f32,
    pub volatility: f32,
    pub years: f32,
    pub steps: u32,
}

impl Call {
    pub const EXAMPLE: Self = Self {
        spot: 100.0,
        strike: 105.0,
        interest: 0.05,
        volatility: 0.2,
        years: 1.0,
        steps: 12,
    };

    /// The discounted payoff of one path. Each path has a subsequence of its own, so it does not
    /// matter which thread, or which processor, runs it.
    #[inline(always)]
    pub fn payoff(&self, seed: u64, path: u32) -> f32 {
        let mut rng = State::philox(seed, path.into(), 0);
        let step = self.years / self.steps as f32;
        let drift = (self.interest - 0.5 * self.volatility * self.volatility) * step;
        let deviation = self.volatility * sqrt(step);
        let mut growth = 0.0;
        for _ in 0..self.steps {
            growth += fma(rng.normal(), deviation, drift);
        }
        // twinrand's `expf`, not the platform's, which would differ in the last bit.
        let gain = self.spot * expf(growth) - self.strike;
        gain.max(0.0) * expf(-self.interest * self.years)
    }
}

/// A thread for each path.
#[kernel]
pub fn option_payoffs(call: Call, seed: u64, payoffs: Global<f32>) {
    let path = thread::index_1d();
    if (path as usize) < payoffs.len() {
        payoffs.write(path, call.payoff(seed, path));
    }
}
