//! The CPU back end.
//!
//! It works in tiles that stay in the first-level cache: one loop makes a tile of words, with
//! neighbouring logical threads in vector lanes, and a second turns them into values. Both are the
//! scalar formulas of `twinrand-core`, compiled once for each instruction set.

mod cutlass;
mod emit;
mod grid;
mod isa;
mod lanes;
mod philox;
#[cfg(target_arch = "x86_64")]
mod philox_x86;
mod sobol;
mod sort;
mod twister;

use std::ops::Range;

use rayon::prelude::*;
use twinrand_core::plan::{Each, Elementwise};

pub use isa::Isa;

use crate::{Error, Result};

/// The CPU back end. It needs no CUDA, and gives a GPU's bytes.
///
/// Long fills are spread over rayon's current thread pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    /// Always one that the processor has.
    isa: Isa,
}

impl Cpu {
    /// The back end with the best instruction set that this processor has.
    pub fn new() -> Self {
        Self {
            isa: Isa::available().last().unwrap_or(Isa::Scalar),
        }
    }

    /// The back end with this instruction set. All of them give the same bytes.
    ///
    /// # Errors
    /// If the processor does not have it.
    pub fn with_isa(isa: Isa) -> Result<Self> {
        if isa.is_available() {
            Ok(Self { isa })
        } else {
            Err(Error::IsaUnavailable(isa))
        }
    }

    /// The instruction set in use.
    pub fn isa(self) -> Isa {
        self.isa
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

/// A plan that the CPU can run.
pub(crate) trait RunOnCpu {
    /// # Safety
    /// As [`Device::run`](crate::backend::Device::run).
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()>;
}

/// Calls `work` on ranges of at most `grain` that cover `0..count`, in parallel if there are several.
fn in_parallel(count: u64, grain: u64, work: &(dyn Fn(Range<u64>) + Sync)) {
    let range = |piece: u64| piece * grain..count.min((piece + 1) * grain);
    let pieces = count.div_ceil(grain);
    if pieces <= 1 || rayon::current_num_threads() == 1 {
        (0..pieces).map(range).for_each(work);
    } else {
        (0..pieces).into_par_iter().map(range).for_each(work);
    }
}

/// The part of `len` places from `start` on that is `wanted`, counted from `start`.
#[inline]
fn overlap(wanted: &Range<u64>, start: u64, len: usize) -> Range<usize> {
    let clip = |index: u64| index.saturating_sub(start).min(len as u64) as usize;
    clip(wanted.start)..clip(wanted.end)
}

impl<P: Elementwise> RunOnCpu for Each<P> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        in_parallel(self.0.items(), P::GRAIN, &|range| {
            cpu.vectorized(
                &mut { self.0 },
                #[inline(always)]
                |plan, pace| {
                    for index in pace.up_to((range.end - range.start) as usize) {
                        // SAFETY: the caller vouches for the memory, and the ranges do not overlap.
                        unsafe { plan.item(range.start + index as u64) }
                    }
                },
            );
        });
        Ok(())
    }
}
