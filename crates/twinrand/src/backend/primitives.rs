//! What the two back ends have in common. [`Call`](crate::memory::Call) makes it safe.

use twinrand_core::plan::Span;

use crate::backend::cpu::RunOnCpu;
use crate::backend::cuda::RunOnGpu;
use crate::error::require;
use crate::error::with_room;
use crate::{Device, Result};

/// A description of work that both back ends can do.
pub(crate) trait Plan: RunOnCpu + RunOnGpu {}

impl<P: RunOnCpu + RunOnGpu> Plan for P {}

impl Device {
    /// Runs a plan. On a GPU it is only enqueued.
    ///
    /// # Safety
    /// Every span in the plan is live memory of this device, as long as the plan needs it to be, and
    /// nothing else uses what the plan writes. Work on a GPU is ordered before every later safe
    /// access, so it is enough that this holds during the call.
    pub(crate) unsafe fn run(&self, plan: &impl Plan) -> Result<()> {
        // SAFETY: each back end asks what this does, of memory that is its own.
        unsafe {
            match self {
                Self::Cpu(cpu) => plan.run_on_cpu(*cpu),
                Self::Cuda(gpu) => plan.run_on_gpu(gpu),
            }
        }
    }

    /// Copies `values` to the start of `to`, in order with plans and without waiting for them.
    ///
    /// # Safety
    /// As [`run`](Self::run).
    pub(crate) unsafe fn write<T: Copy>(&self, to: Span<T>, values: &[T]) -> Result<()> {
        assert!(values.len() as u64 <= to.len, "the copy fits its target");
        // SAFETY: `to` is live memory of this device, with the room just checked.
        unsafe {
            match self {
                Self::Cpu(_) => to.start.copy_from(values.as_ptr(), values.len()),
                Self::Cuda(gpu) => gpu.write(to.start, values)?,
            }
        }
        Ok(())
    }

    /// Waits for earlier plans, then copies `from` to the host.
    ///
    /// # Safety
    /// `from` is live memory of this device that holds valid values.
    pub(crate) unsafe fn read<T: Copy>(&self, from: Span<T>) -> Result<Vec<T>> {
        let len = from.len as usize;
        let mut values = with_room(len)?;
        // SAFETY: `from` is live, and the copy fills the `len` elements just reserved with its values.
        unsafe {
            match self {
                Self::Cpu(_) => from.start.copy_to(values.as_mut_ptr(), len),
                Self::Cuda(gpu) => gpu.read(from, values.as_mut_ptr())?,
            }
            values.set_len(len);
        }
        Ok(values)
    }

    /// Copies `from` over `to`, in order with plans.
    ///
    /// # Safety
    /// As [`run`](Self::run).
    pub(crate) unsafe fn copy<T: Copy>(&self, to: Span<T>, from: Span<T>) -> Result<()> {
        assert_eq!(to.len, from.len, "the copy fits its target");
        // SAFETY: both are live memory of this device, of the one length just checked.
        unsafe {
            match self {
                Self::Cpu(_) => to.start.copy_from(from.start, from.len as usize),
                Self::Cuda(gpu) => gpu.copy(to, from)?,
            }
        }
        Ok(())
    }

    /// Sets every byte of `span` to zero, in order with plans.
    ///
    /// # Safety
    /// As [`run`](Self::run).
    pub(crate) unsafe fn clear<T>(&self, span: Span<T>) -> Result<()> {
        // SAFETY: the span is live memory of this device, and only its own bytes are set.
        unsafe {
            match self {
                Self::Cpu(_) => span.start.write_bytes(0, span.len as usize),
                Self::Cuda(gpu) => gpu.clear(span)?,
            }
        }
        Ok(())
    }

    /// Whether the stream is being captured into a CUDA graph.
    pub(crate) fn is_capturing(&self) -> Result<bool> {
        match self {
            Self::Cpu(_) => Ok(false),
            Self::Cuda(gpu) => gpu.is_capturing(),
        }
    }

    /// Refuses to go on while the stream is being captured into a CUDA graph.
    pub(crate) fn refuse_capture(&self) -> Result<()> {
        match self {
            Self::Cpu(_) => Ok(()),
            Self::Cuda(gpu) => gpu.refuse_capture(),
        }
    }

    /// Becomes `next`, which has the same memory, after ordering its work behind ours.
    pub(crate) fn move_to(&mut self, next: Self) -> Result<()> {
        match (&*self, &next) {
            (Self::Cpu(_), Self::Cpu(_)) => {}
            (Self::Cuda(earlier), Self::Cuda(later)) => later.follow(earlier)?,
            _ => {
                let expected = "the generator's own (`state` and `resume` reach any other)";
                require(false, "the new device", expected, format_args!("{next}"))?;
            }
        }
        *self = next;
        Ok(())
    }

    pub(crate) fn is_gpu(&self) -> bool {
        matches!(self, Self::Cuda(_))
    }

    /// Calls `work` on ranges of at most `grain` that cover `0..count`, on the host's threads.
    pub(crate) fn on_host_threads(
        &self,
        count: u64,
        grain: u64,
        work: &(dyn Fn(std::ops::Range<u64>) + Sync),
    ) {
        self.host().in_parallel(count, grain, work);
    }

    /// The processor that does this device's share of the work on the host.
    pub(crate) fn host(&self) -> crate::Cpu {
        match self {
            Self::Cpu(cpu) => *cpu,
            Self::Cuda(_) => crate::Cpu::new(),
        }
    }
}
