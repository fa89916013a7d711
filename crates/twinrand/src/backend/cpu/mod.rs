//! The CPU back end.
//!
//! It works in tiles that stay in the first-level cache: one loop makes a tile of words, with
//! neighbouring lanes side by side in a vector, and a second turns them into values. Both are the
//! scalar formulas of `twinrand-core`, compiled once for each instruction set. `x86/` has the two
//! primitives that the compiler vectorises poorly.

mod emit;
mod float_mode;
mod grid;
mod isa;
mod lanes;
mod mt19937_reader;
mod pairs;
mod philox;
mod planes;
mod race;
mod rocrand;
mod round_robin;
mod sample;
mod sequence;
mod sobol;
mod sort;
mod threads;
mod twister;
mod walked;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::num::NonZeroUsize;
use std::ops::Range;

use twinrand_core::plan::{Each, Elementwise};

pub(crate) use float_mode::DefaultFloatMode;
pub use isa::Isa;

use crate::Result;
use crate::error::require;

/// The CPU back end. It needs no CUDA, and gives a GPU's bytes.
///
/// The calling thread does a fill, and the idle threads of rayon's current pool help with a long one. It
/// is safe to fill from inside that pool, with locks held, and in the child of a `fork`, which gets no help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    /// Always one that the processor has.
    isa: Isa,
    most_threads: NonZeroUsize,
}

impl Cpu {
    /// The back end with the best instruction set that this processor has.
    #[cfg_attr(
        unoptimised,
        deprecated = "twinrand is being built unoptimised, and so is a hundred times slower on a CPU. In your workspace's Cargo.toml, set `opt-level = 3` for twinrand and twinrand-core under `[profile.dev.package]`. TWINRAND_UNOPTIMISED=1 ends this warning."
    )]
    pub fn new() -> Self {
        Self {
            isa: Isa::available().last().unwrap_or(Isa::Scalar),
            most_threads: NonZeroUsize::MAX,
        }
    }

    /// The back end with this instruction set. All of them give the same bytes.
    ///
    /// # Errors
    /// If the processor does not have it.
    pub fn with_isa(isa: Isa) -> Result<Self> {
        require(
            isa.is_available(),
            "the instruction set",
            "one that this CPU has",
            isa,
        )?;
        Ok(Self { isa, ..Self::new() })
    }

    /// The same back end on at most `threads` threads, the caller's included. With 1 it starts no thread,
    /// and with 0 it takes the whole pool. The bytes are the same for any number.
    #[must_use]
    pub fn with_threads(self, threads: usize) -> Self {
        Self {
            most_threads: NonZeroUsize::new(threads).unwrap_or(NonZeroUsize::MAX),
            ..self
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
    /// As [`Device::run`](crate::Device::run).
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()>;
}

/// The part of `len` places from `start` on that is `wanted`, counted from `start`.
#[inline]
fn overlap(wanted: &Range<u64>, start: u64, len: usize) -> Range<usize> {
    let clip = |index: u64| index.saturating_sub(start).min(len as u64) as usize;
    clip(wanted.start)..clip(wanted.end)
}

impl Cpu {
    /// Does some of a plan's items on this thread.
    ///
    /// # Safety
    /// As [`Elementwise::item`], for each of them.
    unsafe fn run_items<P: Elementwise>(self, plan: &P, items: Range<u64>) {
        self.vectorized(
            &mut { *plan },
            #[inline(always)]
            |plan, pace| {
                for index in pace.up_to((items.end - items.start) as usize) {
                    // SAFETY: it is one of the items that the caller vouches for.
                    unsafe { plan.item(items.start + index as u64) }
                }
            },
        );
    }
}

impl<P: Elementwise> RunOnCpu for Each<P> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: the plan's memory is live, and the ranges cover its items once.
        let run = |items| unsafe { cpu.run_items(&self.0, items) };
        cpu.in_parallel(self.0.items(), P::GRAIN, &run);
        Ok(())
    }
}
