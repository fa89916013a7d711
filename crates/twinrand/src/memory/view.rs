//! Borrowed memory whose element type the compiler knows.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;
use twinrand_core::plan::Span;

use super::sealed::{Located, Residence};
use super::{AnyInput, AnyView, Layout, Memory, Shard};
use crate::error::require;
use crate::{Element, Result, Storable};

/// `&mut [T]` on any device, for the typed methods. A call sees it as an [`AnyView`].
///
/// ```
/// use twinrand::{Cpu, View, curand};
///
/// let mut values = vec![0.0f32; 8];
/// let mut middle = View::new(&mut values).slice(2..6)?;
/// curand::Generator::philox(Cpu::new(), 1).uniform(&mut middle)?;
/// assert!(values[1] == 0.0 && values[2] > 0.0);
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Debug)]
pub struct View<'a, T> {
    span: Span<T>,
    residence: Residence,
    /// Set by [`Window`], over the same memory.
    window: Option<AnyView<'a>>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T> View<'a, T> {
    /// Borrows all of `memory`.
    pub fn new(memory: &'a mut (impl Memory<T> + ?Sized)) -> Self {
        let (is_window, residence) = (memory.window_to_read().is_some(), memory.residence_mut());
        let whole = Self::over(memory.span_mut(), residence);
        let window = if is_window { memory.window() } else { None };
        Self { window, ..whole }
    }

    fn over(span: Span<T>, residence: Residence) -> Self {
        Self {
            span,
            residence,
            window: None,
            borrow: PhantomData,
        }
    }

    /// GPU memory that something else owns: cudarc, a C library, another language's tensor.
    ///
    /// # Safety
    /// `address` is the start of `len` elements of device memory. Until every fill of the view has
    /// finished on the generator's stream, that memory stays allocated and nothing else uses it. Work
    /// enqueued later on the same stream is ordered after the fill, and so is safe.
    pub unsafe fn from_raw_parts(address: u64, len: usize) -> Self {
        let start = std::ptr::with_exposed_provenance_mut::<T>(address as usize);
        let span = Span {
            start,
            len: len as u64,
        };
        Self::over(span, Residence::Gpu)
    }

    /// Narrows the view to a range of its elements.
    ///
    /// # Errors
    /// If the range reaches outside the view, or the view is a window or has strides.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        require(
            self.window.is_none(),
            "a view that is sliced",
            "plain memory",
            format_args!("a window"),
        )?;
        let (start, len) = part_of(self.span.len, range)?;
        let start = self.span.start.wrapping_add(start as usize);
        Ok(Self::over(Span { start, len }, self.residence))
    }

    /// The same memory as another type of the same size. cust 0.3 has no buffers of `f16` or `bf16`,
    /// so this is how one of `u16` is filled with them.
    pub fn cast<U: Element>(self) -> View<'a, U>
    where
        T: Pod,
    {
        const { assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() >= align_of::<U>()) };
        let span = Span {
            start: self.span.start.cast::<U>(),
            len: self.span.len,
        };
        let window = self.window.map(|mut window| {
            window.elements.span.dtype = U::DTYPE;
            window
        });
        View {
            window,
            ..View::over(span, self.residence)
        }
    }

    /// The view itself, which serves a generator on any [`Device`](crate::Device).
    #[must_use]
    pub fn for_device(self) -> Self {
        self
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.window
            .as_ref()
            .map_or(self.span.len as usize, AnyView::len)
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> Located<T> for View<'_, T> {
    fn span(&self) -> Span<T> {
        self.span
    }

    fn residence(&self) -> Residence {
        self.residence
    }

    fn window(&mut self) -> Option<AnyView<'_>> {
        self.window.as_mut().map(AnyView::reborrow)
    }

    fn window_to_read(&self) -> Option<AnyInput<'_>> {
        self.window.as_ref().map(AnyView::as_input)
    }
}

impl<T> Memory<T> for View<'_, T> {}

impl<'a, T: Storable> View<'a, T> {
    fn of(window: AnyView<'a>) -> Self {
        let whole = Self::over(window.elements.span.span(), window.elements.residence);
        Self {
            window: Some(window),
            ..whole
        }
    }
}

/// The [`View`]s that receive only a part of a longer fill.
///
/// The rest is never made, so the time is that of the part. The generator still moves on as it would
/// for the whole fill, so ranks that each take their own part stay in step.
///
/// ```
/// use twinrand::{Cpu, Window, curand};
///
/// let mut whole = vec![0.0f32; 100_000];
/// curand::Generator::xorwow(Cpu::new(), 7).normal(&mut whole, 0.0, 1.0)?;
///
/// let mut shard = vec![0.0f32; 100];
/// let mut window = Window::new(&mut shard, 54_321, 100_000)?;
/// curand::Generator::xorwow(Cpu::new(), 7).normal(&mut window, 0.0, 1.0)?;
/// assert_eq!(shard, whole[54_321..54_421]);
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Debug)]
pub enum Window {}

impl Window {
    /// Makes `memory` stand for the elements from `start` on of a fill of `total` elements.
    ///
    /// # Errors
    /// If it would reach past `total`, or `total` is above 2^48.
    #[allow(clippy::new_ret_no_self, reason = "a window is a view")]
    pub fn new<T: Storable>(
        memory: &mut (impl Memory<T> + ?Sized),
        start: u64,
        total: u64,
    ) -> Result<View<'_, T>> {
        AnyView::new(memory).window(start, total).map(View::of)
    }

    /// Makes `memory` stand for a box of a larger tensor, in row-major order.
    ///
    /// [`torch::Generator`](crate::torch::Generator) serves any box. The others serve one whose elements are
    /// neighbours in the whole.
    ///
    /// # Errors
    /// If the memory and the box differ in length.
    pub fn of_shard<'a, T: Storable>(
        memory: &'a mut (impl Memory<T> + ?Sized),
        shard: &'a Shard,
    ) -> Result<View<'a, T>> {
        AnyView::new(memory).of_shard(shard).map(View::of)
    }

    /// Makes `memory` stand for a whole tensor with these strides, for a
    /// [`torch::Generator`](crate::torch::Generator). The elements between are not written.
    ///
    /// The values are those of a PyTorch tensor with these strides. So most fills go in the order of memory,
    /// and `docs/torch.md` lists those that do not. A shard may be made of the result.
    ///
    /// # Errors
    /// If the layout reaches outside the memory, or its elements could overlap.
    pub fn strided<'a, T: Storable>(
        memory: &'a mut (impl Memory<T> + ?Sized),
        layout: &'a Layout,
    ) -> Result<View<'a, T>> {
        AnyView::new(memory).strided(layout).map(View::of)
    }
}

/// The start and the length of a range of `len` elements.
pub(super) fn part_of(len: u64, range: impl RangeBounds<usize>) -> Result<(u64, u64)> {
    let index = |bound: Bound<&usize>, open: u64, inclusive: u128| match bound {
        Bound::Included(&index) => index as u128 + inclusive,
        Bound::Excluded(&index) => index as u128 + (1 - inclusive),
        Bound::Unbounded => open.into(),
    };
    let (start, end) = (
        index(range.start_bound(), 0, 0),
        index(range.end_bound(), len, 1),
    );
    require(
        start <= end && end <= len.into(),
        "the range",
        "inside the memory",
        start..end,
    )?;
    Ok((start as u64, (end - start) as u64))
}
