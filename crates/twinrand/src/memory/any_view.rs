//! Borrowed memory whose element type and device are known only at run time.

use std::marker::PhantomData;

use twinrand_core::plan::any_span::AnySpan;

use super::sealed::Place;
use super::window::check_window;
use crate::{DType, Device, Memory, Output, Result, Storable};

/// What a generator's `fill` writes: a [`View`](crate::View) or a [`Window`](crate::Window) of any element
/// type, on any device.
///
/// ```
/// use twinrand::curand::{Generator, Request};
/// use twinrand::{AnyView, Cpu};
///
/// let (mut singles, mut doubles) = ([0.0f32; 4], [0.0f64; 4]);
/// let mut rng = Generator::philox(Cpu::new(), 1);
/// for out in [AnyView::new(&mut singles), AnyView::new(&mut doubles)] {
///     rng.fill(Request::Uniform, out)?;
/// }
/// # assert!(singles[3] > 0.0 && doubles[3] > 0.0);
/// # Ok::<(), twinrand::Error>(())
/// ```
#[derive(Debug)]
pub struct AnyView<'a> {
    pub(super) elements: AnyInput<'a>,
    pub(super) start: u64,
    pub(super) total: u64,
}

impl<'a> AnyView<'a> {
    /// Borrows any memory or window.
    pub fn new<B, T: Storable>(out: &'a mut (impl Output<B, T> + ?Sized)) -> Self {
        let ((start, total), place) = (out.window(), out.place());
        Self {
            elements: AnyInput::over(out.span_mut().into(), place),
            start,
            total,
        }
    }

    /// Memory that something else owns, such as another language's tensor.
    ///
    /// # Safety
    /// As [`AnyInput::from_raw_parts`], but the memory may be written, and nothing else may read it.
    /// Other arguments of the same call are the exception: the call checks for overlap.
    pub unsafe fn from_raw_parts(device: &Device, address: u64, dtype: DType, len: usize) -> Self {
        // SAFETY: the caller's promise.
        Self::whole(unsafe { AnyInput::from_raw_parts(device, address, dtype, len) })
    }

    /// The caller has the elements to itself.
    pub(super) fn whole(elements: AnyInput<'a>) -> Self {
        Self {
            elements,
            start: 0,
            total: elements.span.len,
        }
    }

    /// Makes the memory stand for the elements from `start` on of a fill of `total` elements, as
    /// [`Window::new`](crate::Window::new) does.
    ///
    /// # Errors
    /// If it would reach past `total`, or `total` is above 2^48.
    pub fn window(self, start: u64, total: u64) -> Result<Self> {
        check_window(start, self.elements.span.len, total)?;
        Ok(Self {
            start,
            total,
            ..self
        })
    }

    /// The same view for a shorter time, so that it can be used again afterwards.
    pub fn reborrow(&mut self) -> AnyView<'_> {
        AnyView { ..*self }
    }

    /// The elements, to read.
    pub fn as_input(&self) -> AnyInput<'_> {
        self.elements
    }

    /// The elements as both the output and the input of an operator that works in place.
    pub(crate) fn in_place(self) -> (Self, AnyInput<'a>) {
        let input = self.elements;
        (self, input)
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.elements.dtype()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    /// The length of the whole fill.
    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    /// Refuses a window, for an operator that cannot serve one.
    pub(crate) fn require_whole(&self) -> Result<()> {
        match (self.elements.span.len, self.total) {
            (len, total) if len == total => Ok(()),
            (len, total) => Err(crate::Error::NotWhole { len, total }),
        }
    }

    /// `len` of the elements from `start` on, as a whole fill.
    pub(crate) fn part(self, start: u64, len: u64) -> Self {
        Self::whole(self.elements.part(start, len))
    }
}

/// A tensor that a request reads: `&[T]` for any element type, on any device.
#[derive(Clone, Copy, Debug)]
pub struct AnyInput<'a> {
    pub(super) span: AnySpan,
    pub(super) place: Place,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> AnyInput<'a> {
    /// Borrows any memory.
    pub fn new<B, T: Storable>(memory: &'a (impl Memory<B, T> + ?Sized)) -> Self {
        Self::over(memory.span().into(), memory.place())
    }

    /// Memory that something else owns, such as another language's tensor.
    ///
    /// # Safety
    /// `address` is the start of `len` values of `dtype` in `device`'s memory. That memory stays allocated,
    /// and nothing else writes it, while the result is alive and until every call that was given it has
    /// finished on the generator's stream.
    pub unsafe fn from_raw_parts(device: &Device, address: u64, dtype: DType, len: usize) -> Self {
        let start = std::ptr::with_exposed_provenance_mut(address as usize);
        Self::over(AnySpan::new(start, len as u64, dtype), device.place())
    }

    /// `len` of the elements from `start` on.
    pub(crate) fn part(self, start: u64, len: u64) -> Self {
        Self::over(self.span.part(start, len), self.place)
    }

    pub(super) fn over(span: AnySpan, place: Place) -> Self {
        Self {
            span,
            place,
            borrow: PhantomData,
        }
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.span.dtype
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.len == 0
    }
}
