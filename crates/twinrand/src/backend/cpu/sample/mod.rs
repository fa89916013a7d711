//! The samplers with tensors of parameters. Gamma and Poisson run in vectors, and beta in its plain loop.

mod batch;
mod gamma;
mod poisson;

use twinrand_core::plan::order::sample::{Beta, Sample};
use twinrand_core::plan::walk::{Walk, Walked};
use twinrand_core::plan::{Each, Elementwise};

use super::{Cpu, Isa, RunOnCpu};
use crate::Result;
use batch::{BATCH, Batch, InRounds};

/// Fewer elements are quicker in the plain loop.
const FEWEST_ELEMENTS: u64 = 64;

impl<S: InRounds> RunOnCpu for Sample<S> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: its memory is live, and its items are its elements.
        unsafe { in_batches(cpu, self, self, None) };
        Ok(())
    }
}

impl<S: InRounds> RunOnCpu for Walked<Sample<S>> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: its memory is live, and its items are its walk's elements.
        unsafe { in_batches(cpu, self, &self.plan, Some(&self.walk)) };
        Ok(())
    }
}

impl RunOnCpu for Sample<Beta> {
    unsafe fn run_on_cpu(&self, cpu: Cpu) -> Result<()> {
        // SAFETY: `Each` runs this plan's items, and touches nothing else.
        unsafe { Each(*self).run_on_cpu(cpu) }
    }
}

/// # Safety
/// As [`RunOnCpu::run_on_cpu`] for `whole`, whose items are the elements of `plan`, or of its `walk`.
unsafe fn in_batches<S: InRounds>(
    cpu: Cpu,
    whole: &impl Elementwise,
    plan: &Sample<S>,
    walk: Option<&Walk>,
) {
    // SAFETY: the ranges cover the items once, so each belongs to one thread.
    cpu.in_parallel(whole.items(), BATCH as u64, &|elements| unsafe {
        // The scalar path keeps the plain loops, as a second opinion on the rounds.
        if cpu.isa == Isa::Scalar || elements.end - elements.start < FEWEST_ELEMENTS {
            return cpu.run_items(whole, elements);
        }
        let batch = Batch {
            cpu,
            plan,
            walk,
            elements,
        };
        batch.sample();
    });
}
