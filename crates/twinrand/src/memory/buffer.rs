//! An owned array.

use std::ops::{Index, IndexMut, RangeBounds};
use std::slice::SliceIndex;

use bytemuck::Zeroable;
use twinrand_core::plan::Span;

use super::allocation::Allocation;
use super::sealed::{Located, Residence};
use super::{Memory, View};
use crate::{AnyView, Backend, Device, Error, Result, Storable};

/// An array in a back end's memory, made by [`Backend::zeros`] or [`Backend::upload`].
///
/// On the CPU it can be indexed as a slice. On a GPU that panics, and dropping it waits for the fills that use it.
///
/// [`Backend::zeros`]: crate::Backend::zeros
/// [`Backend::upload`]: crate::Backend::upload
#[derive(Debug)]
pub struct Buffer<T> {
    span: Span<T>,
    owner: Owner,
}

#[derive(Debug)]
struct Owner {
    allocation: Allocation,
    device: Device,
}

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: it was allocated on this device, and this is its last use.
        unsafe { self.allocation.free(&self.device) }
    }
}

impl<T> Buffer<T> {
    /// Zeros on a CPU, and unset on a GPU.
    fn allocate(device: Device, len: usize) -> Result<Self> {
        let allocation = Allocation::new::<T>(&device, len as u64)?;
        Ok(Self {
            span: allocation
                .span(len as u64)
                .expect("it was allocated for this length"),
            owner: Owner { allocation, device },
        })
    }

    pub(crate) fn zeros(device: Device, len: usize) -> Result<Self>
    where
        T: Zeroable + Copy,
    {
        let buffer = Self::allocate(device, len)?;
        if let Device::Cuda(gpu) = buffer.device() {
            // SAFETY: the memory is new.
            unsafe { gpu.clear(buffer.span)? };
        }
        Ok(buffer)
    }

    pub(crate) fn copy_of(device: Device, values: &[T]) -> Result<Self>
    where
        T: Copy,
    {
        let buffer = Self::allocate(device, values.len())?;
        // SAFETY: the memory is new, and as long as `values`.
        unsafe {
            match buffer.device() {
                Device::Cpu(_) => buffer.span.start.copy_from(values.as_ptr(), values.len()),
                Device::Cuda(gpu) => gpu.write_now(buffer.span.start, values)?,
            }
        }
        Ok(buffer)
    }

    pub(super) fn device(&self) -> &Device {
        &self.owner.device
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.len == 0
    }

    /// Borrows a range of the elements.
    ///
    /// # Errors
    /// If the range reaches outside the buffer.
    pub fn view(&mut self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        View::new(self).slice(range)
    }

    /// The elements, if they are on the CPU.
    pub fn as_slice(&self) -> Option<&[T]> {
        // SAFETY: the buffer owns this host memory, which holds values of `T`, and writes need `&mut self`.
        (!self.device().is_gpu()).then(|| unsafe { self.span.as_slice() })
    }

    /// The elements to write, if they are on the CPU.
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        // SAFETY: the buffer owns this host memory, which holds values of `T`, and is borrowed exclusively.
        (!self.device().is_gpu()).then(|| unsafe { self.span.as_mut_slice() })
    }

    /// The address of the first element, to pass to a kernel of your own.
    pub fn address(&self) -> u64 {
        self.span.start.expose_provenance() as u64
    }
}

const ON_GPU: &str = "a GPU's buffer cannot be indexed: `download` it first";

impl<T, I: SliceIndex<[T]>> Index<I> for Buffer<T> {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        &self.as_slice().expect(ON_GPU)[index]
    }
}

impl<T, I: SliceIndex<[T]>> IndexMut<I> for Buffer<T> {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        &mut self.as_mut_slice().expect(ON_GPU)[index]
    }
}

impl<T> Located<T> for Buffer<T> {
    fn span(&self) -> Span<T> {
        self.span
    }

    fn residence(&self) -> Residence {
        Residence::of(self.device())
    }
}

impl<T> Memory<T> for Buffer<T> {}

/// A new `Vec` with what `fill` writes on `device`.
pub(crate) fn filled_vec<T: Storable>(
    device: &Device,
    len: usize,
    fill: impl FnOnce(AnyView) -> Result<()>,
) -> Result<Vec<T>> {
    if let Device::Cpu(_) = device {
        let bytes = len.saturating_mul(size_of::<T>());
        let mut values =
            bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { bytes })?;
        fill(AnyView::new(&mut values))?;
        return Ok(values);
    }
    // The copy would be refused, after the fill had moved the stream.
    device.refuse_capture()?;
    let mut buffer = device.zeros(len)?;
    fill(AnyView::new(&mut buffer))?;
    device.download(&buffer)
}
