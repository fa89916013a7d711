//! Where a generator runs.

mod device;
mod primitives;

use std::fmt::Debug;

use bytemuck::Zeroable;

pub use device::Device;
pub(crate) use primitives::Plan;

use crate::memory::{Buffer, Workspace};
use crate::{Cpu, Cuda, Memory, Result};

mod sealed {
    pub trait Sealed {}
}

/// [`Cpu`], [`Cuda`], or a [`Device`] that is either.
///
/// Its methods let one function serve them all:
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
pub trait Backend: Clone + Debug + Send + Sync + Into<Device> + sealed::Sealed + 'static {
    /// Allocates `len` zeros.
    ///
    /// # Errors
    /// If the size overflows or memory runs out.
    fn zeros<T: Zeroable + Copy>(&self, len: usize) -> Result<Buffer<Self, T>> {
        Buffer::zeros(self.clone().into(), len)
    }

    /// Copies `values` into a new buffer, and waits for the copy.
    ///
    /// # Errors
    /// If memory runs out.
    fn upload<T: Zeroable + Copy>(&self, values: &[T]) -> Result<Buffer<Self, T>> {
        Buffer::copy_of(self.clone().into(), values)
    }

    /// Waits for earlier fills, then copies `memory` to the host.
    ///
    /// # Errors
    /// If `memory` is on another device, or the host's memory runs out.
    fn download<T: Zeroable + Copy>(
        &self,
        memory: &(impl Memory<Self, T> + ?Sized),
    ) -> Result<Vec<T>> {
        let mut workspace = Workspace::new(self.clone().into());
        let mut call = workspace.call();
        let span = call.readable("the memory", memory)?;
        // SAFETY: the call has checked the memory and borrows it, and it holds values of `T`.
        unsafe { call.device().read(span) }
    }

    /// Waits for earlier fills. On a CPU they are over already.
    ///
    /// # Errors
    /// If the driver reports a failed kernel.
    fn synchronize(&self) -> Result<()> {
        match self.clone().into() {
            Device::Cpu(_) => Ok(()),
            Device::Cuda(gpu) => gpu.wait(),
        }
    }
}

impl sealed::Sealed for Cpu {}
impl sealed::Sealed for Cuda {}
impl sealed::Sealed for Device {}

impl Backend for Cpu {}
impl Backend for Cuda {}
impl Backend for Device {}
