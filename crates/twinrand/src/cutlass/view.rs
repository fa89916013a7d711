//! Memory seen through a layout.

use std::marker::PhantomData;
use std::ops::Deref;

use super::tensor::{Borrowed, Tensor};
use super::{Layout, Scalar};
use crate::{AnyInput, AnyView, Device, Memory, Result};

/// A tensor to read: CUTLASS's `TensorView` of constant elements.
#[derive(Debug)]
pub struct TensorView<'a, T> {
    pub(super) tensor: Tensor<'a>,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T: Scalar> TensorView<'a, T> {
    /// Sees `memory` through `layout`.
    ///
    /// # Errors
    /// If the layout reaches outside the memory, has more than 2^40 elements, or has more than 16
    /// dimensions after those of extent 1 are dropped and seamless neighbours are merged.
    pub fn new(
        device: impl Into<Device>,
        memory: &'a (impl Memory<T> + ?Sized),
        layout: Layout,
    ) -> Result<Self> {
        let memory = Borrowed::Shared(AnyInput::new(memory));
        Tensor::new(device.into(), memory, layout).map(Self::of)
    }

    fn of(tensor: Tensor<'a>) -> Self {
        Self {
            tensor,
            borrow: PhantomData,
        }
    }

    /// The extents and strides.
    pub fn layout(&self) -> &Layout {
        &self.tensor.layout
    }

    /// The block of `size` that starts at `offset`, clipped to this view.
    ///
    /// # Errors
    /// If a list's length is not the rank, or the block has more than 16 dimensions after merging.
    pub fn region(&self, offset: &[usize], size: &[usize]) -> Result<TensorView<'_, T>> {
        self.tensor.region(offset, size).map(TensorView::of)
    }
}

/// A tensor to write. It is a [`TensorView`] too.
///
/// Only the elements that its layout names are ever written.
#[derive(Debug)]
pub struct TensorViewMut<'a, T> {
    pub(super) view: TensorView<'a, T>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T: Scalar> TensorViewMut<'a, T> {
    /// Sees `memory` through `layout`.
    ///
    /// # Errors
    /// As [`TensorView::new`], and if elements could overlap: each stride must be beyond the reach of
    /// all the smaller ones together.
    pub fn new(
        device: impl Into<Device>,
        memory: &'a mut (impl Memory<T> + ?Sized),
        layout: Layout,
    ) -> Result<Self> {
        let memory = Borrowed::Exclusive(AnyView::new(memory));
        Tensor::new(device.into(), memory, layout).map(Self::of)
    }

    fn of(tensor: Tensor<'a>) -> Self {
        Self {
            view: TensorView::of(tensor),
            borrow: PhantomData,
        }
    }

    /// As [`region`](TensorView::region), to write.
    pub fn region_mut(&mut self, offset: &[usize], size: &[usize]) -> Result<TensorViewMut<'_, T>> {
        self.view
            .tensor
            .region_mut(offset, size)
            .map(TensorViewMut::of)
    }
}

impl<'a, T> Deref for TensorViewMut<'a, T> {
    type Target = TensorView<'a, T>;

    fn deref(&self) -> &Self::Target {
        &self.view
    }
}
