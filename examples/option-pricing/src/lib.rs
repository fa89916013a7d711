//! One path of a Monte Carlo simulation. This file compiles for the GPU and for the CPU.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, stdarch_nvptx))]

use twinrand_core::device::State;
use twinrand_core::math::{expf, fma, sqrt};

/// A European call on a stock that follows geometric Brownian motion.
#[derive(Clone, Copy, Debug)]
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
    /// The discounted payoff of one path. Each path has a subsequence of its own, so it does not
    /// matter which thread, or which processor, runs it.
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

#[cfg(target_arch = "nvptx64")]
mod kernel {
    use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x, trap};

    /// # Safety
    /// `call` points to one `Call`, and `payoffs` has room for `paths` values.
    #[unsafe(no_mangle)]
    unsafe extern "ptx-kernel" fn option_payoffs(
        call: *const super::Call,
        seed: u64,
        payoffs: *mut f32,
        paths: u32,
    ) {
        // SAFETY: the caller gives an element for each path, and each thread writes its own.
        unsafe {
            let path = _block_idx_x() * _block_dim_x() + _thread_idx_x();
            if path < paths {
                payoffs.add(path as usize).write((*call).payoff(seed, path));
            }
        }
    }

    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo) -> ! {
        // SAFETY: it only ends the kernel.
        unsafe { trap() }
    }
}
