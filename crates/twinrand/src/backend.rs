//! Where a generator runs.

use std::fmt::Debug;

use bytemuck::AnyBitPattern;
use twinrand_core::plan::Span;

use crate::cpu::RunOnCpu;
use crate::cuda::RunOnGpu;
use crate::memory::{Buffer, Scratch};
use crate::{Cpu, Cuda, Error, Memory, Result};

/// [`Cpu`] or [`Cuda`].
///
/// Its methods let one function serve both:
///
/// ```
/// use twinrand::{Backend, Cpu, curand};
///
/// fn noise<B: Backend>(backend: B) -> twinrand::Result<Vec<f32>> {
///     let mut out = backend.zeros::<f32>(1024)?;
///     curand::Generator::xorwow(backend.clone(), 42).normal(&mut out, 0.0, 1.0)?;
///     backend.download(&out)
/// }
/// assert_eq!(noise(Cpu::new())?.len(), 1024);
/// # Ok::<(), twinrand::Error>(())
/// ```
pub trait Backend: Clone + Debug + Send + Sync + Into<Device> + 'static {
    /// Allocates `len` zeros.
    ///
    /// # Errors
    /// If the size overflows or memory runs out.
    fn zeros<T: AnyBitPattern>(&self, len: usize) -> Result<Buffer<Self, T>> {
        Buffer::zeros(&self.clone().into(), len)
    }

    /// Copies `values` into a new buffer, and waits for the copy.
    ///
    /// # Errors
    /// If memory runs out.
    fn upload<T: AnyBitPattern>(&self, values: &[T]) -> Result<Buffer<Self, T>> {
        let device = self.clone().into();
        let mut buffer = Buffer::zeros(&device, values.len())?;
        // SAFETY: the buffer is new and as long as `values`, which outlives the wait.
        unsafe { device.write(device.writable::<Self, T>(&mut buffer)?, values)? };
        device.synchronize()?;
        Ok(buffer)
    }

    /// Waits for earlier fills, then copies `memory` to the host.
    ///
    /// # Errors
    /// If `memory` is on another GPU, or the host's memory runs out.
    fn download<T: AnyBitPattern>(
        &self,
        memory: &(impl Memory<Self, T> + ?Sized),
    ) -> Result<Vec<T>> {
        let device = self.clone().into();
        // SAFETY: `memory` is borrowed for the whole copy.
        unsafe { device.read(device.readable(memory)?) }
    }

    /// Waits for earlier fills. On a CPU they are over already.
    ///
    /// # Errors
    /// If the driver reports a failed kernel.
    fn synchronize(&self) -> Result<()> {
        self.clone().into().synchronize()
    }
}

impl Backend for Cpu {}
impl Backend for Cuda {}

/// A back end with its type erased. Users cannot name it, which seals [`Backend`].
#[derive(Clone, Debug)]
pub enum Device {
    Cpu(Cpu),
    Cuda(Cuda),
}

impl From<Cpu> for Device {
    fn from(cpu: Cpu) -> Self {
        Self::Cpu(cpu)
    }
}

impl From<Cuda> for Device {
    fn from(gpu: Cuda) -> Self {
        Self::Cuda(gpu)
    }
}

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
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Cpu(cpu) => plan.run_on_cpu(*cpu),
                Self::Cuda(gpu) => plan.run_on_gpu(gpu),
            }
        }
    }

    /// Runs a plan that may raise a flag, which is kept in `scratch`, and waits to see whether it did.
    ///
    /// # Safety
    /// As [`run`](Self::run), but for the flag.
    pub(crate) unsafe fn raises_flag<P: Plan>(
        &self,
        scratch: &mut Scratch,
        plan: impl FnOnce(Span<u32>) -> P,
    ) -> Result<bool> {
        let flag = scratch.hold(self, &[0])?;
        // SAFETY: the caller's promise; the flag outlives the wait.
        unsafe {
            self.run(&plan(flag))?;
            Ok(self.read(flag)?[0] != 0)
        }
    }

    /// Copies `values` to the start of `to`, in order with plans and without waiting for them.
    ///
    /// # Safety
    /// As [`run`](Self::run). If `values` may be page-locked, it must outlive the next wait.
    pub(crate) unsafe fn write<T: Copy>(&self, to: Span<T>, values: &[T]) -> Result<()> {
        assert!(values.len() as u64 <= to.len, "the copy fits its target");
        // SAFETY: the caller's promise, and the length just checked.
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
        let mut values = Vec::new();
        let bytes = len.saturating_mul(size_of::<T>());
        values
            .try_reserve_exact(len)
            .map_err(|_| Error::OutOfMemory { bytes })?;
        // SAFETY: the caller's promise; the copy fills the `len` elements just reserved.
        unsafe {
            match self {
                Self::Cpu(_) => from.start.copy_to(values.as_mut_ptr(), len),
                Self::Cuda(gpu) => gpu.read(from, values.as_mut_ptr())?,
            }
            values.set_len(len);
        }
        Ok(values)
    }

    /// Sets every byte of `span` to zero, in order with plans.
    ///
    /// # Safety
    /// As [`run`](Self::run).
    pub(crate) unsafe fn clear<T>(&self, span: Span<T>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Cpu(_) => span.start.write_bytes(0, span.len as usize),
                Self::Cuda(gpu) => gpu.clear(span)?,
            }
        }
        Ok(())
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        match self {
            Self::Cpu(_) => Ok(()),
            Self::Cuda(gpu) => gpu.wait(),
        }
    }

    /// Refuses to go on while the stream is being captured into a CUDA graph.
    pub(crate) fn refuse_capture(&self) -> Result<()> {
        match self {
            Self::Cuda(gpu) if gpu.is_capturing()? => Err(Error::NotCapturable),
            _ => Ok(()),
        }
    }
}
