//! Making buffers, and copying between them and the host.

use bytemuck::Zeroable;

use super::{Buffer, Memory, Use, Workspace};
use crate::{Cpu, Cuda, Device, Result};

/// The memory of a [`Cpu`], a [`Cuda`] or a [`Device`].
///
/// ```
/// use twinrand::{Backend, Cpu, curand};
///
/// fn noise(device: impl Backend) -> twinrand::Result<Vec<f32>> {
///     let mut out = device.zeros::<f32>(1024)?;
///     curand::Generator::xorwow(device.clone(), 42).normal(&mut out, 0.0, 1.0)?;
///     device.download(&out)
/// }
/// assert_eq!(noise(Cpu::new())?.len(), 1024);
/// # Ok::<(), twinrand::Error>(())
/// ```
pub trait Backend: Clone + Into<Device> {
    /// Allocates `len` zeros.
    ///
    /// # Errors
    /// If the size overflows or memory runs out.
    fn zeros<T: Zeroable + Copy>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeros(self.clone().into(), len)
    }

    /// Copies `values` into a new buffer, and waits for the copy.
    ///
    /// # Errors
    /// If memory runs out.
    fn upload<T: Zeroable + Copy>(&self, values: &[T]) -> Result<Buffer<T>> {
        Buffer::copy_of(self.clone().into(), values)
    }

    /// Waits for earlier fills, then copies `memory` to the host.
    ///
    /// # Errors
    /// If `memory` is on another device, or the host's memory runs out.
    fn download<T: Zeroable + Copy>(&self, memory: &(impl Memory<T> + ?Sized)) -> Result<Vec<T>> {
        let mut workspace = Workspace::new(self.clone().into());
        let mut call = workspace.call();
        let bytes = Use::Read(memory.bytes_to_read());
        let span = call.lend_as("the memory", bytes, memory.span().len)?;
        // SAFETY: the call has checked the memory and borrows it, and it holds values of `T`.
        unsafe { call.device().read(span) }
    }

    /// Runs a kernel of your own, with a tuple of its [`Arguments`](crate::Arguments). On a GPU it is only
    /// enqueued, in order with fills. On a CPU the blocks are shared among the cores.
    ///
    /// ```
    /// use twinrand::{Backend, Cpu, Shape};
    /// use twinrand_kernel::{Global, kernel, thread};
    ///
    /// #[kernel]
    /// fn scale(factor: f32, from: &[f32], to: Global<f32>) {
    ///     let index = thread::index_1d();
    ///     if let Some(value) = from.get(index as usize) {
    ///         to.write(index, factor * value);
    ///     }
    /// }
    ///
    /// let (from, mut to) = ([1.0, 2.0, 3.0], [0.0; 3]);
    /// Cpu::new().launch(scale(), Shape::covering(3, 256), (0.5, &from, &mut to))?;
    /// assert_eq!(to, [0.5, 1.0, 1.5]);
    /// # Ok::<(), twinrand::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a GPU would refuse the shape, if memory is on another device, or if the kernel has no PTX for a GPU. On a
    /// CPU, a fault in the kernel is an [`Error::Kernel`](crate::Error::Kernel) from the first block that has one.
    #[cfg(feature = "kernel")]
    fn launch<P>(
        &self,
        kernel: crate::Kernel<P>,
        shape: crate::Shape,
        mut arguments: impl super::Arguments<P>,
    ) -> Result<()> {
        super::launch::launch(&self.clone().into(), &kernel, shape, &mut arguments)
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

impl Backend for Cpu {}
impl Backend for Cuda {}
impl Backend for Device {}
