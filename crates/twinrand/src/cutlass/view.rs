//! Memory seen through a layout.

use std::marker::PhantomData;
use std::ops::Deref;

use twinrand_core::plan::Span;
use twinrand_core::plan::cutlass::{Kind, Strided};
use twinrand_core::with_cutlass_scalar;

use super::{Layout, Scalar};
use crate::backend::{Device, Plan};
use crate::{Backend, Memory, Result};

/// A view with its types erased. It is valid as long as the borrow it was made from, and may be
/// written if that was a [`TensorViewMut`].
#[derive(Debug)]
pub(super) struct Tensor {
    pub device: Device,
    pub layout: Layout,
    pub elements: Strided,
}

impl Tensor {
    fn new(device: Device, kind: Kind, start: *mut u8, len: u64, layout: Layout) -> Result<Self> {
        let map = layout.map_within(len)?;
        Ok(Self {
            device,
            layout,
            elements: Strided { start, kind, map },
        })
    }

    fn over<T: Scalar>(device: Device, span: Span<T>, layout: Layout) -> Result<Self> {
        Self::new(device, T::KIND, span.start.cast(), span.len, layout)
    }

    /// Some of this tensor's own elements, which therefore lie inside its memory.
    fn part(&self, first: u64, layout: Layout) -> Result<Self> {
        let kind = self.elements.kind;
        let start = with_cutlass_scalar!(kind, |T| self.elements.at::<T>(first).cast());
        Self::new(self.device.clone(), kind, start, u64::MAX, layout)
    }

    pub fn region(&self, offset: &[usize], size: &[usize]) -> Result<Self> {
        let (first, layout) = self.layout.region(offset, size)?;
        self.part(first, layout)
    }

    pub fn diagonal(&self) -> Result<Self> {
        self.part(0, self.layout.diagonal())
    }

    /// # Safety
    /// As [`Device::run`].
    pub unsafe fn run(&self, plan: &impl Plan) -> Result<()> {
        self.device.refuse_capture()?;
        // SAFETY: the caller's promise.
        unsafe { self.device.run(plan) }
    }
}

/// A tensor to read: CUTLASS's `TensorView` of constant elements.
#[derive(Debug)]
pub struct TensorView<'a, B, T> {
    pub(super) tensor: Tensor,
    borrow: PhantomData<(B, &'a [T])>,
}

impl<'a, B: Backend, T: Scalar> TensorView<'a, B, T> {
    /// Sees `memory` through `layout`.
    ///
    /// # Errors
    /// If the layout reaches outside the memory, has more than 2^40 elements, or has more than 16
    /// dimensions after those of extent 1 are dropped and seamless neighbours are merged.
    pub fn new(
        backend: &B,
        memory: &'a (impl Memory<B, T> + ?Sized),
        layout: Layout,
    ) -> Result<Self> {
        let device: Device = backend.clone().into();
        let span = device.readable(memory)?;
        Tensor::over(device, span, layout).map(Self::of)
    }

    fn of(tensor: Tensor) -> Self {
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
    pub fn region(&self, offset: &[usize], size: &[usize]) -> Result<TensorView<'_, B, T>> {
        self.tensor.region(offset, size).map(TensorView::of)
    }
}

/// A tensor to write. It is a [`TensorView`] too.
///
/// Only the elements that its layout names are ever written.
#[derive(Debug)]
pub struct TensorViewMut<'a, B, T> {
    view: TensorView<'a, B, T>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, B: Backend, T: Scalar> TensorViewMut<'a, B, T> {
    /// Sees `memory` through `layout`.
    ///
    /// # Errors
    /// As [`TensorView::new`], and if elements could overlap: each stride must be beyond the reach of
    /// all the smaller ones together.
    pub fn new(
        backend: &B,
        memory: &'a mut (impl Memory<B, T> + ?Sized),
        layout: Layout,
    ) -> Result<Self> {
        let device: Device = backend.clone().into();
        let span = device.writable(memory)?;
        let tensor = Tensor::over(device, span, layout)?;
        tensor.layout.require_distinct()?;
        Ok(Self::of(tensor))
    }

    fn of(tensor: Tensor) -> Self {
        Self {
            view: TensorView::of(tensor),
            borrow: PhantomData,
        }
    }

    /// As [`region`](TensorView::region), to write.
    pub fn region_mut(
        &mut self,
        offset: &[usize],
        size: &[usize],
    ) -> Result<TensorViewMut<'_, B, T>> {
        self.tensor.region(offset, size).map(TensorViewMut::of)
    }
}

impl<'a, B, T> Deref for TensorViewMut<'a, B, T> {
    type Target = TensorView<'a, B, T>;

    fn deref(&self) -> &Self::Target {
        &self.view
    }
}
