//! An owned array.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, RangeBounds};

use bytemuck::AnyBitPattern;
use twinrand_core::plan::Span;

use super::allocation::Allocation;
use super::sealed::Located;
use super::{Memory, View};
use crate::backend::Device;
use crate::{Cpu, Cuda, Result};

/// An array in a back end's memory, made by [`Backend::zeros`] or [`Backend::upload`].
///
/// On a CPU it is a slice too. On a GPU, dropping it waits for the fills that use it.
///
/// [`Backend::zeros`]: crate::Backend::zeros
/// [`Backend::upload`]: crate::Backend::upload
#[derive(Debug)]
pub struct Buffer<B, T> {
    span: Span<T>,
    _allocation: Allocation,
    backend: PhantomData<B>,
}

impl<B, T> Buffer<B, T> {
    pub(crate) fn zeros(device: &Device, len: usize) -> Result<Self>
    where
        T: AnyBitPattern,
    {
        let allocation = Allocation::new::<T>(device, len as u64)?;
        let span = allocation
            .span(len as u64)
            .expect("it was allocated for this length");
        if let Device::Cuda(_) = device {
            // SAFETY: the memory is new.
            unsafe { device.clear(span)? };
        }
        Ok(Self {
            span,
            _allocation: allocation,
            backend: PhantomData,
        })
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
    pub fn view(&mut self, range: impl RangeBounds<usize>) -> Result<View<'_, B, T>> {
        View::new(self).slice(range)
    }
}

impl<T> Buffer<Cuda, T> {
    /// The device address of the first element, to pass to a kernel of your own.
    pub fn address(&self) -> u64 {
        self.span.start.expose_provenance() as u64
    }
}

impl<B, T> Located<B, T> for Buffer<B, T> {
    fn span(&self) -> Span<T> {
        self.span
    }
}

impl<B, T> Memory<B, T> for Buffer<B, T> {}

impl<T> Deref for Buffer<Cpu, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer owns this host memory, and any bits are a valid `T`.
        unsafe { self.span.as_slice() }
    }
}

impl<T> DerefMut for Buffer<Cpu, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and the borrow is exclusive.
        unsafe { self.span.as_mut_slice() }
    }
}
