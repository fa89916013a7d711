//! The thread's floating-point mode.
//!
//! Audio code, `-ffast-math` libraries and `torch.set_flush_denormal` leave a thread flushing subnormal
//! numbers to zero. That would change our bytes, so each call works in IEEE 754's default mode.

use std::marker::PhantomData;

cfg_select! {
    target_arch = "x86_64" => {
        /// In MXCSR: flush to zero, the rounding direction, and denormals are zero.
        const DEPARTURES: u64 = 1 << 15 | 0b11 << 13 | 1 << 6;

        fn get() -> u64 {
            let mut mode = 0u32;
            // SAFETY: it stores the register in a local.
            unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack)) };
            mode.into()
        }

        fn set(mode: u64) {
            let mode = mode as u32;
            // SAFETY: the mode is the one that Rust assumes, or the one that the thread had.
            unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack)) };
        }
    }
    target_arch = "aarch64" => {
        /// In FPCR: flush to zero, the rounding direction, and flush half precision to zero.
        const DEPARTURES: u64 = 1 << 24 | 0b11 << 22 | 1 << 19;

        fn get() -> u64 {
            let mode;
            // SAFETY: it only reads the register.
            unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) mode, options(nostack)) };
            mode
        }

        fn set(mode: u64) {
            // SAFETY: the mode is the one that Rust assumes, or the one that the thread had.
            unsafe { std::arch::asm!("msr fpcr, {}", in(reg) mode, options(nostack)) };
        }
    }
    _ => {
        const DEPARTURES: u64 = 0;

        fn get() -> u64 {
            0
        }

        fn set(_: u64) {}
    }
}

/// Keeps this thread in the default mode until it is dropped.
#[derive(Debug)]
pub(crate) struct DefaultFloatMode {
    before: u64,
    on_this_thread: PhantomData<*const ()>,
}

impl DefaultFloatMode {
    pub fn enter() -> Self {
        let before = get();
        if before & DEPARTURES != 0 {
            set(before & !DEPARTURES);
        }
        Self {
            before,
            on_this_thread: PhantomData,
        }
    }

    /// Widens a parameter before its call has begun, where the plain conversion could flush it.
    pub fn widen(value: impl twinrand_core::math::Real) -> f64 {
        let _mode = Self::enter();
        // The compiler takes arithmetic to be the same in every mode, and would be free to move it.
        std::hint::black_box(std::hint::black_box(value).to_f64())
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        if self.before & DEPARTURES != 0 {
            set(self.before);
        }
    }
}
