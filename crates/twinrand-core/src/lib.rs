//! The formulas of every twinrand stream, written once for the GPU and the CPU.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, core_float_math))]

#[cfg(any(feature = "std", test))]
extern crate std;

pub mod engine;
pub mod math;
